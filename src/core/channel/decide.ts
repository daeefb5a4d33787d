/**
 * Says what is due for one channel, from its state, what was observed and the time.
 *
 * It holds no memory of its own, so a new daemon reaches the decision that the last one would have.
 */

import { approvedMerge } from "./acts.ts";
import { Agenda } from "./agenda.ts";
import { isTaken, lastShiftOf, liveShifts, type Channel } from "./channel.ts";
import { decideNight } from "./decide-night.ts";
import { decideReading } from "./decide-reading.ts";
import { decideShift } from "./decide-shift.ts";
import { decideMerge, decidePublish, decideReport } from "./decide-ship.ts";
import { isBackground, type Decision, type Effect, type Observed } from "./effects.ts";
import { decideFollowUp } from "../ship/follow-ups.ts";
import { decideExpiry, decideGrant } from "../ship/grants.ts";
import { holdAtGate, holdOnWork, repeatedFault } from "./holds.ts";
import { awaitsBlocker, decideStack } from "../ship/stacks.ts";
import type { Timers } from "../timers.ts";
import { decideTrunkGate } from "./trunk-gate.ts";

const MOST_TRIES = 6;
const BACKOFF_FACTOR = 4;

export function decide(channel: Channel, observed: Observed, timers: Timers, now: number): Decision {
  const agenda = new Agenda(observed, now);
  decideNight(agenda, channel, observed, timers, now);
  for (const shift of channel.shifts) if (!shift.closed) decideShift(agenda, channel, shift, observed, timers);
  if (!channel.ending) {
    decideExpiry(agenda, channel);
    decideProgress(agenda, channel, observed, timers, now);
    decideBackground(agenda, channel, timers);
  }
  decideReport(agenda, channel, timers);
  decideTrunkGate(agenda, channel, observed, timers);
  const effects = agenda.effects.filter((effect) => mayRetry(agenda, channel, effect, timers));
  return { event: agenda.event, effects, wakeAt: agenda.wakeAt };
}

function decideProgress(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers, now: number): void {
  if (channel.mergeOrder) return decideMerge(agenda, channel, channel.mergeOrder, now);
  if (channel.hold || channel.stopped) return;
  decideStack(agenda, channel, observed);
  if (awaitsBlocker(channel)) return;
  if (channel.step === "prepare") return agenda.run({ kind: "prepare" });
  if (channel.scrubDue) {
    if (channel.shifts.every(({ closed }) => closed)) agenda.run({ kind: "scrub" });
    return;
  }
  const approved = approvedMerge(channel);
  if (approved) return agenda.record(approved);
  if (channel.step === "ready") {
    decideFollowUp(agenda, channel, now);
    return decideGrant(agenda, channel, observed, timers, now);
  }
  if (channel.pause || (channel.step === "work" && !channel.staffing)) return;

  // Yari answers a person who is waiting, so he never queues for a seat.
  if (!channel.admitted && channel.kind !== "general") {
    if (observed.blockedBy === null) agenda.record({ type: "admitted" });
    else if (observed.blockedBy !== channel.waitingFor)
      agenda.record({ type: "queued", waitingFor: observed.blockedBy });
    return;
  }

  switch (channel.step) {
    case "work":
      return channel.kind ? decideReading(agenda, channel) : decideWork(agenda, channel);
    case "assemble":
      return agenda.run({ kind: "assemble" });
    case "gate": {
      const finished = channel.gates.find(({ number }) => number === channel.gateNumber);
      if (finished) return agenda.record(holdAtGate(channel, finished));
      return agenda.run({ kind: "gate", number: channel.gateNumber, head: channel.head });
    }
    case "publish":
      return decidePublish(agenda, channel, observed, timers, now);
  }
}

function decideWork(agenda: Agenda, channel: Channel): void {
  const resting = channel.members.filter(({ name }) => lastShiftOf(channel, name)?.closed ?? true);
  // An ended shift is closed first, so that a hold can quote its last words.
  const closing = channel.shifts.some(({ outcome, closed }) => outcome && !closed);
  const hold = closing ? null : holdOnWork(channel);
  if (hold) return agenda.record({ type: "held", hold });
  if (closing || (channel.serial && liveShifts(channel).length > 0)) return;
  if (channel.stage === "plan") {
    if (liveShifts(channel).length === 0) agenda.run({ kind: "begin-planning" });
    return;
  }
  const next = resting.find(({ due }) => due);
  if (next) agenda.run({ kind: "begin-shift", member: next.name });
}

function decideBackground(agenda: Agenda, channel: Channel, timers: Timers): void {
  if (channel.elsewhere || channel.kind) return;
  if (channel.pr && !channel.mergeOrder) agenda.runEvery(timers.poll, { kind: "poll" });
  const mayPush = channel.trunk.remote !== null && channel.hold?.reason !== "secret" && !channel.scrubDue;
  const hasNews =
    channel.pushesOwed > channel.pushesMade || liveShifts(channel).some(({ launchedAt }) => launchedAt !== null);
  // Half the promised time, so that a commit made just after one look is still pushed within it.
  if (mayPush && hasNews && (!isTaken(channel) || channel.readyHead))
    agenda.runOnBeat(timers.push / 2, { kind: "push" });
}

function mayRetry(agenda: Agenda, channel: Channel, effect: Effect, timers: Timers): boolean {
  const { setback } = channel;
  if (setback?.effect !== effect.kind || isBackground(effect)) return true;
  if (setback.notBefore) return agenda.reached(setback.notBefore);
  if (setback.tries >= MOST_TRIES && !channel.hold && !channel.ending) {
    agenda.record({ type: "held", hold: repeatedFault(channel, setback) });
    return false;
  }
  return agenda.reached(setback.at + timers.retry * BACKOFF_FACTOR ** (Math.min(setback.tries, MOST_TRIES) - 1));
}
