import { overrun, overrunHold } from "../core/money/allowance.ts";
import { isTaken, liveShifts, shiftNumbered, type Channel } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { viewOf } from "../core/channel/view.ts";
import { channelHere } from "./answers.ts";
import { channelField, defineVerb, prose } from "./verb.ts";

/** An agent in the middle of a tool call takes the words only when the call ends, which is not worth waiting for. */
const RECEIPT_WAIT_MS = 5000;

export const say = defineVerb({
  runsIn: "daemon",
  input: { channel: channelField, text: prose("What to tell the crew.") },
  positionals: ["channel", "text"],
  takesSentence: true,
  async run({ channel: word, text }, call) {
    const { factory } = call;
    const before = channelHere(call, word);
    const { id } = before;
    if (isTaken(before)) refuse("no-crew", `You took ${id} yourself, so nobody is there to hear.`, `wayari ship ${id}`);
    factory.useLogin(id, call.env);
    const said = factory.record(id, { type: "said", text });
    const listeners = liveShifts(said).map(({ number }) => number);
    const unconfirmed = (channel: Channel): string[] =>
      listeners
        .map((number) => shiftNumbered(channel, number))
        .filter(({ wordsReceived }) => wordsReceived < said.words.length)
        .map(({ member }) => member);
    const patience = AbortSignal.timeout(RECEIPT_WAIT_MS);
    const channel = await factory
      .until(id, (now) => unconfirmed(now).length === 0, patience)
      .catch(() => factory.channel(id));

    const view = viewOf(channel);
    const answer = (reason: string, message: string): ReturnType<typeof ok<object>> =>
      ok(reason, message, { channel: view, delivered: reason === "delivered" }, view.next);
    if (listeners.length === 0) {
      const ended = channel.ranOut ?? overrun(channel, Date.now());
      if (ended) {
        const { message, next } = overrunHold(channel, ended);
        return { ...answer("kept", `Your words are kept for its next shift. ${message}`), next };
      }
      if (channel.pause) return answer("kept", `Your words are kept for its next shift: ${view.activity}.`);
      return channel.staffing
        ? answer("shift-due", "A fresh shift starts with your words.")
        : answer("kept", `${id} is not armed. Your words are kept for its next shift.`);
    }
    const missed = unconfirmed(channel);
    if (missed.length === 0)
      return answer(
        "delivered",
        `Said to ${listed(listeners.map((number) => shiftNumbered(channel, number).member))}.`,
      );
    return answer(
      "undelivered",
      `Undelivered so far: ${listed(missed)} has not confirmed your words. They will be in the next task file too.`,
    );
  },
});
