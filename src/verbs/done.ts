import * as z from "zod/mini";
import { isLive, shiftNumbered, type Channel, type Shift, type ShiftOutcome } from "../core/channel/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import { defineVerb, prose, type DaemonCall } from "./verb.ts";

export function liveShiftOf({ sitter, factory }: DaemonCall): { channel: Channel; shift: Shift } {
  const channel = sitter && factory.channel(sitter.channel);
  const shift = channel && shiftNumbered(channel, sitter.shift);
  return shift && isLive(shift) ? { channel, shift } : refuse("shift-over", "This shift is over. Stop here.");
}

export function handIn(call: DaemonCall, outcome: ShiftOutcome, head: string): Envelope<{ head: string }> {
  const { channel, shift } = liveShiftOf(call);
  call.factory.record(channel.id, { type: "shift-ended", shift: shift.number, outcome });
  return ok("done", "Handed in. Your shift is over; stop here.", { head });
}

export const done = defineVerb({
  runsIn: "daemon",
  input: {
    summary: z.optional(prose("What you changed, in a sentence or two.")),
    doubt: z.optional(prose("What a reader should look at twice.")),
    no_change: z.optional(prose("Why nothing needs changing. A person then decides.")),
  },
  async run({ summary = null, doubt = null, no_change: why }, call) {
    const { channel, shift } = liveShiftOf(call);
    // The shim loads this file too, and has no use for git.
    const { inspectWork } = await import("../shift/done.ts");
    const { head, changed } = await inspectWork(call.factory.context(channel.id, call.signal), shift);
    if (changed && why) refuse("has-changes", "You committed changes in this shift, so hand them in.", "wayari done");
    if (!changed && !why)
      refuse("no-change", "Not done: nothing has changed since your shift started.", "wayari done --no-change '<why>'");
    const outcome: ShiftOutcome = why ? { kind: "no-change", why } : { kind: "done", head, summary, doubt };
    return handIn(call, outcome, head);
  },
});
