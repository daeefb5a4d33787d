/** The part of `fold` that follows one shift. */

import {
  isLive,
  lastShiftOf,
  memberNamed,
  type Channel,
  type Shift,
  type ShiftOutcome,
  type ShiftStart,
} from "./channel.ts";
import type { ShiftEvent, Stamped } from "./events.ts";

export function begun(start: ShiftStart, at: number): Shift {
  return {
    ...start,
    startedAt: at,
    launchedAt: null,
    working: false,
    question: null,
    asks: false,
    idle: false,
    reminders: 0,
    outage: null,
    retries: 0,
    wordsTyped: start.wordsCarried,
    wordsReceived: start.wordsCarried,
    outcome: null,
    endedAt: null,
    closed: false,
    lastOutput: "",
    usage: null,
  };
}

const hasOpenRequest = ({ requests }: Channel, { number }: Shift): boolean =>
  requests.some(({ shift, answer }) => shift === number && answer === null);

export function applyToShift(channel: Channel, shift: Shift, event: Stamped<ShiftEvent>): void {
  switch (event.type) {
    case "shift-launched":
      shift.launchedAt = event.at;
      shift.working ||= !shift.hooks;
      return;
    case "shift-working":
      shift.working = true;
      shift.idle = false;
      // An agent's tool can give up on a slow person, and the person still owes the answer.
      if (!shift.asks && !hasOpenRequest(channel, shift)) shift.question = null;
      return;
    case "shift-asked":
      shift.question = event.question;
      shift.asks = event.own ?? false;
      return;
    case "shift-idle":
      shift.idle = true;
      shift.outage = null;
      shift.retries = 0;
      return;
    case "turn-failed":
      shift.idle = true;
      shift.outage = event.message;
      return;
    case "turn-recovered":
      shift.outage = null;
      shift.retries = 0;
      return;
    case "shift-limited":
      if (!isLive(shift)) return;
      channel.attempts.limits += 1;
      return endShift(channel, shift, { kind: "stopped" }, event.at);
    case "shift-reminded":
      shift.idle = false;
      shift[shift.outage === null ? "reminders" : "retries"] += 1;
      return;
    case "words-typed":
      shift.wordsTyped = event.words;
      shift.idle = false;
      shift.asks = false;
      if (shift.working && !hasOpenRequest(channel, shift)) shift.question = null;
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

export function endShift(channel: Channel, shift: Shift, outcome: ShiftOutcome, at: number): void {
  shift.outcome = outcome;
  shift.endedAt = at;
  shift.question = null;
  for (const request of channel.requests) if (request.shift === shift.number) request.answer ??= "denied";
  if (outcome.kind === "planned") {
    channel.stage = "build";
    channel.attempts.stalls = 0;
  }
  // What any other reading seat does or fails to do costs the crew nothing.
  if (shift.seat !== "builder" && shift.seat !== "planner") return;
  if (outcome.kind === "stalled" || outcome.kind === "exited") channel.attempts.stalls += 1;
  if (outcome.kind === "lost") channel.attempts.losses += 1;
  if (outcome.kind !== "done" && outcome.kind !== "no-change") return;

  const member = memberNamed(channel, shift.member);
  if (outcome.kind === "done") {
    member.doneHead = outcome.head;
    member.incoming = [];
    delete channel.restorable[member.name];
  }
  // Words that never reached the agent are owed a shift of their own.
  member.due = shift.wordsReceived < channel.words.length;
  if (channel.members.some(({ due }) => due)) return;
  const hasWork = channel.members.some(({ name }) => lastShiftOf(channel, name)?.outcome?.kind === "done");
  // A test-writer may find the tests enough as they are.
  if (hasWork || channel.stage === "harden") channel.step = "assemble";
}
