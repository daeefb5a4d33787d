/** Takes pictures in a process of its own, as that loads the repository's copy of playwright-core. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { envelopeOfError, ok, type Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import { brief } from "../core/excerpt.ts";
import { refuse } from "../core/refusal.ts";
import type { Apps, Screen } from "../core/screens.ts";
import { shellLine } from "../core/text.ts";
import { readJson } from "../system/files.ts";
import { runShell, type ShellOptions } from "../system/shell.ts";
import { writeJson } from "../system/write.ts";
import { LOOK_JOB_ARGUMENT } from "./job-argument.ts";
import type { Captured } from "./tab.ts";

interface LookJob {
  apps: Apps;
  screens: readonly Screen[];
  /** Where the pictures go. */
  folder: string;
}

const resultFile = (folder: string): string => join(folder, "result.json");

/** `command` starts Wayari, inside whatever walls it is to have. */
export async function lookInJob(command: readonly string[], job: LookJob, options: ShellOptions): Promise<Captured[]> {
  const order = JSON.stringify({ ...job, limit: options.limit });
  const { output } = await runShell(shellLine([...command, LOOK_JOB_ARGUMENT, order]), options);
  const result = readJson<Envelope<{ screens: Captured[] }>>(resultFile(job.folder));
  rmSync(resultFile(job.folder), { force: true });
  if (!result) refuse("screen-failed", `The screens could not be captured: ${brief(output)}`, "wayari look");
  if (result.status !== "ok") refuse(result.reason, result.message, ...result.next);
  return result.data.screens;
}

/** The job's own side. It stands in the checkout. */
export async function runLookJob(order: string, env: Env): Promise<void> {
  const { apps, screens, folder, limit } = JSON.parse(order) as LookJob & { limit: number };
  const { captureScreens } = await import("./capture.ts");
  const surroundings = { root: process.cwd(), env, limit, signal: new AbortController().signal };
  const result = await captureScreens(apps, screens, folder, surroundings).then(
    (taken) => ok("looked", "", { screens: taken }),
    envelopeOfError,
  );
  writeJson(resultFile(folder), result);
}
