/** Whether the forge's account of a pull request allows a merge. The gate's own green is checked apart from this. */

import type { Channel, MergeOrder, PullRequest } from "../channel/channel.ts";
import type { Refusal } from "../refusal.ts";
import { listed, short } from "../text.ts";

/** A job of the forge's own CI, which has a log and can be run again. */
export interface HostedJob {
  id: number;
  run: number;
}

export interface HostedCheck {
  name: string;
  /** `not-started`: the forge never ran it. `skipped` lets a merge through, but proves nothing. */
  state: "passed" | "skipped" | "failed" | "pending" | "not-started";
  required: boolean;
  url?: string | null;
  job?: HostedJob;
}

export interface PullRequestView extends PullRequest {
  state: "open" | "closed" | "merged";
  head: string;
  base: string;
  mergeCommit: string | null;
  conflicts: "none" | "some" | "unknown";
  /** A rule of the forge's that stands in the way, as a clause: "it needs an approving review". */
  blockedBy: string | null;
  /** The trunk takes only branches that are up to date with it, and this one is not. */
  behind: boolean;
  queue: "none" | "required" | "entered";
  checks: HostedCheck[];
  /** The repository has hosted CI, so an empty list of checks means that they have not started. */
  expectsChecks: boolean;
}

/** On the pull request, the one commit `as` stands for the shipped commit `head`. */
export interface Flattened {
  head: string;
  as: string;
}

export const REBASE_DIFFERS = "rebase-differs";
export const UNCONFIRMED = "merge-unconfirmed";
export const BEHIND = "behind";
export const QUEUED = "queued";
export const STILL_CHECKING = "mergeability-unknown";

/** How often one press or one grant brings a branch up to date. */
export const MOST_UPDATES = 3;

/** The refusals that a wait for CI can end. */
export const CI_UNFINISHED = new Set([STILL_CHECKING, "checks-pending", "checks-required", "checks-not-started"]);

export function headMoved(id: string, pinned: string, actual: string, next: string): Refusal {
  return {
    reason: "head-moved",
    message: `${id} is now at ${short(actual)}, and a merge is pinned to the commit that you read or named, ${short(pinned)}. Nothing merged.`,
    next: [next],
  };
}

export function forgeRefusal({ id, trunk }: Channel, order: MergeOrder, view: PullRequestView): Refusal | null {
  const no = (reason: string, cause: string, ...next: string[]): Refusal => ({
    reason,
    message: `${cause}. Nothing merged.`,
    next,
  });
  const again = `wayari merge ${id}`;
  const named = (...states: HostedCheck["state"][]): HostedCheck[] =>
    view.checks.filter(({ state }) => states.includes(state));
  const names = (checks: HostedCheck[]): string => listed(checks.map(({ name }) => name));

  if (view.state !== "open")
    return no("pr-closed", `${view.url} is closed`, `wayari ship ${id}`, `wayari archive ${id}`);
  if (view.head !== order.head) return headMoved(id, order.head, view.head, `wayari ship ${id}`);
  if (view.base !== trunk.branch)
    return no("wrong-base", `${view.url} targets ${view.base}, not ${trunk.branch}`, `wayari ship ${id}`);
  if (view.draft) return no("draft", `${view.url} is a draft`, `wayari ship ${id}`);
  if (view.conflicts === "some") return no("conflict", `The forge sees a conflict with ${trunk.branch}`, again);
  if (view.conflicts === "unknown")
    return no(STILL_CHECKING, "The forge is still working out whether it can merge", again);
  if (named("failed").length > 0) return no("checks-failed", `Hosted checks failed: ${names(named("failed"))}`, again);
  if (view.behind && !view.blockedBy) return no(BEHIND, `${id} must be up to date with ${trunk.branch}`, again);
  if (named("pending").length > 0)
    return no("checks-pending", `Hosted checks are still running: ${names(named("pending"))}`, again);

  const unstarted = named("not-started");
  const required = unstarted.filter((check) => check.required);
  if (required.length > 0) return no("checks-required", `Required checks have not run: ${names(required)}`, again);
  if (!order.onLocalGate && (unstarted.length > 0 || (view.expectsChecks && named("passed").length === 0))) {
    const cause =
      unstarted.length > 0
        ? `The forge never started ${names(unstarted)}`
        : "This repository has hosted CI, and no check has run at this commit";
    return no(
      "checks-not-started",
      `${cause}; --on-local-gate merges on Wayari's gate alone`,
      again,
      `${again} --on-local-gate`,
    );
  }
  if (view.blockedBy) return no("merge-blocked", `The forge will not merge this: ${view.blockedBy}`, again);
  // A queue merges later, when the grant may have ended.
  if (view.queue !== "none" && order.granted)
    return no("merge-queue", `${trunk.branch} has a merge queue, which a grant never enters`, again);
  return null;
}
