/** What every seat's verbs share: finding the caller's shift, and ending it. */

import { isLive, shiftNumbered, type Channel, type Shift, type ShiftOutcome } from "../core/channel/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { refuse } from "../core/refusal.ts";
import type { DaemonCall } from "./verb.ts";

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
