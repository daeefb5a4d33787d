import * as z from "zod/mini";
import { isTaken, type Channel } from "../core/channel/channel.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { actionRequired, envelopeOfError, ok, type Envelope } from "../core/envelope.ts";
import { BEHIND, headMoved, MOST_UPDATES, QUEUED, REBASE_DIFFERS } from "../core/ship/merge-rules.ts";
import { channelBranch } from "../core/names.ts";
import { wrongCall, type Refusal } from "../core/refusal.ts";
import { needsRestack } from "../core/ship/stacks.ts";
import { count, short, unique } from "../core/text.ts";
import { viewOf } from "../core/channel/view.ts";
import { channelAnswer, follow, heldUpAnswer, isHeldUp, liveChannel, type ChannelAnswer } from "./answers.ts";
import { channelsInOrder } from "./graph.ts";
import { shownCommit } from "./review.ts";
import { channelField, defineVerb, described, flag, repoField, type DaemonCall } from "./verb.ts";

interface Press {
  head?: string | undefined;
  onLocalGate: boolean;
  flatten: boolean;
}

/** A line that says to merge again keeps the press's flags. Without its `--head`, it could merge a commit that nobody read. */
function asPressed(line: string, id: string, { head, onLocalGate, flatten }: Press): string {
  if (!`${line} `.startsWith(`wayari merge ${id} `)) return line;
  const flags = { "--head": head, "--on-local-gate": onLocalGate, "--flatten": flatten };
  const lost = Object.entries(flags).filter(([name, value]) => value && !line.includes(` ${name}`));
  return [line, ...lost.map(([name, value]) => (value === true ? name : `${name} ${value}`))].join(" ");
}

/** Why the press does not fit the channel as it stands. */
async function pressRefusal(call: DaemonCall, id: string, pinned: string, { head }: Press): Promise<Refusal | null> {
  const tip = await call.factory.context(id, call.signal).git.findCommit(`refs/heads/${channelBranch(id)}`);
  const channel = liveChannel(call, id);
  const { readyHead, step, sameChange } = channel;
  const { state, activity, next } = viewOf(channel);
  if (!readyHead) {
    const message = `${id} has not passed a gate and shipped, so nothing merged. It is ${state}: ${activity}`;
    return { reason: "not-ready", message, next };
  }
  if (!head && step !== "ready" && channel.words.length > channel.wordsShipped) {
    const message = `You asked ${id} for a change that has not shipped yet, so nothing merged. Name the commit to merge without it.`;
    return { reason: "change-pending", message, next: [...next.slice(0, 1), `wayari merge ${id} --head ${readyHead}`] };
  }
  if (![readyHead, ...sameChange].some((commit) => commit.startsWith(pinned)))
    return headMoved(id, pinned, readyHead, `wayari review ${id}`);
  // A crew's follow-up may be under way, and what shipped stays mergeable. A person's own commits would be left behind.
  if (tip && tip !== readyHead && !channel.updating && (step === "ready" || isTaken(channel)))
    return headMoved(id, readyHead, tip, `wayari ship ${id}`);
  return null;
}

function mergedAnswer(before: Channel, after: Channel, commit: string): ChannelAnswer {
  const left =
    before.step === "ready"
      ? ""
      : ` Its crew's work since ${short(before.readyHead ?? "")} did not merge, and stays on the agent branches.`;
  return channelAnswer(after, "merged", `Merged ${after.id} into ${after.trunk.branch} as ${short(commit)}.${left}`);
}

