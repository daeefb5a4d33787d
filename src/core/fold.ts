/**
 * Builds a channel's state from its events.
 *
 * An effect can finish after the channel has moved on, so its result counts only at the step that asked for it.
 */

import {
  isLive,
  lastShiftOf,
  liveShifts,
  memberNamed,
  shiftNumbered,
  type Channel,
  type GateRun,
  type Shift,
  type ShiftOutcome,
} from "./channel.ts";
import type { ChannelEvent, ShiftEvent, Stamped } from "./events.ts";
import { firstStage, lastGatedStage, stageAfter } from "./pipeline.ts";
import { disputesOf, isGreen } from "./verdict.ts";

type Opened = Stamped<Extract<ChannelEvent, { type: "opened" }>>;

export function fold(events: readonly Stamped<ChannelEvent>[]): Channel | null {
  const [first, ...rest] = events;
  if (first?.type !== "opened") return null;
  const channel = opened(first);
  for (const event of rest) apply(channel, event);
  return channel;
}

/** The state after one more event. The given state is left as it was. */
export function advance(channel: Channel, event: Stamped<ChannelEvent>): Channel {
  const next = structuredClone(channel);
  apply(next, event);
  return next;
}

const freshAttempts = (): Channel["attempts"] => ({ reds: 0, stalls: 0, conflicts: 0, losses: 0 });

export function opened({ opening, staffing, at }: Opened): Channel {
  return {
    ...opening,
    openedAt: at,
    changedAt: at,
    step: "prepare",
    stage: firstStage(opening.pipeline),
    head: opening.base,
    readyHead: null,
    changes: {},
    staffing,
    pinnedModel: staffing?.pinned ?? null,
    stopped: false,
    admitted: false,
    waitingFor: null,
    hold: null,
    ending: null,
    members: opening.crew.map((member) => ({ ...member, due: true, doneHead: null, handedIn: null, incoming: [] })),
    shifts: [],
    checkpoints: [],
    gates: [],
    jobs: 0,
    gateNumber: 0,
    attempts: freshAttempts(),
    failure: null,
    setback: null,
    fullGate: false,
    scrubDue: false,
    words: [],
    requests: [],
    pr: null,
    mergeOrder: null,
    mergeRefusal: null,
    pushed: {},
    pushesOwed: 0,
    pushesMade: 0,
    pushError: null,
    cleaned: false,
  };
}

/** Events that show the step in hand succeeding, or a person asking afresh. */
const CLEARS_SETBACK = new Set<ChannelEvent["type"]>([
  "prepared",
  "armed",
  "killed",
  "held",
  "resumed",
  "shift-started",
  "shift-launched",
  "shift-closed",
  "scrubbed",
  "ship-asked",
  "assembled",
  "sent-back",
  "gated",
  "readied",
  "merge-ordered",
  "merge-refused",
  "merged",
]);

