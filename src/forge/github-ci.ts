/** Why a hosted check is red, and whether the trunk is red the same way. */

import type { HostedCheck } from "../core/ship/merge-rules.ts";
import { unique } from "../core/text.ts";
import type { HostedCi } from "./forge.ts";
import type { Gh } from "./github-cli.ts";
import { explainEach, failedStep, type Job } from "./red-checks.ts";
import { nullOn } from "./rest.ts";

interface Run {
  id: number;
  name: string;
  conclusion: string | null;
  app: { slug: string } | null;
}

/** Logs expire, a job that timed out may have none, and a fork's parent may not show them. */
const unlessGone = nullOn(403, 404, 410);

/** Each failed step costs a call to learn, and a matrix may have hundreds. The rest are compared by name alone. */
const MOST_STEPS = 10;

export function gitHubCi(gh: Gh, repositoryPath: () => Promise<string>, trunkBranch: string): HostedCi {
  const jobPath = async (job: number): Promise<string> => `${await repositoryPath()}/actions/jobs/${job}`;
  const stepOf = async (job: number): Promise<string | null> =>
    failedStep(await gh.rest<Job>("GET", await jobPath(job)).catch(unlessGone));

  return {
    async explain(failed) {
      const trunk = `${await repositoryPath()}/commits/${encodeURIComponent(trunkBranch)}`;
      const runs = await gh.list<Run>(`${trunk}/check-runs`, ".check_runs[]");
      const statuses = await gh.list<{ context: string; state: string }>(`${trunk}/status`, ".statuses[]");
      const detailed = new Set(failed.filter(({ job }) => job).slice(0, MOST_STEPS));
      const isRedOnTrunk = async (check: HostedCheck, step: string | null): Promise<boolean> => {
        const { name } = check;
        const run = runs.find((other) => other.name === name && /^(?:failure|timed_out)$/.test(other.conclusion ?? ""));
        if (run) return !detailed.has(check) || run.app?.slug !== "github-actions" || (await stepOf(run.id)) === step;
        return statuses.some(({ context, state }) => context === name && (state === "failure" || state === "error"));
      };
      return explainEach(failed, async (check) => {
        const { job } = check;
        const step = job && detailed.has(check) ? await stepOf(job.id) : null;
        const fetchLog = job ? async () => gh.text(`${await jobPath(job.id)}/logs`).catch(unlessGone) : null;
        return { step, alsoOnTrunk: await isRedOnTrunk(check, step), fetchLog };
      });
    },

    async rerun(jobs) {
      for (const run of unique(jobs.map((job) => job.run)))
        await gh.rest("POST", `${await repositoryPath()}/actions/runs/${run}/rerun-failed-jobs`, {});
    },
  };
}
