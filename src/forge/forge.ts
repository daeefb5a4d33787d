/** A place where pull requests live. Every write looks before it acts, so each is safe to repeat. */

import type { PullRequest } from "../core/channel.ts";
import type { PullRequestView } from "../core/merge-rules.ts";

/** Already redacted. */
export interface PullRequestText {
  title: string;
  body: string;
}

export interface Proposal extends PullRequestText {
  /** The channel's branch, which is at `head` on the remote of a hosted forge. */
  branch: string;
  head: string;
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
}

/** The reason that a forge refuses a merge with when the trunk moved under it. The merge is then worked out again. */
export const TRUNK_MOVED = "trunk-moving";

export interface Forge {
  /** Refuses, with the fix, when the person is signed out or may not push. */
  requireAccess(): Promise<void>;
  /** The channel's one open pull request, with this text and the trunk as its base. A new one is a draft. */
  propose(proposal: Proposal): Promise<PullRequest>;
  markReady(pr: PullRequest): Promise<void>;
  view(pr: PullRequest, branch: string): Promise<PullRequestView>;
  /** Asks for the merge. It counts only once `view` says merged. */
  merge(pr: PullRequest, clearance: Clearance): Promise<void>;
}