/** Where the branch must first take in the trunk, that is done and gated, and the press holds while the change is the same. */
async function press(call: DaemonCall, word: string, given: Press): Promise<ChannelAnswer> {
  const { factory } = call;
  const found = requireBranch(factory.channel(word));
  const { id } = found;
  if (found.ending?.kind === "merged") return channelAnswer(found, "merged", `${id} is already merged.`);
  if (found.elsewhere && found.hold) return actionRequired(found.hold, { channel: viewOf(found) });
  factory.useEnvironment(id, call.env, "tokensOnly");
  const refused = (refusal: Refusal): ChannelAnswer =>
    actionRequired(
      { ...refusal, next: unique(refusal.next.map((line) => asPressed(line, id, given))) },
      { channel: viewOf(factory.channel(id)) },
    );
  const pinned = given.head?.toLowerCase() ?? shownCommit(call.home, id) ?? found.readyHead ?? "";

  for (let updates = 0; ;) {
    const misfit = await pressRefusal(call, id, pinned, given);
    if (misfit) return refused(misfit);
    let channel = liveChannel(call, id);
    const mayUpdate = updates < MOST_UPDATES;
    if (mayUpdate && channel.step === "ready" && needsRestack(channel))
      channel = factory.record(id, { type: "update-due", incoming: null, forPress: true });
    if (mayUpdate && channel.updating) {
      updates += 1;
      channel = await follow(call, id, (now) => now.step === "ready" || now.step === "work" || isHeldUp(now));
      if (channel.step !== "ready") return heldUpAnswer(channel);
      continue;
    }

    const order = {
      head: channel.readyHead ?? "",
      onLocalGate: given.onLocalGate,
      awaitsChecks: updates > 0,
      ...(given.flatten && mayUpdate && { flatten: true as const }),
    };
    // A press takes the place of a grant's try.
    if (!channel.mergeOrder || channel.mergeOrder.granted) factory.record(id, { type: "merge-ordered", order });
    const after = await follow(call, id, ({ mergeOrder }) => mergeOrder === null);
    if (after.ending?.kind === "merged") return mergedAnswer(channel, after, after.ending.commit);
    if (after.elsewhere && after.hold) return refused(after.hold);
    const refusal = after.mergeRefusal ?? {
      reason: "stopped",
      message: `${id} was stopped before it merged.`,
      next: [`wayari status ${id}`],
    };
    if (refusal.reason === QUEUED) return ok(QUEUED, refusal.message, { channel: viewOf(after) }, refusal.next);
    // The pull request has a new commit, and CI must pass it too.
    if (refusal.reason === REBASE_DIFFERS && after.flattened?.as !== channel.flattened?.as) updates += 1;
    else if (refusal.reason !== BEHIND || !mayUpdate || !after.updating) return refused(refusal);
  }
}

/** One that is refused stops only its own followers. */
async function pressAll(call: DaemonCall, repo: string | undefined, given: Press): Promise<Envelope> {
  const ready = (await channelsInOrder(call, repo)).filter((channel) => viewOf(channel).state === "ready");
  // Pinned before the first merge, so that nothing which ships meanwhile is swept in.
  const pins = ready.map(({ id, readyHead }) => ({ id, head: shownCommit(call.home, id) ?? readyHead ?? "" }));
  const results = [];
  for (const { id, head } of pins) {
    const { status, reason, message, next } = await press(call, id, { ...given, head }).catch(envelopeOfError);
    call.signal.throwIfAborted();
    results.push({ id, status, reason, message, next });
  }
  const left = results.filter(({ status }) => status !== "ok");
  const data = {
    results: results.map(({ id, reason, message }) => ({ id, reason, message })),
    channels: pins.map(({ id }) => viewOf(call.factory.channel(id))),
  };
  const lines = results.map(({ id, status, message }) => (status === "ok" ? message : `${id}: ${message}`));
  if (results.length === 0) return ok("none-ready", "No channel of this repository is ready.", data, ["wayari graph"]);
  if (left.length === 0) return ok("merged", lines.join("\n"), data, ["wayari clean"]);
  const message = [...lines, `${count(left.length, "channel")} did not merge.`].join("\n");
  return actionRequired(
    { reason: "some-refused", message, next: unique(left.flatMap(({ next }) => next.slice(0, 1))) },
    data,
  );
}

export const merge = defineVerb({
  runsIn: "daemon",
  input: {
    channel: z.optional(channelField),
    head: described(
      z.optional(z.string().check(z.regex(/^[0-9a-f]{7,64}$/i, "it must be a commit id of 7 or more hex digits"))),
      "Merge only at this commit. The default is the one that review last showed you.",
    ),
    on_local_gate: flag("Merge although the forge never started its checks."),
    flatten: flag("Where only rebases are allowed and one would lose a mend, rewrite the pull request as one commit."),
    all_green: flag("Merge every ready channel of the repository, in graph order."),
    repo: repoField,
  },
  positionals: ["channel"],
  run(
    { channel, head, on_local_gate: onLocalGate = false, flatten = false, all_green: all, repo },
    call,
  ): Promise<Envelope> {
    if (all && (channel || head))
      wrongCall("usage", "--all-green takes no channel and no --head.", "wayari merge --help");
    if (all) return pressAll(call, repo, { onLocalGate, flatten });
    if (!channel) wrongCall("usage", "wayari merge needs <channel>, or --all-green.", "wayari merge --help");
    return press(call, channel, { head, onLocalGate, flatten });
  },
});
