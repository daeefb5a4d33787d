/** Gitea's commit statuses, which its own Actions write too, and why one is red. A state that it does not know is a failure. */

import type { HostedCheck } from "../core/ship/merge-rules.ts";
import type { HostedCi } from "./forge.ts";
import type { Gitea } from "./gitea-api.ts";
import { explainEach, failedStep, type Job } from "./red-checks.ts";
import { nullOn } from "./rest.ts";

export interface Status {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

const STATES: Record<string, HostedCheck["state"]> = { success: "passed", skipped: "skipped", pending: "pending" };
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;
/** With no runner, which is how a server starts out, a job says so for ever. */
const UNCLAIMED = /^(?:Waiting to run|Blocked by required conditions)$/;

/** The newest of each name. The answer's own `state` covers one page only, so it is never used. */
export const statusesOf = (api: Gitea, path: string, commit: string): Promise<Status[]> =>
  api.list<Status>(`${path}/commits/${encodeURIComponent(commit)}/status`, "statuses");

export const isFromActions = ({ target_url: url }: Status): boolean => JOB_PAGE.test(url);

/** A required name is a glob in which `*` matches any text, slashes too. */
function requiredPattern(glob: string): RegExp {
  const literal = (text: string): string => text.replace(/[^\w\s]/g, "\\$&");
  const source = glob.replace(
    /\\(.)|\{([^{}]*)\}|\[(!?)(\w-\w|\w+)\]|[^\w\s]/g,
    (token, escaped, choices, not, set) => {
      if (choices !== undefined)
        return `(?:${choices
          .split(",")
          .map((one: string) => requiredPattern(one).source.slice(1, -1))
          .join("|")})`;
      if (set) return `[${not && "^"}${set}]`;
      return { "*": ".*", "?": "." }[token] ?? literal(escaped ?? token);
    },
  );
  return new RegExp(`^${source}$`);
}

/** `server` completes the links that Actions gives as bare paths. */
export function giteaChecks(statuses: readonly Status[], required: readonly string[], server: string): HostedCheck[] {
  const patterns = required.map((glob) => ({ glob, pattern: requiredPattern(glob) }));
  const reported = statuses.map((status): HostedCheck => {
    const { context: name, target_url: link } = status;
    const isUnclaimed = status.status === "pending" && isFromActions(status) && UNCLAIMED.test(status.description);
    return {
      name,
      state: isUnclaimed ? "not-started" : (STATES[status.status] ?? "failed"),
      required: patterns.some(({ pattern }) => pattern.test(name)),
      url: link && URL.canParse(link, server) ? new URL(link, server).href : null,
    };
  });
  const silent = patterns.filter(({ pattern }) => !statuses.some(({ context }) => pattern.test(context)));
  return [
    ...reported,
    ...silent.map(({ glob }): HostedCheck => ({ name: glob, state: "not-started", required: true })),
  ];
}

interface ActionsJob extends Job {
  id: number;
  html_url: string;
}

/** Actions ends a check's name with its event, which differs between a pull request and the trunk. */
const withoutEvent = (name: string): string => name.replace(/ \((?:push|pull_request\w*)\)$/, "");

export function giteaCi(
  api: Gitea,
  repositoryPath: () => Promise<string>,
  trunkBranch: string,
  server: string,
): HostedCi {
  /** A status links to a job's page and does not give its id. Only a repository's owner may list its runs, where the server can. */
  async function jobAt(path: string, commit: string, link: string | null | undefined): Promise<ActionsJob | undefined> {
    const page = JOB_PAGE.exec(link ?? "")?.[0];
    if (!page) return undefined;
    type Run = { id: number; html_url: string };
    const runs = await api
      .list<Run>(`${path}/actions/runs?head_sha=${commit}`, "workflow_runs")
      .catch(nullOn(403, 404));
    const run = runs?.find(({ html_url: url }) => url.endsWith(page.replace(/\/jobs\/\d+$/, "")));
    const jobs = run && (await api.list<ActionsJob>(`${path}/actions/runs/${run.id}/jobs`, "jobs").catch(nullOn(404)));
    return jobs?.find(({ html_url: url }) => url.endsWith(page));
  }

  return {
    async explain(failed, head) {
      const path = await repositoryPath();
      const branch = `${path}/branches/${encodeURIComponent(trunkBranch)}`;
      const { id: trunk } = (await api.rest<{ commit: { id: string } }>("GET", branch)).commit;
      const onTrunk = giteaChecks(await statusesOf(api, path, trunk), [], server);
      return explainEach(failed, async ({ name, url }) => {
        const job = await jobAt(path, head, url);
        const step = failedStep(job);
        const twin = onTrunk.find(
          (check) => check.state === "failed" && withoutEvent(check.name) === withoutEvent(name),
        );
        return {
          step,
          alsoOnTrunk: twin !== undefined && (!job || failedStep(await jobAt(path, trunk, twin.url)) === step),
          fetchLog: job ? () => api.text(`${path}/actions/jobs/${job.id}/logs`).catch(nullOn(404)) : null,
        };
      });
    },
    rerun: null,
  };
}
