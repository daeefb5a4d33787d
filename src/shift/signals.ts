import type { Signal } from "../agents/agent.ts";
import type { Channel, Shift } from "../core/channel/channel.ts";
import { MOST_REMINDERS, MOST_RETRIES, PROMPT_OPEN } from "../core/channel/decide-shift.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import { spokenAnswer } from "../core/channel/fold-reading.ts";
import { isReviewSeat, reviewCut, SEAT_TITLES } from "../core/ship/review.ts";

/** Starts every message typed into a pane, so that none is read as a slash or shell command, and names its receipt. */
export const wordsLabel = (number: number): string => `[Message ${number} from the person]`;

const RECEIPT = /\[Message (\d+) from the person\]/g;

/** What a hook adds to the journal. Most add nothing: that an agent is alive shows in its inbox's time. */
export function eventsOf(signal: Signal, channel: Channel, shift: Shift): ChannelEvent[] {
  const { number } = shift;
  const working: ChannelEvent[] =
    !shift.working || shift.idle || shift.question ? [{ type: "shift-working", shift: number }] : [];
  const idle: ChannelEvent[] = shift.idle ? [] : [{ type: "shift-idle", shift: number }];
  const held = (reason: string, message: string, fix: string[]): ChannelEvent[] => [
    // A review never holds the ship.
    isReviewSeat(shift.seat)
      ? reviewCut(shift.seat, `${SEAT_TITLES[shift.seat]} could not go on: ${message}`)
      : { type: "held", hold: { reason, message, next: [...fix, `wayari resume ${channel.id}`] } },
  ];
  switch (signal.kind) {
    case "working":
      return shift.outage === null ? working : [...working, { type: "turn-recovered", shift: number }];
    case "ran-out":
      return signal.since === channel.allowance?.since
        ? [{ type: "ran-out", cause: signal.cause }]
        : [{ type: "shift-ended", shift: number, outcome: { kind: "stopped" } }];
    case "limited":
      return [{ type: "shift-limited", shift: number }];
    case "prompted": {
      const words = Math.max(0, ...[...signal.prompt.matchAll(RECEIPT)].map(([, received]) => Number(received)));
      const isReceipt = words > shift.wordsReceived && words <= channel.words.length;
      return isReceipt ? [...working, { type: "words-received", shift: number, words }] : working;
    }
    case "turn-ended": {
      const answer = spokenAnswer(channel, shift, signal.said);
      if (answer) return [answer, { type: "shift-idle", shift: number }];
      const hasReasonToWait = shift.question !== null || shift.wordsTyped < channel.words.length;
      if (shift.reminders < MOST_REMINDERS || hasReasonToWait) return idle;
      return [{ type: "shift-ended", shift: number, outcome: { kind: "stalled" } }];
    }
    case "turn-failed":
      // The vendor's fault is no failed attempt, so it ends in a hold and never in a stall.
      if (shift.retries < MOST_RETRIES) return [{ type: "turn-failed", shift: number, message: signal.message }];
      return held("agent-unavailable", `The model keeps failing to answer: ${signal.message}`, []);
    case "asking":
      return [{ type: "shift-asked", shift: number, question: `${PROMPT_OPEN}: ${signal.question}` }];
    case "blocked":
      return held(signal.reason, signal.message, signal.fix);
  }
}
