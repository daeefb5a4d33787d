/** A place where pull requests live. Every write looks before it acts, so each is safe to repeat. */

import type { PullRequest } from "../core/channel/channel.ts";
import type { Comment, RedCheck } from "../core/ship/follow-ups.ts";
import type { HostedCheck, HostedJob, PullRequestView } from "../core/ship/merge-rules.ts";
import type { ReviewPost } from "../core/ship/posts.ts";

/** Already redacted. */
export interface PullRequestText {
  title: string;
  body: string;
}

export interface Proposal extends PullRequestText {
  /** The channel's branch, which is at `head` on the remote of a hosted forge. */
  branch: string;
  head: string;
  /** The trunk, or the branch of a blocker that has not merged. */
  base: string;
  /** The pull request that the channel already has, if any. */
  known: PullRequest | null;
}

/** Proof that a merge may go ahead. Only the merge checks make one. */
export interface Clearance {
  /** The pull request's head. The forge must refuse the merge if it has moved. */
  head: string;
  /** The trunk commit that the merge was worked out against. */
  trunkCommit: string;
  /** A commit of the two together, whose tree passed a gate. */
  result: string;
  /** Enter the merge queue, which only a person's press may. */
  queue: boolean;
}

/** The reason that a forge refuses a merge with when the trunk moved under it. The merge is then worked out again. */
export const TRUNK_MOVED = "trunk-moving";

/** Why a poll wants a closer look: CI moved on and is still at work, anything else changed, or the pull request ended. */
export type Urgency = "progress" | "news" | "ending";

/** Three texts that change when a pull request does, and are only ever compared. */
export interface Pulse {
  state: string;
  checks: string;
  talk: string;
  /** Where looks are rationed, these say how soon one is needed. */
  hasEnded?: boolean;
  isChecking?: boolean;
}

type Issue = Pick<PullRequest, "number" | "url">;

/** A pull request's conversation. Texts are already redacted. */
export interface Talk {
  postReview(pr: PullRequest, review: ReviewPost): Promise<void>;
  /** Wayari's one comment, made or rewritten. */
  keepComment(pr: PullRequest, text: string): Promise<void>;
  /** The one issue for `key`, made or rewritten. Null where the repository takes no issues. */
  keepIssue(key: string, known: Issue | null, text: PullRequestText): Promise<Issue | null>;
  /** What others wrote in reviews, less the threads that are resolved. */
  readReviews(pr: PullRequest, trustedBots: readonly string[]): Promise<Comment[]>;
}

export interface HostedCi {
  explain(failed: readonly HostedCheck[], head: string): Promise<RedCheck[]>;
  /** Null where the forge has no call for it. */
  rerun: ((jobs: readonly HostedJob[]) => Promise<void>) | null;
}

export interface Forge {
  talk: Talk | null;
  ci: HostedCi | null;
  /** Far cheaper than `view`, and up to `every` milliseconds old. Null until the forge has been asked. */
  pulse(pr: PullRequest, branch: string, every: number): Promise<Pulse | null>;
  /** Runs a poll's closer look, or leaves it to a later poll. Absent where the forge has no allowance to keep within. */
  ration?(urgency: Urgency, every: number, look: () => Promise<void>): Promise<void>;
  /** Refuses, with the fix, when the person is signed out or may not push. */
  requireAccess(): Promise<void>;
  /** The channel's one open pull request, with this text and base. A new one is a draft. */
  propose(proposal: Proposal): Promise<PullRequest>;
  markReady(pr: PullRequest): Promise<void>;
  view(pr: PullRequest, branch: string): Promise<PullRequestView>;
  /** Asks for the merge, or for a place in the trunk's merge queue. It counts only once `view` says merged. */
  merge(pr: PullRequest, clearance: Clearance): Promise<void>;
}
