/** What the review seat found, and whether a commit still waits for it. */

import { isLive, isTaken, shiftNumbered, type Channel, type Shift, type Staffing } from "../channel/channel.ts";
import { placeOf, SEVERITIES } from "../knowledge/findings.ts";
import { count } from "../text.ts";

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
  proof?: { path: string; test: string; result?: ProofResult };
}

export interface Review {
  head: string;
  /** Null when no reviewer could sit. */
  shift: number | null;
  findings: Finding[];
  /** Why it ended without a sign-off, where its shift's outcome does not say: "its clock ended". */
  cutShort: string | null;
  /** Its findings can be posted once its commit is on the pull request. */
  posting: "not-yet" | "due" | "posted";
}

export const REVIEWER = "reviewer";

export const reviewStaffing = ({ staffing, askedReviewer }: Channel): Staffing | null => staffing ?? askedReviewer;

export const sittingReviewer = ({ shifts }: Channel): Shift | undefined =>
  shifts.find((shift) => shift.seat === "reviewer" && isLive(shift));

export const isAuthor = ({ shifts }: Channel, name: string): boolean =>
  shifts.some(({ seat, member }) => seat === "builder" && member === name);

export function isSignedOff(channel: Channel, { shift }: Review): boolean {
  if (shift === null) return false;
  const { outcome, member } = shiftNumbered(channel, shift);
  return outcome?.kind === "reviewed" && !isAuthor(channel, member);
}

export const reviewsAt = ({ reviews }: Channel, head: string): Review[] =>
  reviews.filter((review) => review.head === head);

export const wasReviewed = (channel: Channel, head: string): boolean =>
  reviewsAt(channel, head).some((review) => isSignedOff(channel, review));

export function awaitsReview(channel: Channel): boolean {
  return reviewStaffing(channel) !== null && channel.reviewTurn !== "over" && !wasReviewed(channel, channel.head);
}

/** Worst first. Findings stand until a later commit is read, so a commit that nobody read keeps those before it. */
export function standingFindings(channel: Channel, head: string): Finding[] {
  const upTo = channel.reviews.findLastIndex((review) => review.head === head);
  const known = upTo < 0 ? channel.reviews : channel.reviews.slice(0, upTo + 1);
  const lastRead = known.findLastIndex((review) => isSignedOff(channel, review));
  const findings = known
    .filter((review, index) => index >= lastRead || review.head === head)
    .flatMap((review) => review.findings);
  return [...new Map(findings.map((finding) => [`${placeOf(finding)} ${finding.text}`, finding])).values()].toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
}

export const isBlocking = ({ severity }: Finding): boolean => severity === "blocking";

const ENDINGS: Record<string, string> = {
  stalled: "the reviewer stalled",
  exited: "the reviewer exited without handing in",
  lost: "the reviewer lost its session",
};

/** Who read a commit, or why nobody did. */
export function reviewSentence(channel: Channel, head: string): string {
  const reviews = reviewsAt(channel, head);
  const review = reviews.findLast((one) => isSignedOff(channel, one)) ?? reviews.at(-1);
  if (!review) {
    if (head === channel.readyHead && channel.sameChange.some((earlier) => wasReviewed(channel, earlier)))
      return "Reviewed at an earlier commit with the same change.";
    if (head !== channel.readyHead && channel.staffing) return "Not reviewed yet.";
    return `Not reviewed: ${isTaken(channel) ? "ship --review asks for a reviewer" : "the channel was not armed"}.`;
  }
  const shift = review.shift === null ? null : shiftNumbered(channel, review.shift);
  if (shift && isLive(shift)) return "The reviewer is reading.";
  if (shift && isSignedOff(channel, review))
    return `Reviewed by ${shift.agent} on ${shift.model}, with ${count(review.findings.length, "finding")}.`;
  return `Not reviewed: ${review.cutShort ?? ENDINGS[shift?.outcome?.kind ?? ""] ?? "the reviewer was stopped"}.`;
}
