import { realpathSync } from "node:fs";
import { sep } from "node:path";
import * as z from "zod/mini";
import { readNotes } from "../checkout/notes.ts";
import { unsavedPaths } from "../checkout/unsaved.ts";
import { overrun, overrunHold } from "../core/money/allowance.ts";
import { checkoutsOf, failedGate, isTaken, liveShifts, type Channel } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { actionRequired } from "../core/envelope.ts";
import { brief } from "../core/excerpt.ts";
import { channelBranch, memberBranch, RECORDS_FOLDER, TASKS_FOLDER } from "../core/names.ts";
import { refuse, Refused, wrongCall } from "../core/refusal.ts";
import { isReviewSeat, reviewsAt, reviewSentence } from "../core/ship/review.ts";
import { indented, listed, shellWord } from "../core/text.ts";
import { failedChecks } from "../core/checks/verdict.ts";
import { failureSentence, viewOf } from "../core/channel/view.ts";
import { requireCleanCheckout } from "../ship/channel-checkout.ts";
import { channelBranches } from "../ship/push.ts";
import { requireRepository, type ChannelContext } from "../store/channel-context.ts";
import { listChannels } from "../store/channels.ts";
import { channelAnswer, follow, heldUpAnswer, isHeldUp, liveChannel, type ChannelAnswer } from "./answers.ts";
import { chooseStaffing } from "./staffing.ts";
import { channelField, defineVerb, described, flag, type Call } from "./verb.ts";

function channelAt({ home, cwd }: Call): string {
  const here = realpathSync(cwd) + sep;
  const found = listChannels(home, "unsettled").channels.find((live) =>
    checkoutsOf(live).some((dir) => here.startsWith(dir + sep)),
  );
  return (
    found?.id ??
    wrongCall("no-channel", `${cwd} is not in a live channel's checkout, so name the channel.`, "wayari status")
  );
}

/** The commit that each member would hand in. Refuses while any checkout has uncommitted work, or none has a change. */
async function committedWork(context: ChannelContext): Promise<Record<string, string>> {
  const { channel, git } = context;
  const { id } = channel;
  if (readNotes(channel.checkout).whole) await requireCleanCheckout(context, git.at(channel.checkout));
  const branches = await channelBranches(context);
  const heads: Record<string, string> = {};
  for (const { name, worktree } of channel.members) {
    const unsaved = readNotes(worktree).whole ? await unsavedPaths(git.at(worktree)) : [];
    if (unsaved.length > 0)
      refuse(
        "uncommitted",
        `${name} left uncommitted work in ${listed(unsaved)}.`,
        `wayari resume ${id}`,
        `git -C ${shellWord(worktree)} status`,
      );
    const head = branches.get(memberBranch(id, name));
    if (head) heads[name] = head;
  }
  const tips = [branches.get(channelBranch(id)) ?? channel.head, ...Object.values(heads)];
  const changes = await Promise.all(
    tips.map((tip) => git.changedPaths(channel.base, tip, [TASKS_FOLDER, RECORDS_FOLDER])),
  );
  if (changes.flat().length === 0)
    refuse("nothing-to-ship", `${id} has no committed change yet.`, `cd ${shellWord(channel.checkout)}`);
  return heads;
}

function sentBackAnswer(channel: Channel): ChannelAnswer {
  const gate = failedGate(channel);
  const view = viewOf(channel);
  const outputs = (gate ? failedChecks(gate) : []).map(
    ({ name, output }) => `\n\n${name}:\n${indented(brief(output))}`,
  );
  const message = `${channel.id} did not ship: ${failureSentence(channel)}.${channel.staffing && !isTaken(channel) ? " The work goes back to its crew." : ""}${outputs.join("")}`;
  return actionRequired(
    { reason: gate ? "gate-red" : "conflict", message, next: [`wayari logs ${channel.id}`, ...view.next] },
    { channel: view, checks: gate?.checks ?? [] },
  );
}

export const ship = defineVerb({
  runsIn: "daemon",
  input: {
    channel: described(z.optional(channelField), "The channel. The default is the one whose checkout you stand in."),
    full: flag("Run every check in full, with no shortcut."),
    review: flag("Have a reviewer read it on the lead's model, although the channel is not armed."),
  },
  positionals: ["channel"],
  async run({ channel: word, full = false, review = false }, call) {
    const { factory } = call;
    const { id } = requireBranch(liveChannel(call, word ?? channelAt(call)));
    const requireIdleCrew = (): Channel => {
      const channel = liveChannel(call, id);
      const working = liveShifts(channel).flatMap(({ member, seat }) => (isReviewSeat(seat) ? [] : member));
      if (working.length > 0)
        refuse("shift-open", `${listed(working)} is still at work in ${id}.`, `wayari open ${id}`, `wayari kill ${id}`);
      if (channel.step === "prepare")
        refuse("not-set-up", `The checkout of ${id} is not set up yet.`, `wayari resume ${id}`);
      return channel;
    };
    const before = requireIdleCrew();
    requireRepository(before);
    const ended = review && overrun(before, Date.now());
    if (ended) throw new Refused(overrunHold(before, ended));
    const reviewer = review && !before.staffing ? await chooseStaffing(call, null) : null;
    factory.useEnvironment(id, call.env, before.staffing ? "tokensOnly" : undefined);
    const isShipping = ({ step }: Channel): boolean => step === "assemble" || step === "gate" || step === "publish";
    if (isShipping(before) && !isHeldUp(before)) await follow(call, id, (now) => !isShipping(now) || isHeldUp(now));
    const heads = await committedWork(factory.context(id, call.signal));
    requireIdleCrew();
    factory.record(id, { type: "ship-asked", full, heads, ...(reviewer && { reviewer }) });

    const channel = await follow(call, id, (now) => !isShipping(now) || isHeldUp(now));
    if (channel.step === "work" && !channel.hold) return sentBackAnswer(channel);
    if (channel.step !== "ready") return heldUpAnswer(channel);
    const read = reviewsAt(channel, channel.head).length > 0 ? `\n${reviewSentence(channel, channel.head)}` : "";
    const message = `${id} passed its gate, and its pull request is ready: ${channel.pr?.url}${read}`;
    return channelAnswer(channel, "ready", message);
  },
});
