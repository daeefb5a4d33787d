/** Gitea's account of one pull request. A call that fails is an error here, and never an empty list of checks. */

import type { PullRequestView } from "../core/ship/merge-rules.ts";
import { trunkRef, trunkRemote, type Trunk } from "../core/trunk.ts";
import { mergeTrees } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import type { Pull } from "./branch-pulls.ts";
import { fetchBranch } from "./fetch.ts";
import type { Gitea } from "./gitea-api.ts";
import { giteaChecks, isFromActions, statusesOf } from "./gitea-checks.ts";
import type { Review } from "./gitea-talk.ts";
import { nullOn } from "./rest.ts";
import { expectsWorkflows } from "./workflows.ts";

export interface GiteaPull extends Pull {
  title: string;
  /** False for a conflict, and also for a draft or while the server is working it out. */
  mergeable: boolean;
  merge_commit_sha: string | null;
  updated_at: string;
  review_comments?: number;
  /** `label` is the branch's name, which `ref` loses when the branch is deleted. */
  head: { label: string; sha: string; repo_id: number };
  base: { ref: string; sha: string };
}

interface Branch {
  required_approvals: number;
  enable_status_check: boolean;
  status_check_contexts: string[] | null;
  user_can_merge: boolean;
}

export interface Viewing {
  api: Gitea;
  git: Git;
  trunk: Trunk & { remote: string };
  server: string;
  path: string;
  hasActions: boolean;
  limit: number;
}

/** A server reads the first of these that has workflows. */
const WORKFLOW_FOLDERS = [".forgejo/workflows/", ".gitea/workflows/", ".github/workflows/"];

/** The server does not say why it cannot merge, so git is asked whether a conflict is the cause. */
async function conflictsOf({ git, trunk, limit }: Viewing, pull: GiteaPull): Promise<PullRequestView["conflicts"]> {
  if (pull.mergeable) return "none";
  if (pull.state !== "open" || !(await git.findCommit(pull.head.sha))) return "unknown";
  const base =
    (await git.findCommit(pull.base.sha)) ?? (await fetchBranch(git, trunkRemote(trunk), pull.base.ref, limit));
  return base && (await mergeTrees(git, base, pull.head.sha)).conflicts.length > 0 ? "some" : "unknown";
}

/** Only an administrator may read the branch's other rules. The server names those when it refuses the merge. */
async function obstacle({ api, path }: Viewing, { number, base }: GiteaPull, rules: Branch): Promise<string | null> {
  if (!rules.user_can_merge) return `your account may not merge into ${base.ref}, so a maintainer must`;
  if (rules.required_approvals === 0) return null;
  const reviews = await api.list<Review>(`${path}/pulls/${number}/reviews`);
  const approvals = reviews.filter(({ state, official, dismissed }) => state === "APPROVED" && official && !dismissed);
  return approvals.length < rules.required_approvals ? "it needs an approving review" : null;
}

export async function viewOnGitea(viewing: Viewing, number: number, branch: string): Promise<PullRequestView> {
  const { api, git, trunk, server, path, hasActions } = viewing;
  const pull = await api.rest<GiteaPull>("GET", `${path}/pulls/${number}`);
  const [head, base, isOpen] = [pull.head.sha, pull.base.ref, pull.state === "open"];
  const [statuses, rules, conflicts, expectsChecks] = await Promise.all([
    isOpen ? statusesOf(api, path, head) : [],
    isOpen ? api.rest<Branch>("GET", `${path}/branches/${encodeURIComponent(base)}`).catch(nullOn(404)) : null,
    conflictsOf(viewing, pull),
    isOpen && hasActions && expectsWorkflows(git, WORKFLOW_FOLDERS, { head, trunk: trunkRef(trunk), branch, base }),
  ]);
  const checks = giteaChecks(statuses, (rules?.enable_status_check && rules.status_check_contexts) || [], server);
  // Another service's quick green does not stand in for workflows that have yet to show up.
  if (expectsChecks && statuses.length > 0 && !statuses.some(isFromActions))
    checks.push({ name: "Actions", state: "not-started", required: false });
  return {
    number,
    url: pull.html_url,
    draft: pull.draft,
    state: pull.merged_at ? "merged" : pull.state,
    head,
    base,
    mergeCommit: pull.merge_commit_sha,
    conflicts,
    blockedBy: rules && (await obstacle(viewing, pull, rules)),
    behind: false,
    queue: "none",
    checks,
    expectsChecks,
  };
}
