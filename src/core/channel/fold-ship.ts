/** The part of `fold` from a green gate to a merge: reviews, follow-ups, stacks and grants. */

import { overrunPhrase } from "../money/allowance.ts";
import { shiftNumbered, type Channel, type Opening, type Staffing } from "./channel.ts";
import type { ChannelEvent, Stamped } from "./events.ts";
import { endShift } from "./fold-shift.ts";
import { assembleAgain, backToWork, freshAttempts } from "./fold-steps.ts";
import type { Comment, FollowUp, Trouble } from "../ship/follow-ups.ts";
import type { Grant } from "../ship/grants.ts";
import type { Inspection } from "../ship/inspection.ts";
import { UNCONFIRMED, type Flattened } from "../ship/merge-rules.ts";
import {
  isReviewSeat,
  lastReviewBy,
  SEAT_TITLES,
  seatOf,
  sittingReviewers,
  type Finding,
  type ProofResult,
  type Review,
  type ReviewSeat,
} from "../ship/review.ts";
import { BLOCKER_ARCHIVED, type Blocker } from "../ship/stacks.ts";

export interface ShipState {
  reviews: Review[];
  /** At each assembly, each seat gets one turn. */
  reviewTurns: Record<ReviewSeat, "ahead" | "open" | "over">;
  /** The commits that change how something looks. */
  criticCalls: string[];
  /** Who reviews a channel that is not armed, for one `ship --review`. */
  askedReviewer: Staffing | null;
  /** By shipped commit. */
  inspections: Record<string, Inspection>;
  trouble: Trouble | null;
  comments: Comment[];
  /** The hosted jobs that were run a second time. */
  rerun: { head: string; jobs: number[]; at: number } | null;
  followUps: FollowUp[];
  /** Since a person last gave fresh attempts. */
  followUpsSpent: number;
  /** The last follow-up has not shipped yet. */
  following: boolean;
  /** Counts the moments worth a line on the pull request, and how many of them its comment has caught up with. */
  notices: number;
  reported: { upTo: number; failed: boolean };
  blocker: Blocker | null;
  /** Wayari is bringing the shipped commit up to date, and adds no work of its own. */
  updating: { incoming: string | null; forPress: boolean } | null;
  /** Earlier shipped commits whose own change is that of `readyHead`. A read of one is a read of it. */
  sameChange: string[];
  flattened: Flattened | null;
  grant: Grant | null;
}

export type ShipEvent =
  /** With no `seat`, these two are the reviewer's. */
  | { type: "review-opened"; head: string; seat?: "critic" }
  | { type: "review-cut"; why: string; seat?: "critic" }
  | { type: "critic-called"; head: string }
  | { type: "critic-looked"; widths: number[] }
  | { type: "finding-filed"; finding: Finding }
  | { type: "proof-run"; review: number; finding: number; result: ProofResult }
  | { type: "review-posted"; review: number }
  | { type: "inspected"; head: string; inspection: Inspection }
  | { type: "reported"; upTo: number; failed: boolean }
  | { type: "trouble-seen"; head: string; trouble: Trouble | null }
  | { type: "comments-seen"; comments: Comment[] }
  | { type: "checks-rerun"; head: string; jobs: number[] }
  | { type: "followed-up"; followUp: FollowUp }
  | { type: "blocker-seen"; blocker: Blocker }
  | { type: "update-due"; incoming: string | null; forPress: boolean }
  | ({ type: "flattened" } & Flattened)
  | { type: "granted"; until: number }
  | { type: "grant-ended"; why: "revoked" | "expired" };

export const shipState = ({ after, base, awaitsCut }: Opening): ShipState => ({
  reviews: [],
  reviewTurns: { reviewer: "ahead", critic: "ahead" },
  criticCalls: [],
  askedReviewer: null,
  inspections: {},
  trouble: null,
  comments: [],
  rerun: null,
  followUps: [],
  followUpsSpent: 0,
  following: false,
  notices: 0,
  reported: { upTo: 0, failed: false },
  blocker: after && !awaitsCut ? { head: base, mergedAs: null } : null,
  updating: null,
  sameChange: [],
  flattened: null,
  grant: null,
});

type Event = Stamped<ChannelEvent>;

const NOTICES = new Set<Event["type"]>(["readied", "held", "followed-up", "said", "killed", "granted", "merged"]);

/** Sees every event, before the rest of `fold` does. */
export function applyToShip(channel: Channel, event: Event): void {
  if (NOTICES.has(event.type)) channel.notices += 1;
  applyToGrant(channel, event);
  applyToReview(channel, event);
  applyToFollowUps(channel, event);
  applyToStack(channel, event);
}

/** Of one seat, or of both. */
function cutReview(channel: Channel, why: string, at: number, only?: ReviewSeat): void {
  for (const shift of sittingReviewers(channel)) {
    const review = lastReviewBy(channel, shift.seat);
    if (!review || (only && shift.seat !== only)) continue;
    review.cutShort = why;
    endShift(channel, shift, { kind: "stopped" }, at);
  }
}

function beginReview(channel: Channel, review: Pick<Review, "head" | "seat" | "shift" | "cutShort">): void {
  channel.reviewTurns[review.seat] = "over";
  channel.reviews.push({ ...review, findings: [], widthsSeen: [], posting: "not-yet" });
}

