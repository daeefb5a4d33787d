/** The part of `fold` for channels that only read: hunts, loops, and Yari's general channel. */

import type { Authority } from "../dispatch/authority.ts";
import { isLive, shiftNumbered, type Channel, type Shift } from "./channel.ts";
import { clipped } from "../text.ts";
import type { ChannelEvent, Stamped } from "./events.ts";
import { isNewTo, QUIET_PASSES, quietStreak, type Pass, type Sighting } from "../dispatch/hunts.ts";

export interface ReadingState {
  passes: Pass[];
  /** Filed by a hunter whose pass is not over. A restart keeps them. */
  sighted: Sighting[];
  /** Since a person last armed it. */
  passesArmed: number;
  huntEnd: "done" | "quiet" | "stopped" | null;
  threadIssue: { number: number; url: string } | null;
  /** How many passes the thread issue has been given. */
  passesTold: number;
  /** Yari's. Each answers the person's first `upTo` messages. */
  answers: { at: number; upTo: number; text: string }[];
  /** He has answered in the turn that is under way. */
  hasAnsweredInTurn?: boolean;
  authority: Authority | null;
}

export type ReadingEvent =
  | { type: "sighted"; sighting: Sighting }
  | { type: "pass-recorded"; sightings: Sighting[] }
  | { type: "loop-stopped" }
  | { type: "passes-told"; passes: number; issue: ReadingState["threadIssue"] }
  | { type: "yari-answered"; upTo: number; text: string }
  | { type: "authorised"; authority: Authority | null };

export const readingState = (): ReadingState => ({
  passes: [],
  sighted: [],
  passesArmed: 0,
  huntEnd: null,
  threadIssue: null,
  passesTold: 0,
  answers: [],
  authority: null,
});

export const owesAnswer = ({ answers, words }: Channel): boolean => (answers.at(-1)?.upTo ?? 0) < words.length;

/** Yari has answered everything, so his silence is no stall. */
export const isResting = (channel: Channel): boolean => channel.kind === "general" && !owesAnswer(channel);

const LONGEST_ANSWER = 100_000;

/**
 * A model that is spoken to often just replies, so a turn's last message counts as Yari's answer. After a `done` it is
 * only a sign-off, and must not answer words that came in meanwhile.
 */
export function spokenAnswer(channel: Channel, { wordsCarried, wordsReceived }: Shift, said = ""): ReadingEvent | null {
  // Claude Code confirms a message as it queues it, so only the oldest of those that were typed is sure to have been read.
  const upTo = Math.max((channel.answers.at(-1)?.upTo ?? 0) + 1, wordsCarried);
  const isOwed = channel.kind === "general" && upTo <= wordsReceived;
  const text = clipped(said.trim(), LONGEST_ANSWER);
  return isOwed && text && !channel.hasAnsweredInTurn ? { type: "yari-answered", upTo, text } : null;
}

function endHunt(channel: Channel, how: ReadingState["huntEnd"]): void {
  channel.huntEnd = how;
  channel.staffing = null;
  channel.hold = null;
  channel.admitted = false;
  channel.waitingFor = null;
  channel.queuedAt = null;
}

function addPass(channel: Channel, sightings: Sighting[], pass: Omit<Pass, "findings">): void {
  const findings = sightings.map((sighting) => ({ ...sighting, isNew: isNewTo(channel.passes, sighting) }));
  channel.passes.push({ ...pass, findings });
  if (channel.kind === "hunt") endHunt(channel, "done");
  else if (quietStreak(channel.passes) >= QUIET_PASSES) endHunt(channel, "quiet");
}

function addAnswer(channel: Channel, answer: ReadingState["answers"][number]): void {
  channel.answers.push(answer);
  channel.attempts.stalls = 0;
  channel.attempts.losses = 0;
  for (const shift of channel.shifts) shift.reminders = 0;
}

/** Sees each event before the rest of `fold` does. */
export function applyToReading(channel: Channel, event: Stamped<ChannelEvent>): void {
  if (!channel.kind) return;
  const { at } = event;
  switch (event.type) {
    case "sighted":
      channel.sighted.push(event.sighting);
      return;
    case "pass-recorded":
      return addPass(channel, event.sightings, { at, by: "a person", summary: null });
    case "loop-stopped":
      return endHunt(channel, "stopped");
    case "passes-told":
      channel.passesTold = event.passes;
      channel.threadIssue = event.issue;
      return;
    case "shift-idle":
      delete channel.hasAnsweredInTurn;
      return;
    case "yari-answered":
      channel.hasAnsweredInTurn = true;
      return addAnswer(channel, { at, upTo: event.upTo, text: event.text });
    case "authorised":
      channel.authority = event.authority;
      return;
    case "armed":
      channel.passesArmed = 0;
      if (channel.kind === "hunt") channel.huntEnd = null;
      return;
    case "shift-ended": {
      const { outcome } = event;
      if (!isLive(shiftNumbered(channel, event.shift)) || isResting(channel)) return;
      if (outcome.kind === "stalled" || outcome.kind === "exited") channel.attempts.stalls += 1;
      if (outcome.kind === "lost") channel.attempts.losses += 1;
      if (outcome.kind !== "reviewed") return;
      channel.attempts.stalls = 0;
      channel.passesArmed += 1;
      return addPass(channel, channel.sighted.splice(0), { at, by: "a hunter", summary: outcome.summary });
    }
    case "shift-closed": {
      const { hooks, outcome, wordsCarried: upTo } = shiftNumbered(channel, event.shift);
      delete channel.hasAnsweredInTurn;
      // A plain command may answer as commands do: it prints, and exits 0.
      const hasPrinted = !hooks && outcome?.kind === "exited" && outcome.code === 0 && event.lastOutput.trim();
      if (channel.kind === "general" && hasPrinted && (channel.answers.at(-1)?.upTo ?? 0) < upTo)
        addAnswer(channel, { at, upTo, text: event.lastOutput.trim() });
      if (isResting(channel)) channel.staffing = null;
      return;
    }
    default:
  }
}
