/** Why a hosted check is red, and whether the trunk is red the same way. */

import { stripVTControlCharacters } from "node:util";
import { excerpt } from "../core/excerpt.ts";
import type { RedCheck } from "../core/ship/follow-ups.ts";
import type { HostedCheck } from "../core/ship/merge-rules.ts";
import { unique } from "../core/text.ts";
import type { HostedCi } from "./forge.ts";
import { hasStatus, type Gh } from "./github-cli.ts";

const LOG_ROOM = 12_000;
/** A wide matrix mostly fails in one way, and each log is a download. */
const MOST_LOGS = 4;

interface Run {
  id: number;
  name: string;
  conclusion: string | null;
  app: { slug: string } | null;
}

/** Logs expire, and a job that timed out may have none. */
const unlessGone = (error: unknown): null => {
  if (hasStatus(error, 404, 410)) return null;
  throw error;
};

export function gitHubCi(gh: Gh, repositoryPath: () => Promise<string>, trunkBranch: string): HostedCi {
  async function failedStep(job: number): Promise<string | null> {
    const answer = await gh
      .rest<{ steps?: { name: string; conclusion: string | null }[] }>(
        "GET",
        `${await repositoryPath()}/actions/jobs/${job}`,
      )
      .catch(unlessGone);
    return answer?.steps?.find(({ conclusion }) => conclusion === "failure")?.name ?? null;
  }

  async function logOf(job: number): Promise<string | null> {
    const log = await gh.text(`${await repositoryPath()}/actions/jobs/${job}/logs`).catch(unlessGone);
    if (!log) return null;
    const lines = stripVTControlCharacters(log)
      .replace(/\r\n/g, "\n")
      .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
      .replace(/^##\[error\]/gm, "error: ");
    return excerpt(lines, LOG_ROOM);
  }

  return {
    async explain(failed) {
      const trunk = `${await repositoryPath()}/commits/${encodeURIComponent(trunkBranch)}`;
      const runs = await gh.list<Run>(`${trunk}/check-runs`, ".check_runs[]");
      const statuses = await gh.list<{ context: string; state: string }>(`${trunk}/status`, ".statuses[]");
      const isRedOnTrunk = async ({ name, job }: HostedCheck, step: string | null): Promise<boolean> => {
        const run = runs.find((other) => other.name === name && /^(?:failure|timed_out)$/.test(other.conclusion ?? ""));
        if (run) return !job || run.app?.slug !== "github-actions" || (await failedStep(run.id)) === step;
        return statuses.some(({ context, state }) => context === name && (state === "failure" || state === "error"));
      };
      const explained: RedCheck[] = [];
      let logs = 0;
      for (const check of failed) {
        const { name, job, url } = check;
        const step = job ? await failedStep(job.id) : null;
        const alsoOnTrunk = await isRedOnTrunk(check, step);
        const log = job && !alsoOnTrunk && ++logs <= MOST_LOGS ? await logOf(job.id) : null;
        explained.push({ name, step, alsoOnTrunk, log: log ?? `Its log is not here.${url ? ` It is at ${url}` : ""}` });
      }
      return explained;
    },

    async rerun(jobs) {
      for (const run of unique(jobs.map((job) => job.run)))
        await gh.rest("POST", `${await repositoryPath()}/actions/runs/${run}/rerun-failed-jobs`, {});
    },
  };
}