function applyToReview(channel: Channel, event: Event): void {
  const { reviewTurns: turns, head } = channel;
  switch (event.type) {
    case "ship-asked":
      channel.askedReviewer = event.reviewer ?? null;
      return;
    case "assembled":
      turns.reviewer = turns.critic = channel.updating?.forPress ? "over" : "ahead";
      return;
    case "critic-called":
      channel.criticCalls.push(event.head);
      return;
    case "review-opened": {
      const { seat = "reviewer" } = event;
      channel.setback = null;
      if (event.head === head && turns[seat] === "ahead") turns[seat] = "open";
      return;
    }
    case "shift-started": {
      const { seat, startCommit, number } = event.start;
      if (isReviewSeat(seat)) beginReview(channel, { head: startCommit, seat, shift: number, cutShort: null });
      return;
    }
    case "review-cut": {
      const { seat = "reviewer", why } = event;
      channel.setback = null;
      if (turns[seat] === "open") beginReview(channel, { head, seat, shift: null, cutShort: why });
      return cutReview(channel, why, event.at, seat);
    }
    case "ran-out":
      return cutReview(channel, overrunPhrase(event.cause), event.at);
    case "shift-limited": {
      const { seat } = shiftNumbered(channel, event.shift);
      if (isReviewSeat(seat)) cutReview(channel, `${SEAT_TITLES[seat]} met a usage limit`, event.at, seat);
      return;
    }
    case "said":
      // The words are for a builder, and the commit under review is about to change.
      return cutReview(channel, "the person asked for a change", event.at);
    case "killed":
      channel.askedReviewer = null;
      return;
    case "critic-looked":
      lastReviewBy(channel, "critic")?.widthsSeen.push(...event.widths);
      return;
    case "finding-filed":
      lastReviewBy(channel, seatOf(event.finding))?.findings.push(event.finding);
      return;
    case "proof-run": {
      const proof = channel.reviews[event.review]?.findings[event.finding]?.proof;
      if (proof) proof.result = event.result;
      return;
    }
    case "inspected":
      channel.inspections[event.head] = event.inspection;
      return;
    case "readied":
      channel.askedReviewer = null;
      for (const review of channel.reviews)
        if (review.head === event.head && review.posting === "not-yet") review.posting = "due";
      return;
    case "review-posted": {
      const review = channel.reviews[event.review];
      if (review) review.posting = "posted";
      return;
    }
    case "reported":
      channel.reported = { upTo: event.upTo, failed: event.failed };
      return;
  }
}

function applyToFollowUps(channel: Channel, event: Event): void {
  switch (event.type) {
    case "trouble-seen":
      if (event.head === channel.readyHead) channel.trouble = event.trouble;
      return;
    case "comments-seen":
      channel.comments = event.comments;
      return;
    case "checks-rerun":
      channel.rerun = { head: event.head, jobs: event.jobs, at: event.at };
      return;
    case "followed-up": {
      const { conflict } = event.followUp;
      const [member] = channel.members;
      channel.followUps.push(event.followUp);
      channel.followUpsSpent += 1;
      channel.following = true;
      channel.attempts = freshAttempts();
      if (conflict) {
        channel.failure = { kind: "conflict", with: channel.trunk.branch, ...conflict };
        member?.incoming.push(conflict.commit);
      }
      return backToWork(channel, member?.name);
    }
    case "sent-back":
      // What a grant's own gate sends back is one of the three.
      if (!channel.mergeOrder?.granted) return;
      channel.followUpsSpent += 1;
      return;
    case "resumed":
      channel.followUpsSpent = 0;
      return;
    case "readied":
      channel.following = false;
      channel.trouble = null;
      return;
  }
}

function applyToStack(channel: Channel, event: Event): void {
  switch (event.type) {
    case "blocker-seen":
      if (channel.step === "prepare" && !channel.blocker) channel.base = channel.head = event.blocker.head;
      channel.blocker = event.blocker;
      return;
    case "resumed":
      if (channel.hold?.reason !== BLOCKER_ARCHIVED) return;
      delete channel.after;
      channel.blocker = null;
      return;
    case "update-due":
      if (channel.step !== "ready") return;
      channel.updating = { incoming: event.incoming, forPress: event.forPress };
      return assembleAgain(channel);
    case "shift-started":
      if (event.start.seat === "builder") channel.updating = null;
      return;
    case "ship-asked":
      channel.updating = null;
      return;
    case "flattened":
      channel.flattened = { head: event.head, as: event.as };
      return;
    case "readied": {
      const { readyHead: before, inspections, updating } = channel;
      channel.updating = channel.flattened = null;
      if (!before || before === event.head) return;
      const patch = inspections[before]?.patch;
      const isSame = updating !== null && patch !== undefined && patch === inspections[event.head]?.patch;
      channel.sameChange = isSame ? [...channel.sameChange, before] : [];
      return;
    }
  }
}

function applyToGrant(channel: Channel, event: Event): void {
  if (event.type === "granted")
    channel.grant = { since: event.at, until: event.until, state: "given", triedAt: null, refusal: null, updates: 0 };
  const { grant, mergeOrder } = channel;
  if (!grant) return;
  switch (event.type) {
    case "grant-ended":
      grant.state = event.why;
      return;
    case "said":
    case "adopted-away":
      if (grant.state === "given") grant.state = "suspended";
      return;
    case "merge-ordered":
      if (event.order.granted) grant.triedAt = event.at;
      return;
    case "merge-refused":
      if (mergeOrder?.granted) grant.refusal = event.refusal;
      return;
    case "update-due":
      if (mergeOrder?.granted) grant.updates += 1;
      return;
    case "readied":
      grant.refusal = null;
      return;
    case "merged":
      // The grant's own call may have gone through unanswered.
      if (mergeOrder ? mergeOrder.granted : grant.refusal?.reason === UNCONFIRMED) grant.state = "used";
      return;
  }
}
