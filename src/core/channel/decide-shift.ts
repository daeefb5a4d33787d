/** Says what is due for one shift, from its launch to the end of its processes. */

import type { Agenda } from "./agenda.ts";
import { type Channel, type Shift, type ShiftOutcome } from "./channel.ts";
import type { Observed } from "./effects.ts";
import { isResting } from "./fold-reading.ts";
import type { Timers } from "../timers.ts";

/** How often a turn is started again after the agent ended it, and after the vendor broke it off. */
export const MOST_REMINDERS = 2;
export const MOST_RETRIES = 5;
const BACKOFF_FACTOR = 4;

/** Starts the question of a shift whose pane shows a prompt. An Enter would answer it, so nothing is typed there. */
export const PROMPT_OPEN = "a prompt is open in its pane";

export function decideShift(agenda: Agenda, channel: Channel, shift: Shift, observed: Observed, timers: Timers): void {
  const { number } = shift;
  const pane = observed.panes?.[number];
  const end = (outcome: ShiftOutcome): void => agenda.record({ type: "shift-ended", shift: number, outcome });

  if (shift.outcome) {
    // An agent that said done gets a moment to read the answer, while that keeps nothing waiting.
    const lingers =
      shift.outcome.kind === "done" && channel.staffing && (channel.step === "assemble" || channel.step === "gate");
    if (!lingers || !pane || pane.exited || agenda.reached((shift.endedAt ?? 0) + timers.linger)) {
      agenda.run({ kind: "close-shift", shift: number });
    }
    return;
  }
  if (!(channel.staffing ?? channel.askedReviewer) || channel.hold) return end({ kind: "stopped" });
  if (shift.launchedAt === null) return agenda.run({ kind: "launch", shift: number });

  agenda.lookAgainIn(timers.tick);
  if (observed.panes === null) return;
  if (!pane || pane.homeless) return end({ kind: "lost" });
  if (pane.exited) return end({ kind: "exited", code: pane.exitCode });

  // No hook fires while a first-run dialog is up, so the screen is the only witness.
  if (!shift.working) agenda.runEvery(timers.launch, { kind: "read-screen", shift: number });
  if (shift.working && shift.wordsTyped < channel.words.length && !shift.question?.startsWith(PROMPT_OPEN))
    return agenda.run({ kind: "type-words", shift: number });
  if (shift.working && isResting(channel)) {
    // A session that nobody speaks to is let go. The next is briefed from the record.
    if (agenda.reached(Math.max(pane.lastSignAt, channel.changedAt) + timers.stall)) end({ kind: "stopped" });
    return;
  }
  if (shift.idle && !shift.question) {
    if (shift.reminders > MOST_REMINDERS) return end({ kind: "stalled" });
    // The growing wait lets an outage pass.
    if (agenda.reached(pane.lastSignAt + timers.retry * BACKOFF_FACTOR ** shift.retries))
      agenda.run({ kind: "remind", shift: number });
    return;
  }

  const silentSince = Math.max(pane.lastSignAt, shift.launchedAt);
  const checkpoint = { kind: "checkpoint", shift: number } as const;
  if (agenda.reached(silentSince + timers.quiet)) agenda.runEvery(timers.quiet, checkpoint);
  const patience = pane.busy ? Math.max(timers.command, timers.stall) : timers.stall;
  if (!shift.question && agenda.reached(Math.max(silentSince, observed.awakeSince) + patience))
    end({ kind: "stalled" });
}
