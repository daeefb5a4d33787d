/** A person's leave to merge one channel while they are away, and all that must hold before it is used. */

import type { Agenda } from "../channel/agenda.ts";
import { testLosses } from "./attention.ts";
import type { Channel } from "../channel/channel.ts";
import type { Observed } from "../channel/effects.ts";
import { pathAndLine } from "../knowledge/findings.ts";
import { commentPlace, unansweredComments } from "./follow-ups.ts";
import { SURFACE_TITLES, uncleanSurfaces } from "./inspection.ts";
import type { Refusal } from "../refusal.ts";
import { isBlocking, reviewSentence, standingFindings, wasReadBy, wasReviewed } from "./review.ts";
import { mergeOrderOf, needsRestack, unmergedBlocker } from "./stacks.ts";
import { clockTime, listed } from "../text.ts";
import type { Timers } from "../timers.ts";
import { isGreen } from "../checks/verdict.ts";
import { standingOf } from "../channel/view.ts";

export const MOST_GRANT_HOURS = 8;

export interface Grant {
  since: number;
  until: number;
  /** `suspended`: the person asked for a change, or moved the channel, after granting. `used`: it merged the channel. */
  state: "given" | "suspended" | "revoked" | "expired" | "used";
  triedAt: number | null;
  /** Why the last try did not merge. */
  refusal: Refusal | null;
  /** How often it has brought the branch up to date. */
  updates: number;
}

export interface Obstacle {
  condition: string;
  message: string;
}

export const isGranted = ({ grant, ending }: Channel, now: number): boolean =>
  grant?.state === "given" && now < grant.until && !ending;

/** Each condition that the record shows to be unmet, at the commit that would merge. The forge's are asked at the merge. */
export function grantObstacles(channel: Channel): Obstacle[] {
  const { readyHead: head, step, hold, stopped } = channel;
  if (!head || step !== "ready" || hold || stopped) {
    const { state, activity } = standingOf(channel);
    return [{ condition: "ready", message: `It is ${state}: ${activity}` }];
  }
  const gate = channel.gates.findLast((run) => run.head === head);
  const inspection = channel.inspections[head];
  const unclean = inspection ? uncleanSurfaces(inspection) : [];
  const blocking = standingFindings(channel, head).filter(isBlocking);
  const comments = unansweredComments(channel);
  const blocker = unmergedBlocker(channel);
  const unmet = {
    gate: !(gate && isGreen(gate)) && "The last gate of this commit was not green.",
    review:
      !wasReviewed(channel, head) &&
      `No ${wasReadBy(channel, head, "reviewer") ? "Critic signed off" : "review ran"} at this commit. ${reviewSentence(channel, head)}`,
    findings: blocking.length > 0 && `A blocking finding stands on ${listed(blocking.map(pathAndLine))}.`,
    comments: comments.length > 0 && `A review is unanswered: ${listed(comments.map(commentPlace))}.`,
    goal: !!inspection?.missing.length && `The goal names ${listed(inspection.missing)}, which the diff lacks.`,
    behaviour: inspection
      ? unclean.length > 0 &&
        `The behaviour diff is not clean: ${listed(unclean.map(({ name, state }) => `${SURFACE_TITLES[name]} ${state}`))}.`
      : "No behaviour diff was taken at this commit.",
    tests: testLosses(channel, head).join(" "),
    stack: blocker
      ? `It stacks on ${blocker}, which has not merged.`
      : needsRestack(channel) && "Its blocker has merged, and it has not shipped since.",
  };
  return Object.entries(unmet).flatMap(([condition, message]) => (message ? [{ condition, message }] : []));
}

const isDue = (channel: Channel, now: number): boolean =>
  isGranted(channel, now) && grantObstacles(channel).length === 0;

/** The channel that a grant tries next: the one that has waited longest, so that one which keeps failing starves no other. */
export function nextUnderGrant(all: readonly Channel[], now: number): string | null {
  // Merges take turns, and a person's press must never wait behind try after try.
  if (all.some(({ mergeOrder }) => mergeOrder && !mergeOrder.awaitsChecks)) return null;
  const due = mergeOrderOf(all.filter((channel) => !channel.mergeOrder && isDue(channel, now)));
  return due.toSorted((a, b) => (a.grant?.triedAt ?? 0) - (b.grant?.triedAt ?? 0))[0]?.id ?? null;
}

export function decideGrant(agenda: Agenda, channel: Channel, observed: Observed, timers: Timers, now: number): void {
  const { readyHead } = channel;
  const { grantTurn } = observed;
  if (!readyHead || !grantTurn || !isDue(channel, now)) return;
  agenda.lookAgainIn(Math.min(timers.tick, timers.grant));
  if (grantTurn.channel === channel.id && agenda.reached(grantTurn.lastTriedAt + timers.grant))
    agenda.record({ type: "merge-ordered", order: { head: readyHead, onLocalGate: false, granted: true } });
}

export function decideExpiry(agenda: Agenda, { grant }: Channel): void {
  if (grant?.state === "given" && agenda.reached(grant.until)) agenda.record({ type: "grant-ended", why: "expired" });
}

export interface GrantStanding {
  state: "merged" | "waiting" | "covered" | "ended";
  message: string;
  unmet: Obstacle[];
}

/** One channel's line on the morning's page. */
export function grantStanding(channel: Channel, now: number): GrantStanding {
  const { grant, ending } = channel;
  if (ending?.kind === "merged") {
    const how = grant?.state === "used" ? "under the grant" : "by a person";
    return { state: "merged", message: `${standingOf(channel).activity}, ${how}`, unmet: [] };
  }
  if (ending || !grant) return { state: "ended", message: "archived, so its grant has ended", unmet: [] };
  const unmet = grantObstacles(channel);
  if (grant.refusal) unmet.push({ condition: grant.refusal.reason, message: grant.refusal.message });
  if (isGranted(channel, now)) return { state: "covered", message: `until ${clockTime(grant.until)}`, unmet };
  const why = {
    revoked: "you revoked the grant",
    suspended:
      "you asked for a change or moved it to another machine, which suspends the grant until you give it again",
  }[grant.state as string];
  return { state: "waiting", message: why ?? `the grant ended at ${clockTime(grant.until)}`, unmet };
}

export const grantEnded = ({ id }: Channel): Refusal => ({
  reason: "grant-ended",
  message: "The grant ended before the merge, so nothing merged.",
  next: [`wayari review ${id}`],
});