function apply(channel: Channel, event: Stamped<ChannelEvent>): void {
  const { at } = event;
  channel.changedAt = at;
  if (CLEARS_SETBACK.has(event.type)) channel.setback = null;
  if ("shift" in event) return applyToShift(channel, shiftNumbered(channel, event.shift), event);

  switch (event.type) {
    case "opened":
      return;
    case "prepared":
      channel.head = event.head;
      channel.step = "work";
      return;
    case "armed":
      channel.staffing = event.staffing;
      return carryOn(channel);
    case "killed":
      channel.staffing = null;
      channel.stopped = true;
      channel.mergeOrder = null;
      return standDown(channel, at);
    case "queued":
      channel.waitingFor = event.waitingFor;
      return;
    case "admitted":
      channel.admitted = true;
      channel.waitingFor = null;
      return;
    case "held":
      channel.hold = event.hold;
      if (event.request) channel.requests.push({ ...event.request, answer: null });
      return standDown(channel, at);
    case "resumed":
      channel.scrubDue ||= channel.hold?.reason === "secret";
      return liftHold(channel);
    case "requested":
      channel.requests.push({ ...event.request, answer: null });
      if (event.request.shift) shiftNumbered(channel, event.request.shift).question = `may it ${event.request.act}?`;
      return;
    case "answered":
      return applyAnswer(channel, event.request, event.approved);
    case "said":
      channel.words.push({ at, text: event.text });
      if (liveShifts(channel).length > 0) return;
      channel.scrubDue ||= channel.hold?.reason === "secret";
      if (!channel.stopped) liftHold(channel);
      if (channel.step !== "prepare") backToWork(channel);
      return;
    case "setback": {
      const tries = channel.setback?.effect === event.effect ? channel.setback.tries + 1 : 1;
      channel.setback = { effect: event.effect, message: event.message, tries, at };
      return;
    }
    case "shift-started":
      channel.shifts.push(begun(event.start, at));
      return;
    case "checkpointed":
      channel.checkpoints.push({ member: event.member, commit: event.commit, leftOut: event.leftOut });
      channel.pushesOwed += 1;
      return;
    case "scrubbed":
      channel.scrubDue = false;
      channel.head = event.head;
      channel.pushesOwed += 1;
      for (const member of channel.members) member.doneHead &&= event.heads[member.name] ?? member.doneHead;
      return;
    case "ship-asked":
      liftHold(channel);
      channel.fullGate = event.full;
      channel.stage = lastGatedStage(channel.pipeline);
      channel.step = "assemble";
      for (const member of channel.members) {
        member.due = false;
        member.doneHead = event.heads[member.name] ?? null;
      }
      return;
    case "handed-in":
      memberNamed(channel, event.member).handedIn = { from: event.from, commit: event.commit };
      return;
    case "assembled":
      channel.head = event.head;
      channel.changes[event.head] = event.change;
      channel.pushesOwed += 1;
      if (channel.step !== "assemble") return;
      if (alreadyPassed(channel)) return goGreen(channel);
      channel.step = "gate";
      channel.jobs += 1;
      channel.gateNumber = channel.jobs;
      return;
    case "sent-back":
      channel.head = event.head;
      channel.failure = event.failure;
      channel.attempts[event.failure.kind === "red" ? "reds" : "conflicts"] += 1;
      if (event.member) memberNamed(channel, event.member).incoming.push(event.incoming);
      return backToWork(channel, event.member);
    case "gated":
      return applyGate(channel, event.run);
    case "pushed":
      Object.assign(channel.pushed, event.branches);
      channel.pushError = null;
      return;
    case "caught-up":
      channel.pushesMade = event.upTo;
      return;
    case "overtaken":
      if (channel.step === "publish") assembleAgain(channel);
      return;
    case "push-failed":
      channel.pushError = event.message;
      return;
    case "pr-seen":
      channel.pr = event.pr;
      return;
    case "readied":
      channel.readyHead = event.head;
      channel.pushesOwed += 1;
      if (channel.step !== "publish" || channel.head !== event.head) return;
      channel.step = "ready";
      channel.admitted = false;
      return;
    case "merge-ordered":
      channel.jobs += 1;
      channel.mergeOrder = { ...event.order, number: channel.jobs };
      channel.mergeRefusal = null;
      return;
    case "merge-refused":
      channel.mergeOrder = null;
      channel.mergeRefusal = event.refusal;
      return;
    case "merged":
      return end(channel, { kind: "merged", head: event.head, commit: event.commit }, at);
    case "archived":
      return end(channel, { kind: "archived" }, at);
    case "cleaned":
      channel.cleaned = true;
      return;
  }
}

function begun(start: Extract<ChannelEvent, { type: "shift-started" }>["start"], at: number): Shift {
  return {
    ...start,
    startedAt: at,
    launchedAt: null,
    working: false,
    question: null,
    idle: false,
    reminders: 0,
    wordsTyped: start.wordsCarried,
    wordsReceived: start.wordsCarried,
    outcome: null,
    endedAt: null,
    closed: false,
    lastOutput: "",
    usage: null,
  };
}

function applyToShift(channel: Channel, shift: Shift, event: Stamped<ShiftEvent>): void {
  switch (event.type) {
    case "shift-launched":
      shift.launchedAt = event.at;
      shift.working ||= !shift.hooks;
      return;
    case "shift-working":
      shift.working = true;
      shift.idle = false;
      shift.question = null;
      return;
    case "shift-asked":
      shift.question = event.question;
      return;
    case "shift-idle":
      shift.idle = true;
      return;
    case "shift-reminded":
      shift.idle = false;
      shift.reminders += 1;
      return;
    case "words-typed":
      shift.wordsTyped = event.words;
      shift.idle = false;
      if (shift.working) shift.question = null;
      // An agent with no hooks can send no receipt, so typed is all that can be known.
      if (!shift.hooks) shift.wordsReceived = event.words;
      return;
    case "words-received":
      shift.wordsReceived = Math.max(shift.wordsReceived, event.words);
      return;
    case "shift-ended":
      if (isLive(shift)) endShift(channel, shift, event.outcome, event.at);
      return;
    case "shift-closed":
      shift.closed = true;
      shift.lastOutput = event.lastOutput;
      shift.usage = event.usage;
      channel.pushesOwed += 1;
      return;
  }
}

