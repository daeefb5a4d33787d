import { isLive, shiftNumbered } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import { liveShiftOf } from "./sitting.ts";
import { defineVerb, prose } from "./verb.ts";

export const ask = defineVerb({
  runsIn: "daemon",
  waits: true,
  input: { question: prose("What you need to know, and cannot find out by reading.") },
  positionals: ["question"],
  takesSentence: true,
  async run({ question }, call) {
    const { channel, shift } = liveShiftOf(call);
    const heard = shift.wordsTyped;
    call.factory.record(channel.id, { type: "shift-asked", shift: shift.number, question, own: true });
    // Until the answer is typed as well, a quick `done` would leave it owed a shift of its own.
    const { words } = await call.factory.until(
      channel.id,
      (now) => shiftNumbered(now, shift.number).wordsTyped > heard || !isLive(shiftNumbered(now, shift.number)),
      call.signal,
    );
    const answer = words
      .slice(heard)
      .map(({ text }) => text)
      .join("\n\n");
    return answer
      ? ok("answered", `The person says:\n${answer}`, { answer })
      : refuse("shift-over", "This shift is over. Stop here.");
  },
});
