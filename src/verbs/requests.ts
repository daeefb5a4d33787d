import * as z from "zod/mini";
import { nextRequestId, openRequests, type Channel } from "../core/channel.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { wrongCall } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { viewOf } from "../core/view.ts";
import { readSettings } from "../store/settings.ts";
import { liveChannel } from "./answers.ts";
import { liveShiftOf } from "./done.ts";
import { defineVerb, described, optionalText, prose, type Verb } from "./verb.ts";

function answering(approved: boolean): Verb {
  return defineVerb({
    runsIn: "daemon",
    input: { request: described(z.string(), "The request's id, as status shows it.") },
    positionals: ["request"],
    run({ request: word }, call) {
      const channel = liveChannel(call, word.replace(/\.\d+$/, ""));
      const request = openRequests(channel).find(({ id }) => id.endsWith(/\.\d+$/.exec(word)?.[0] ?? "no number"));
      if (!request) wrongCall("no-request", `No request named "${word}" is open.`, "wayari status");
      const view = viewOf(call.factory.record(channel.id, { type: "answered", request: request.id, approved }));
      return ok(
        approved ? "approved" : "denied",
        `${approved ? "Approved, once" : "Denied"}: ${request.act}.`,
        { channel: view },
        view.next,
      );
    },
  });
}

export const approve = answering(true);
export const deny = answering(false);

export const requestAct = defineVerb({
  runsIn: "daemon",
  waits: true,
  input: { act: prose("The one act, such as running a migration."), why: optionalText("Why it is needed.") },
  positionals: ["act", "why"],
  takesSentence: true,
  async run(input, call) {
    const { factory, home } = call;
    const { channel, shift } = liveShiftOf(call);
    const act = headline(input.why ? `${input.act} (${input.why})` : input.act, 500);
    // A new daemon reads the same request again.
    const id =
      openRequests(channel).find((open) => open.shift === shift.number && open.act === act)?.id ??
      nextRequestId(channel);
    if (id === nextRequestId(channel))
      factory.record(channel.id, { type: "requested", request: { id, act, covers: [], shift: shift.number } });
    const answerIn = ({ requests }: Channel): string | null =>
      requests.find((request) => request.id === id)?.answer ?? null;
    const patience = AbortSignal.timeout(readSettings(home).timers.request);
    const answer = await factory
      .until(channel.id, (now) => answerIn(now) !== null, patience)
      .then(answerIn, () => null);
    if (answer === "approved") return ok("approved", "A person approved this act. Do it once.", { request: id });
    if (answer === null) factory.record(channel.id, { type: "answered", request: id, approved: false });
    const message = `${answer ? "A person said no" : "Nobody answered, which counts as no"}. Do not do it; carry on without it.`;
    return actionRequired({ reason: "denied", message, next: [] }, { request: id });
  },
});
