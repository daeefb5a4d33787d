/** Turns a forge's failed checks into what a builder is told of them. */

import { stripVTControlCharacters } from "node:util";
import { excerpt } from "../core/excerpt.ts";
import type { RedCheck } from "../core/ship/follow-ups.ts";
import type { HostedCheck } from "../core/ship/merge-rules.ts";

const LOG_ROOM = 12_000;
/** A wide matrix mostly fails in one way, and each log is a download. */
const MOST_LOGS = 4;

export interface Diagnosis extends Pick<RedCheck, "step" | "alsoOnTrunk"> {
  /** Null for a check of another service than the forge's own CI. */
  fetchLog: (() => Promise<string | null>) | null;
}

export interface Job {
  steps?: { name: string; conclusion?: string | null }[] | null;
}

export const failedStep = (job: Job | null | undefined): string | null =>
  job?.steps?.find(({ conclusion }) => conclusion === "failure")?.name ?? null;

function failuresIn(log: string): string {
  const lines = stripVTControlCharacters(log)
    .replace(/\r\n/g, "\n")
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
    .replace(/^##\[error\]/gm, "error: ");
  return excerpt(lines, LOG_ROOM);
}

export async function explainEach(
  failed: readonly HostedCheck[],
  diagnose: (check: HostedCheck) => Promise<Diagnosis>,
): Promise<RedCheck[]> {
  const explained: RedCheck[] = [];
  let logs = 0;
  for (const check of failed) {
    const { name, url } = check;
    const { step, alsoOnTrunk, fetchLog } = await diagnose(check);
    const text = fetchLog && !alsoOnTrunk && ++logs <= MOST_LOGS ? await fetchLog() : null;
    const log = text ? failuresIn(text) : `Its log is not here.${url ? ` It is at ${url}` : ""}`;
    explained.push({ name, step, alsoOnTrunk, log });
  }
  return explained;
}