function endShift(channel: Channel, shift: Shift, outcome: ShiftOutcome, at: number): void {
  shift.outcome = outcome;
  shift.endedAt = at;
  shift.question = null;
  for (const request of channel.requests) if (request.shift === shift.number) request.answer ??= "denied";
  if (outcome.kind === "stalled" || outcome.kind === "exited") channel.attempts.stalls += 1;
  if (outcome.kind === "lost") channel.attempts.losses += 1;
  if (outcome.kind !== "done" && outcome.kind !== "no-change") return;

  const member = memberNamed(channel, shift.member);
  if (outcome.kind === "done") {
    member.doneHead = outcome.head;
    member.incoming = [];
  }
  // Words that never reached the agent are owed a shift of their own.
  member.due = shift.wordsReceived < channel.words.length;
  if (channel.members.some(({ due }) => due)) return;
  if (channel.members.some(({ name }) => lastShiftOf(channel, name)?.outcome?.kind === "done"))
    channel.step = "assemble";
}

function applyGate(channel: Channel, run: GateRun): void {
  channel.gates.push(run);
  if (run.stage === "merge" || channel.step !== "gate" || run.number !== channel.gateNumber) return;
  if (isGreen(run)) goGreen(channel);
  // A disputed command stays at the gate, where `decide` asks the person.
  else if (disputesOf(run).length === 0) goRed(channel, run.number);
}

function applyAnswer(channel: Channel, id: string, approved: boolean): void {
  const request = channel.requests.find((candidate) => candidate.id === id && candidate.answer === null);
  if (!request) return;
  request.answer = approved ? "approved" : "denied";
  if (request.shift) shiftNumbered(channel, request.shift).question = null;
  else if (approved) liftHold(channel);
  // A refused change of command is an ordinary red gate; a refused secret is still in its commit.
  else if (channel.hold?.reason === "check-changed") {
    channel.hold = null;
    goRed(channel, channel.gateNumber);
  }
}

function alreadyPassed({ gates, head, stage, fullGate }: Channel): boolean {
  const last = gates.findLast((run) => run.head === head && run.stage === stage);
  return !fullGate && last !== undefined && isGreen(last);
}

function goGreen(channel: Channel): void {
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

function backToWork(channel: Channel, only: string | null = null): void {
  channel.step = "work";
  if (channel.stage === "ship") channel.stage = lastGatedStage(channel.pipeline);
  if (!channel.staffing) channel.admitted = false;
  for (const member of channel.members) member.due ||= only === null || member.name === only;
}

function liftHold(channel: Channel): void {
  channel.hold = null;
  channel.attempts = freshAttempts();
  // A request lapses with the hold that it came with.
  for (const request of channel.requests) if (request.shift === null) request.answer ??= "denied";
  carryOn(channel);
}

/** Picks up after a pause, during which the checkout may have changed: whatever was on its way out is assembled again. */
function carryOn(channel: Channel): void {
  const paused = channel.stopped || !channel.admitted;
  channel.stopped = false;
  if (!paused) return;
  if (channel.step === "work" && channel.members.every(({ due }) => !due)) backToWork(channel);
  if (channel.step === "gate" || channel.step === "publish") assembleAgain(channel);
}

function assembleAgain(channel: Channel): void {
  if (channel.stage === "ship") channel.stage = lastGatedStage(channel.pipeline);
  channel.step = "assemble";
}

function standDown(channel: Channel, at: number): void {
  channel.admitted = false;
  channel.waitingFor = null;
  for (const shift of liveShifts(channel)) endShift(channel, shift, { kind: "stopped" }, at);
}

function end(channel: Channel, ending: Channel["ending"], at: number): void {
  channel.ending = ending;
  channel.staffing = null;
  channel.hold = null;
  channel.mergeOrder = null;
  standDown(channel, at);
}
