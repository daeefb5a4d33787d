import { userInfo } from "node:os";
import * as z from "zod/mini";
import { allowOnePush } from "../checkout/guard.ts";
import { isMerge, isPush } from "../core/channel/acts.ts";
import { nextRequestId, openRequests, type Channel } from "../core/channel/channel.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { memberBranch } from "../core/names.ts";
import { wrongCall } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { viewOf } from "../core/channel/view.ts";
import { inboxOf } from "../shift/folder.ts";
import { readSettings } from "../store/settings.ts";
import { liveChannel } from "./answers.ts";
import { liveShiftOf } from "./sitting.ts";
import { defineVerb, described, optionalText, prose, type DaemonCall, type Verb } from "./verb.ts";

function answering(approved: boolean): Verb {
  return defineVerb({
    runsIn: "daemon",
    input: { request: described(z.string(), "The request's id, as status shows it.") },
    positionals: ["request"],
    async run({ request: word }, call) {
      const named = word.replace(/\.\d+$/, "");
      const { git } = call.factory.context(liveChannel(call, named).id, call.signal);
      const by = (await git.ask(["config", "user.name"])) || userInfo().username;
      const channel = liveChannel(call, named);
      const request = openRequests(channel).find(({ id }) => id.endsWith(/\.\d+$/.exec(word)?.[0] ?? "no number"));
      if (!request) wrongCall("no-request", `No request named "${word}" is open.`, "wayari status");
      call.factory.useLogin(channel.id, call.env);
      const view = viewOf(call.factory.record(channel.id, { type: "answered", request: request.id, approved, by }));
      return ok(
        approved ? "approved" : "denied",
        `${approved ? "Approved, once" : "Denied"}: ${request.act.replace(/\.$/, "")}.`,
        { channel: view },
        view.next,
      );
    },
  });
}

export const approve = answering(true);
export const deny = answering(false);

/** Where each member's branch stands, and what it last handed in. */
async function commitsSoFar({ factory, signal }: DaemonCall, { id, members }: Channel): Promise<string[]> {
  const { git } = factory.context(id, signal);
  const tips = await Promise.all(members.map(({ name }) => git.findCommit(`refs/heads/${memberBranch(id, name)}`)));
  return [...tips, ...members.map(({ doneHead }) => doneHead)].flatMap((commit) => commit ?? []);
}

const MERGE_APPROVED =
  "A person approved the merge, and Wayari will make it once the checks pass. Commit nothing more, and run wayari done.";

export const requestAct = defineVerb({
  runsIn: "daemon",
  waits: true,
  input: { act: prose("The one act, such as running a migration."), why: optionalText("Why it is needed.") },
  positionals: ["act", "why"],
  takesSentence: true,
  async run(input, call) {
    const { factory, home } = call;
    const before = liveShiftOf(call).channel;
    const merges = isMerge(input.act, before) ? await commitsSoFar(call, before) : undefined;
    const { channel, shift } = liveShiftOf(call);
    const what = merges ? `merge its work into ${channel.trunk.branch}, once the gate passes` : input.act;
    const act = headline(input.why ? `${what} (${input.why})` : what, 500);
    // A new daemon reads the same request again.
    const id =
      openRequests(channel).find((open) => open.shift === shift.number && open.act === act)?.id ??
      nextRequestId(channel);
    if (id === nextRequestId(channel))
      factory.record(channel.id, {
        type: "requested",
        request: { id, act, covers: [], shift: shift.number, ...(merges && { merges }) },
      });
    const answerIn = ({ requests }: Channel): string | null =>
      requests.find((request) => request.id === id)?.answer ?? null;
    const patience = AbortSignal.timeout(readSettings(home).timers.request);
    const answer = await factory
      .until(channel.id, (now) => answerIn(now) !== null, patience)
      .then(answerIn, () => null);
    if (answer === "approved") {
      if (!merges && isPush(input.act)) allowOnePush(inboxOf(home.shift(channel.id, shift.number)));
      return ok("approved", merges ? MERGE_APPROVED : "A person approved this act. Do it once.", { request: id });
    }
    if (answer === null) factory.record(channel.id, { type: "answered", request: id, approved: false });
    const message = `${answer ? "A person said no" : "Nobody answered, which counts as no"}. Do not do it; carry on without it.`;
    return actionRequired({ reason: "denied", message, next: [] }, { request: id });
  },
});
