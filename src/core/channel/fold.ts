/**
 * Builds a channel's state from its events.
 *
 * An effect can finish after the channel has moved on, so its result counts only at the step that asked for it.
 */

import { liveShifts, memberNamed, shiftNumbered, type Channel } from "./channel.ts";
import type { ChannelEvent, Stamped } from "./events.ts";
import { applyAllowance, applyNight, nightState } from "./fold-night.ts";
import { applyToReading, readingState } from "./fold-reading.ts";
import { applyToShift, begun } from "./fold-shift.ts";
import { applyToShip, shipState } from "./fold-ship.ts";
import {
  alreadyPassed,
  applyAnswer,
  applyGate,
  assembleAgain,
  backToWork,
  carryOn,
  end,
  freshAttempts,
  goGreen,
  liftHold,
  standDown,
} from "./fold-steps.ts";
import { firstStage, lastGatedStage } from "./pipeline.ts";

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

export function opened({ opening, staffing, allowance = null, at }: Opened): Channel {
  return {
    ...opening,
    ...nightState(allowance),
    ...shipState(opening),
    ...readingState(),
    openedAt: at,
    changedAt: at,
    step: opening.kind ? "work" : "prepare",
    stage: firstStage(opening.pipeline),
    head: opening.base,
    readyHead: null,
    wordsShipped: 0,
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
    trunkGated: null,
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

/** Changes the state in place. */
export function apply(channel: Channel, event: Stamped<ChannelEvent>): void {
  const { at } = event;
  channel.changedAt = at;
  if (CLEARS_SETBACK.has(event.type)) channel.setback = null;
  applyToShip(channel, event);
  applyToReading(channel, event);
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
      if (event.allowance !== undefined) applyAllowance(channel, event.allowance);
      return carryOn(channel);
    case "ran-out":
    case "paused":
    case "unpaused":
    case "slept":
    case "adopted":
    case "adopted-away":
      return applyNight(channel, event);
    case "killed":
      channel.staffing = null;
      channel.stopped = true;
      channel.mergeOrder = null;
      for (const request of channel.requests) delete request.merges;
      return standDown(channel, at);
    case "queued":
      channel.waitingFor = event.waitingFor;
      channel.queuedAt ??= at;
      return;
    case "admitted":
      channel.admitted = true;
      channel.queuedAt = null;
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
      return applyAnswer(channel, event.request, event.approved, event.by);
    case "said":
      channel.words.push({ at, text: event.text });
      if (liveShifts(channel).length > 0) return;
      // The builder is shown the gate that the person is speaking of.
      if (channel.step === "gate" && channel.hold) channel.failure = { kind: "red", gate: channel.gateNumber };
      channel.scrubDue ||= channel.hold?.reason === "secret";
      if (!channel.stopped && !channel.ranOut) liftHold(channel);
      if (channel.step !== "prepare") backToWork(channel);
      return;
    case "setback": {
      const tries = channel.setback?.effect === event.effect ? channel.setback.tries + 1 : 1;
      const { effect, message, notBefore } = event;
      // A wait with a known end is no fault, so it never adds up to a hold.
      channel.setback = notBefore ? { effect, message, tries: 2, at, notBefore } : { effect, message, tries, at };
      return;
    }
    case "shift-started":
      channel.shifts.push(begun(event.start, at));
      return;
    case "checkpointed":
      channel.checkpoints.push({ member: event.member, commit: event.commit, leftOut: event.leftOut });
      channel.restorable[event.member] = event.commit;
      channel.pushesOwed += 1;
      return;
    case "scrubbed":
      channel.scrubDue = false;
      channel.restorable = {};
      channel.head = event.head;
      channel.pushesOwed += 1;
      for (const member of channel.members) member.doneHead &&= event.heads[member.name] ?? member.doneHead;
      return;
    case "ship-asked": {
      // Shipping asks for a gate, not for more shifts: a crew that had spent its attempts is held again by a red one.
      const { attempts } = channel;
      liftHold(channel);
      channel.attempts = attempts;
      channel.fullGate = event.full;
      channel.stage = lastGatedStage(channel.pipeline);
      channel.step = "assemble";
      for (const member of channel.members) {
        member.due = false;
        member.doneHead = event.heads[member.name] ?? null;
      }
      return;
    }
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
      return applyGate(channel, { ...event.run, at });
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
      channel.wordsShipped = channel.words.length;
      channel.admitted = false;
      return;
    case "merge-ordered":
      channel.jobs += 1;
      channel.mergeOrder = { ...event.order, number: channel.jobs };
      channel.mergeRefusal = null;
      for (const request of channel.requests) if (request.id === event.request) delete request.merges;
      return;
    case "merge-refused":
      channel.mergeOrder = null;
      channel.mergeRefusal = event.refusal;
      return;
    case "merged":
      return end(channel, { kind: "merged", head: event.head, commit: event.commit }, at);
    case "trunk-gated":
      channel.trunkGated = event.occasion;
      if (channel.ending) channel.admitted = false;
      return;
    case "archived":
      return end(channel, { kind: "archived" }, at);
    case "cleaned":
      channel.cleaned = true;
      return;
  }
}
