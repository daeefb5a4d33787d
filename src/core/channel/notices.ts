/** The moments that are worth a person's attention: a channel is ready, held, or asking. */

import { liveShifts, type Channel } from "./channel.ts";
import { restsReady } from "../ship/follow-ups.ts";
import { standingOf } from "./view.ts";

export interface Notice {
  event: "ready" | "held" | "asking";
  channel: string;
  goal: string;
  /** A hold's reason, or the event's name. */
  reason: string;
  message: string;
  next: string[];
  pr: string | null;
}

/** Holds that one fix lifts from every channel, so that one notice covers them all. */
const SHARED_REASONS = new Set(["agent-signed-out", "agent-billing"]);

function momentOf(channel: Channel): { event: Notice["event"]; key: string } | null {
  const { ending, hold, step, readyHead } = channel;
  if (ending) return null;
  if (hold) return { event: "held", key: `${hold.reason} ${hold.message}` };
  if (channel.huntEnd && channel.huntEnd !== "stopped") return { event: "ready", key: `${channel.passes.length}` };
  // Ready for an instant, on its way back to a builder, is no news.
  if (step === "ready" && restsReady(channel, channel.changedAt)) return { event: "ready", key: `${readyHead}` };
  const asking = liveShifts(channel).find(({ question }) => question);
  return asking ? { event: "asking", key: `${asking.number} ${asking.question}` } : null;
}

/** What one event gives the person to know, if anything. */
export function noticeOf(before: Channel, after: Channel, others: readonly Channel[]): Notice | null {
  const moment = momentOf(after);
  const last = momentOf(before);
  if (!moment || (moment.event === last?.event && moment.key === last.key)) return null;
  const { id, goal, hold, staffing, pr } = after;
  const isKnown = (other: Channel): boolean =>
    other.id !== id && other.hold?.reason === hold?.reason && other.staffing?.agent === staffing?.agent;
  if (hold && SHARED_REASONS.has(hold.reason) && others.some(isKnown)) return null;
  const { activity, next } = standingOf(after);
  const { event } = moment;
  return { event, channel: id, goal, reason: hold?.reason ?? event, message: activity, next, pr: pr?.url ?? null };
}
