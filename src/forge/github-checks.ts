/** Reads GitHub's check runs, statuses and workflow runs as one list. A value that it does not know is a failure. */

import type { HostedCheck } from "../core/ship/merge-rules.ts";

interface WorkflowRun {
  databaseId: number;
  event: string;
  workflow: { databaseId: number; name: string };
}

interface Progress {
  databaseId: number;
  status: string;
  conclusion: string | null;
}

interface CheckRun extends Progress {
  __typename: "CheckRun";
  name: string;
  detailsUrl: string | null;
  isRequired: boolean;
  checkSuite: { app: { slug: string } | null; workflowRun: WorkflowRun | null };
  steps: { totalCount: number } | null;
  annotations: { nodes: { message: string }[] } | null;
}

interface StatusContext {
  __typename: "StatusContext";
  context: string;
  state: string;
  targetUrl: string | null;
  isRequired: boolean;
}

export type CheckNode = CheckRun | StatusContext;

export interface CheckSuite extends Progress {
  workflowRun: WorkflowRun | null;
  checkRuns: { totalCount: number } | null;
}

const WORKFLOW_RUN = "workflowRun { databaseId event workflow { databaseId name } }";

export const CHECK_FIELDS = `__typename
  ... on StatusContext { context state targetUrl isRequired(pullRequestNumber: $number) }
  ... on CheckRun {
    databaseId name status conclusion detailsUrl isRequired(pullRequestNumber: $number)
    checkSuite { app { slug } ${WORKFLOW_RUN} }
    steps(first: 1) { totalCount } annotations(first: 5) { nodes { message } }
  }`;

export const SUITE_FIELDS = `databaseId status conclusion ${WORKFLOW_RUN} checkRuns(first: 1) { totalCount }`;

type State = HostedCheck["state"];

const CONCLUSIONS: Record<string, State> = {
  SUCCESS: "passed",
  NEUTRAL: "skipped",
  SKIPPED: "skipped",
  STARTUP_FAILURE: "not-started",
};
const STATUS_STATES: Record<string, State> = { SUCCESS: "passed", PENDING: "pending", EXPECTED: "not-started" };

const stateOf = ({ status, conclusion }: Progress): State =>
  status === "COMPLETED" ? (CONCLUSIONS[conclusion ?? ""] ?? "failed") : "pending";

/** A job that billing turned away looks like a failure. One that ran could print the same words, but has steps. */
const wasTurnedAway = ({ conclusion, checkSuite, steps, annotations }: CheckRun): boolean =>
  conclusion === "FAILURE" &&
  checkSuite.app?.slug === "github-actions" &&
  steps?.totalCount === 0 &&
  (annotations?.nodes ?? []).some(({ message }) => message.includes("The job was not started"));

/** Runs that were run again stay in GitHub's lists, in no fixed order. */
function newest<Run extends Progress>(runs: Run[], identity: (run: Run) => unknown[]): Run[] {
  const oldestFirst = runs.toSorted((one, other) => one.databaseId - other.databaseId);
  return [...new Map(oldestFirst.map((run) => [JSON.stringify(identity(run)), run])).values()];
}

const workflowKey = (run: WorkflowRun | null): unknown[] => [run?.workflow.databaseId, run?.event];

/** What a workflow's jobs cannot show: that more are to come, or that it never got as far as a job. */
function workflowChecks(suites: CheckSuite[]): HostedCheck[] {
  return newest(suites, ({ workflowRun }) => workflowKey(workflowRun)).flatMap((suite) => {
    // Every installed app gets a suite, which stays queued for ever if the app has nothing to say.
    if (!suite.workflowRun || (suite.status === "COMPLETED" && suite.checkRuns?.totalCount)) return [];
    const state = suite.conclusion === "ACTION_REQUIRED" ? "not-started" : stateOf(suite);
    return [{ name: suite.workflowRun.workflow.name, state, required: false }];
  });
}

export function hostedChecks(nodes: CheckNode[], suites: CheckSuite[], requiredNames: string[]): HostedCheck[] {
  const runs = newest(
    nodes.filter((node) => node.__typename === "CheckRun"),
    ({ name, checkSuite }) => [checkSuite.app?.slug, ...workflowKey(checkSuite.workflowRun), name],
  ).map((run): HostedCheck => ({
    name: run.name,
    state: wasTurnedAway(run) ? "not-started" : stateOf(run),
    required: run.isRequired,
    url: run.detailsUrl,
    ...(run.checkSuite.workflowRun && { job: { id: run.databaseId, run: run.checkSuite.workflowRun.databaseId } }),
  }));
  const statuses = nodes
    .filter((node) => node.__typename === "StatusContext")
    .map(({ context, state, targetUrl, isRequired }): HostedCheck => ({
      name: context,
      state: STATUS_STATES[state] ?? "failed",
      required: isRequired,
      url: targetUrl,
    }));
  const reported = new Set([...runs, ...statuses].map(({ name }) => name));
  const silent = [...new Set(requiredNames)]
    .filter((name) => !reported.has(name))
    .map((name): HostedCheck => ({ name, state: "not-started", required: true }));
  return [...runs, ...statuses, ...workflowChecks(suites), ...silent];
}
