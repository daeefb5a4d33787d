/** Says whether a crew may spend now: its clock and cap have not ended, and its vendor is not paused. */

import type { Agenda } from "./agenda.ts";
import { overrun, overrunHold } from "../money/allowance.ts";
import { liveShifts, type Channel } from "./channel.ts";
import type { Observed } from "./effects.ts";
import type { Timers } from "../timers.ts";

export function decideNight(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers, now: number): void {
  const { hold, stopped, staffing, ranOut, allowance, ending } = channel;
  if (channel.elsewhere && !hold && !ending) return agenda.record({ type: "adopted-away" });
  const wantsCrew = channel.step === "work" && !hold && !stopped && !ending;
  const pause = (wantsCrew && staffing && observed.pause) || null;

  // Stopping a live shift is the warden's. This keeps the next one from starting.
  if (wantsCrew && staffing && liveShifts(channel).length === 0) {
    const cause = overrun(channel, now);
    if (cause) return agenda.record({ type: "ran-out", cause });
    if (allowance?.until) agenda.reached(allowance.until);
  }
  // The hold says that the work is kept, so it waits for the checkpoints.
  if (wantsCrew && ranOut && channel.shifts.every(({ closed }) => closed))
    return agenda.record({ type: "held", hold: overrunHold(channel, ranOut) });

  if (pause?.until !== channel.pause?.until || pause?.cause !== channel.pause?.cause)
    return agenda.record(pause ? { type: "paused", pause } : { type: "unpaused" });
  if (!pause) return;
  agenda.reached(pause.until);
  // A person may raise the ceiling meanwhile.
  agenda.lookAgainIn(timers.tick);
}
