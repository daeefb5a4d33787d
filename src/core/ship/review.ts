/** What the reviewer and the Critic found, and whether a commit still waits for either. */

import { isLive, isTaken, shiftNumbered, type Channel, type Shift, type Staffing } from "../channel/channel.ts";
import type { ChannelEvent } from "../channel/events.ts";
import { pathAndLine, SEVERITIES } from "../knowledge/findings.ts";
import { count } from "../text.ts";

export type ReviewSeat = "reviewer" | "critic";

export const SEAT_TITLES: Record<ReviewSeat, string> = { reviewer: "the reviewer", critic: "the Critic" };

export const isReviewSeat = (seat: Shift["seat"]): seat is ReviewSeat => seat in SEAT_TITLES;

export interface ProofResult {
  /** Only `red` proves the finding. */
  verdict: "red" | "passes" | "unsteady" | "broken" | "not-run";
  /** The assertion that failed, or why there is none. */
  detail: string;
}

export interface Finding {
  path: string;
  line: number;
  severity: (typeof SEVERITIES)[number];
  text: string;
  cites?: string;
  /** Without it, the finding is the reviewer's. */
  by?: "critic";
  proof?: { path: string; test: string; result?: ProofResult };
}

export interface Review {
  head: string;
  seat: ReviewSeat;
  /** Null when nobody could sit. */
  shift: number | null;
  findings: Finding[];
  /** At which the Critic has looked. */
  widthsSeen: number[];
  /** Why it ended without a sign-off, where its shift's outcome does not say: "its clock ended". */
  cutShort: string | null;
  /** Its findings can be posted once its commit is on the pull request. */
  posting: "not-yet" | "due" | "posted";
}

export const seatOf = ({ by }: Finding): ReviewSeat => by ?? "reviewer";

export const reviewCut = (seat: ReviewSeat, why: string): ChannelEvent => ({
  type: "review-cut",
  why,
  ...(seat === "critic" && { seat }),
});

export const reviewStaffing = ({ staffing, askedReviewer }: Channel): Staffing | null => staffing ?? askedReviewer;

export const sittingReviewers = ({ shifts }: Channel): (Shift & { seat: ReviewSeat })[] =>
  shifts.filter((shift): shift is Shift & { seat: ReviewSeat } => isReviewSeat(shift.seat) && isLive(shift));

export const lastReviewBy = ({ reviews }: Channel, seat: ReviewSeat): Review | undefined =>
  reviews.findLast((review) => review.seat === seat);

export const isAuthor = ({ shifts }: Channel, name: string): boolean =>
  shifts.some(({ seat, member }) => seat === "builder" && member === name);

export function isSignedOff(channel: Channel, { shift }: Review): boolean {
  if (shift === null) return false;
  const { outcome, member } = shiftNumbered(channel, shift);
  return outcome?.kind === "reviewed" && !isAuthor(channel, member);
}

export const reviewsAt = ({ reviews }: Channel, head: string): Review[] =>
  reviews.filter((review) => review.head === head);

const seatsCalledTo = ({ criticCalls }: Channel, head: string): ReviewSeat[] =>
  criticCalls.includes(head) ? ["reviewer", "critic"] : ["reviewer"];

export const wasReadBy = (channel: Channel, head: string, seat: ReviewSeat): boolean =>
  reviewsAt(channel, head).some((review) => review.seat === seat && isSignedOff(channel, review));

/** By every seat that the commit called for. */
export const wasReviewed = (channel: Channel, head: string): boolean =>
  seatsCalledTo(channel, head).every((seat) => wasReadBy(channel, head, seat));

export function awaitsReview(channel: Channel, seat: ReviewSeat = "reviewer"): boolean {
  const { head, reviewTurns } = channel;
  const isCalled = reviewStaffing(channel) !== null && seatsCalledTo(channel, head).includes(seat);
  return isCalled && reviewTurns[seat] !== "over" && !wasReadBy(channel, head, seat);
}

/** Worst first. A seat's findings stand until it reads a later commit, or one is read that no longer calls for it. */
export function standingFindings(channel: Channel, head: string): Finding[] {
  const upTo = channel.reviews.findLastIndex((review) => review.head === head);
  const known = upTo < 0 ? channel.reviews : channel.reviews.slice(0, upTo + 1);
  const lastRead = (seat: ReviewSeat): number =>
    known.findLastIndex(
      (review) =>
        isSignedOff(channel, review) && (review.seat === seat || !seatsCalledTo(channel, review.head).includes(seat)),
    );
  const findings = known
    .filter((review, index) => index >= lastRead(review.seat) || review.head === head)
    .flatMap((review) => review.findings);
  return [
    ...new Map(findings.map((finding) => [`${pathAndLine(finding)} ${finding.text}`, finding])).values(),
  ].toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export const isBlocking = ({ severity }: Finding): boolean => severity === "blocking";

const ENDINGS: Record<string, string> = {
  stalled: "stalled",
  exited: "exited without handing in",
  lost: "lost its session",
};

const WORDS = {
  reviewer: { busy: "The reviewer is reading.", done: "Reviewed by", not: "Not reviewed" },
  critic: { busy: "The Critic is looking.", done: "Design judged by", not: "Design not judged" },
};

function seatSentence(channel: Channel, head: string, seat: ReviewSeat): string {
  const { busy, done, not } = WORDS[seat];
  const reviews = reviewsAt(channel, head).filter((review) => review.seat === seat);
  const review = reviews.findLast((one) => isSignedOff(channel, one)) ?? reviews.at(-1);
  if (!review) {
    if (head === channel.readyHead && channel.sameChange.some((earlier) => wasReadBy(channel, earlier, seat)))
      return "Reviewed at an earlier commit with the same change.";
    if (head !== channel.readyHead && channel.staffing) return `${not} yet.`;
    return `${not}: ${isTaken(channel) ? "ship --review asks for a reviewer" : "the channel was not armed"}.`;
  }
  const shift = review.shift === null ? null : shiftNumbered(channel, review.shift);
  if (shift && isLive(shift)) return busy;
  if (shift && isSignedOff(channel, review))
    return `${done} ${shift.agent} on ${shift.model}, with ${count(review.findings.length, "finding")}.`;
  const why = review.cutShort ?? `${SEAT_TITLES[seat]} ${ENDINGS[shift?.outcome?.kind ?? ""] ?? "was stopped"}`;
  return `${not}: ${why.replace(/\.$/, "")}.`;
}

/** Who read a commit, or why nobody did. */
export const reviewSentence = (channel: Channel, head: string): string =>
  seatsCalledTo(channel, head)
    .map((seat) => seatSentence(channel, head, seat))
    .join(" ");
