/** The moves between a channel's steps that several events share. Each changes the state that `fold` is building. */

import { liveShifts, shiftNumbered, type Channel, type GateRun } from "./channel.ts";
import { endShift } from "./fold-shift.ts";
import { isBuildersToMend } from "./holds.ts";
import { lastGatedStage, stageAfter } from "./pipeline.ts";
import { isGreen } from "../checks/verdict.ts";

export const freshAttempts = (): Channel["attempts"] => ({ reds: 0, stalls: 0, conflicts: 0, losses: 0, limits: 0 });

export function applyGate(channel: Channel, run: GateRun): void {
  channel.gates.push(run);
  if (run.stage === "merge" || channel.step !== "gate" || run.number !== channel.gateNumber) return;
  if (isGreen(run)) goGreen(channel);
  // What no builder could mend stays at the gate, where `decide` asks the person.
  else if (isBuildersToMend(run)) goRed(channel, run.number);
}

export function applyAnswer(channel: Channel, id: string, approved: boolean, by?: string): void {
  const request = channel.requests.find((candidate) => candidate.id === id && candidate.answer === null);
  if (!request) return;
  request.answer = approved ? "approved" : "denied";
  if (by) request.signedBy = by;
  if (request.shift) shiftNumbered(channel, request.shift).question = null;
  else if (approved) liftHold(channel);
  // A refused change of command is an ordinary red gate; a refused secret is still in its commit.
  else if (channel.hold?.reason === "check-changed") {
    channel.hold = null;
    goRed(channel, channel.gateNumber);
  }
}

export function alreadyPassed({ gates, head, stage, fullGate }: Channel): boolean {
  const last = gates.findLast((run) => run.head === head && run.stage === stage);
  return !fullGate && last !== undefined && isGreen(last);
}

export function goGreen(channel: Channel): void {
  channel.failure = null;
  channel.fullGate = false;
  channel.stage = stageAfter(channel.pipeline, channel.stage);
  if (channel.stage === "ship") {
    channel.step = "publish";
    return;
  }
  channel.attempts = freshAttempts();
  backToWork(channel);
}

function goRed(channel: Channel, gate: number): void {
  channel.failure = { kind: "red", gate };
  channel.attempts.reds += 1;
  backToWork(channel);
}

export function backToWork(channel: Channel, only: string | null = null): void {
  channel.step = "work";
  if (channel.stage === "ship") channel.stage = "build";
  if (!channel.staffing) channel.admitted = false;
  // One test-writer hardens the whole crew's work.
  const owing = only ?? (channel.stage === "harden" ? channel.members[0]?.name : undefined);
  for (const member of channel.members) member.due ||= owing === undefined || member.name === owing;
}

export function liftHold(channel: Channel): void {
  channel.hold = null;
  channel.attempts = freshAttempts();
  // A request lapses with the hold that it came with.
  for (const request of channel.requests) if (request.shift === null) request.answer ??= "denied";
  carryOn(channel);
}

/** Picks up after a pause, during which the checkout may have changed: whatever was on its way out is assembled again. */
export function carryOn(channel: Channel): void {
  const paused = channel.stopped || !channel.admitted;
  channel.stopped = false;
  if (!paused) return;
  if (channel.step === "work" && channel.members.every(({ due }) => !due)) backToWork(channel);
  if (channel.step === "gate" || channel.step === "publish") assembleAgain(channel);
}

export function assembleAgain(channel: Channel): void {
  if (channel.stage === "ship") channel.stage = lastGatedStage(channel.pipeline);
  channel.step = "assemble";
}

export function standDown(channel: Channel, at: number): void {
  channel.admitted = false;
  channel.waitingFor = null;
  channel.queuedAt = null;
  for (const shift of liveShifts(channel)) endShift(channel, shift, { kind: "stopped" }, at);
}

export function end(channel: Channel, ending: Channel["ending"], at: number): void {
  channel.ending = ending;
  channel.staffing = null;
  channel.hold = null;
  channel.mergeOrder = null;
  standDown(channel, at);
}
