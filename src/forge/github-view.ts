/** GitHub's account of one pull request. A query that fails is an error here, and never an empty list of checks. */

import type { PullRequestView } from "../core/ship/merge-rules.ts";
import { trunkRef, type Trunk } from "../core/trunk.ts";
import type { Git } from "../system/git.ts";
import { CHECK_FIELDS, hostedChecks, SUITE_FIELDS, type CheckNode, type CheckSuite } from "./github-checks.ts";
import type { Gh } from "./github-cli.ts";
import { nullOn } from "./rest.ts";
import { expectsWorkflows } from "./workflows.ts";

interface Page<Node> {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: Node[];
}

interface Commit {
  oid: string;
  statusCheckRollup: { contexts: Page<CheckNode> } | null;
  checkSuites: Page<CheckSuite> | null;
}

interface Pull {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  isDraft: boolean;
  headRefOid: string;
  baseRefName: string;
  mergeable: string;
  mergeStateStatus: string;
  reviewDecision: string | null;
  isMergeQueueEnabled: boolean;
  isInMergeQueue: boolean;
  mergeCommit: { oid: string } | null;
  baseRef: { refUpdateRule: { requiredStatusCheckContexts: string[] | null } | null } | null;
  commits: { nodes: { commit: Commit }[] };
}

interface Reading {
  nameWithOwner: string;
  viewerPermission: string | null;
  pull: Pull;
  nodes: CheckNode[];
  suites: CheckSuite[];
  /** False just after a push, while GitHub still lists the checks of the commit before. */
  isCurrent: boolean;
}

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

const QUERY = `query WayariPullRequest($owner: String!, $name: String!, $number: Int!, $checks: String, $suites: String) {
  repository(owner: $owner, name: $name) { nameWithOwner viewerPermission pullRequest(number: $number) {
    url state isDraft headRefOid baseRefName mergeable mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue
    mergeCommit { oid } baseRef { refUpdateRule { requiredStatusCheckContexts } }
    commits(last: 1) { nodes { commit { oid
      statusCheckRollup { contexts(first: 100, after: $checks) { ${PAGE_INFO} nodes { ${CHECK_FIELDS} } } }
      checkSuites(first: 100, after: $suites) { ${PAGE_INFO} nodes { ${SUITE_FIELDS} } }
    } } }
  } }
  rateLimit { cost }
}`;

const MOST_PAGES = 50;

async function read(gh: Gh, number: number): Promise<Reading> {
  const [nodes, suites, heads]: [CheckNode[], CheckSuite[], Set<string | undefined>] = [[], [], new Set()];
  let cursors: { checks?: string; suites?: string } = {};
  for (let page = 0; page < MOST_PAGES; page += 1) {
    const answer = await gh.query<Pick<Reading, "nameWithOwner" | "viewerPermission"> & { pullRequest: Pull }>(QUERY, {
      number,
      ...cursors,
    });
    const { pullRequest: pull, ...repository } = answer;
    const commit = pull.commits.nodes[0]?.commit;
    const [checkPage, suitePage] = [commit?.statusCheckRollup?.contexts, commit?.checkSuites];
    heads.add(pull.headRefOid).add(commit?.oid);
    nodes.push(...(checkPage?.nodes ?? []));
    suites.push(...(suitePage?.nodes ?? []));
    if (!checkPage?.pageInfo.hasNextPage && !suitePage?.pageInfo.hasNextPage)
      return { ...repository, pull, nodes, suites, isCurrent: heads.size === 1 };
    cursors = {
      checks: checkPage?.pageInfo.endCursor ?? cursors.checks,
      suites: suitePage?.pageInfo.endCursor ?? cursors.suites,
    };
  }
  throw new Error(`Pull request ${number} has more than the ${MOST_PAGES * 100} checks that Wayari reads.`);
}

interface Rule {
  parameters?: { required_status_checks?: { context: string }[] };
}

async function requiredNames(gh: Gh, { nameWithOwner, pull }: Reading): Promise<string[]> {
  const protectedNames = pull.baseRef?.refUpdateRule?.requiredStatusCheckContexts ?? [];
  // A ruleset's missing check always blocks, so only then is it worth a call to learn the name.
  if (pull.mergeStateStatus !== "BLOCKED") return protectedNames;
  const path = `repos/${nameWithOwner}/rules/branches/${encodeURIComponent(pull.baseRefName)}?per_page=100`;
  // A plan or a server may have no rulesets.
  const rules = (await gh.rest<Rule[]>("GET", path).catch(nullOn(403, 404))) ?? [];
  const ruled = rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? []);
  return [...protectedNames, ...ruled.map(({ context }) => context)];
}

/** Null, an app's token, may. */
export const mayPush = (permission: string | null): boolean => permission !== "READ" && permission !== "TRIAGE";

function obstacle({
  pull: { mergeStateStatus, reviewDecision, baseRefName },
  viewerPermission,
}: Reading): string | null {
  if (!mayPush(viewerPermission)) return `your account may not merge into ${baseRefName}, so a maintainer must`;
  if (mergeStateStatus !== "BLOCKED" && mergeStateStatus !== "BEHIND") return null;
  if (reviewDecision === "REVIEW_REQUIRED") return "it needs an approving review";
  if (reviewDecision === "CHANGES_REQUESTED") return "a reviewer asked for changes";
  return mergeStateStatus === "BLOCKED" ? `a rule on ${baseRefName} is not met` : null;
}

function conflictsOf({ pull: { mergeable, mergeStateStatus }, isCurrent }: Reading): PullRequestView["conflicts"] {
  if (mergeable === "CONFLICTING" || mergeStateStatus === "DIRTY") return "some";
  return isCurrent && mergeable === "MERGEABLE" && mergeStateStatus !== "UNKNOWN" ? "none" : "unknown";
}

const STATES = { OPEN: "open", CLOSED: "closed", MERGED: "merged" } as const;

export async function viewPullRequest(
  gh: Gh,
  git: Git,
  trunk: Trunk,
  { number, branch }: { number: number; branch: string },
): Promise<PullRequestView> {
  const reading = await read(gh, number);
  const { pull, nodes, suites } = reading;
  const { headRefOid: head, baseRefName: base } = pull;
  const isOpen = pull.state === "OPEN";
  const checks = hostedChecks(nodes, suites, isOpen ? await requiredNames(gh, reading) : []);
  const expectsChecks =
    isOpen && (await expectsWorkflows(git, [".github/workflows/"], { head, trunk: trunkRef(trunk), branch, base }));
  // Another service's quick green does not stand in for workflows that have yet to show up.
  if (expectsChecks && checks.length > 0 && !suites.some(({ workflowRun }) => workflowRun))
    checks.push({ name: "GitHub Actions", state: "not-started", required: false });
  return {
    number,
    url: pull.url,
    draft: pull.isDraft,
    state: STATES[pull.state],
    head,
    base,
    mergeCommit: pull.mergeCommit?.oid ?? null,
    conflicts: conflictsOf(reading),
    blockedBy: obstacle(reading),
    behind: pull.mergeStateStatus === "BEHIND",
    queue: pull.isInMergeQueue ? "entered" : pull.isMergeQueueEnabled ? "required" : "none",
    checks,
    expectsChecks,
  };
}
