/** What the gate and its code inside a test runner tell each other, through files in one folder. */

import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Batch } from "../../core/checks/reach/batches.ts";
import type { Suite } from "../../core/checks/reach/evidence.ts";

export const JOB_VARIABLE = "WAYARI_RUNNER_JOB";
export const TRACE_VARIABLE = "WAYARI_TRACE";

/** A file of this name appears in the job's folder once the build has ended, or once no test runs at the base. */
export type Milestone = "built" | "alone";

export interface RunnerJob {
  /** The files to run, or null to describe the suite. Paths here are absolute. */
  files: string[] | null;
  /** The same files, for a runner that can take them in turns. */
  batches?: Batch[];
  /** Run every type test, and nothing else. */
  typeTests?: true;
}

/** A test file's end. It can end more than once, as when several projects share it. */
export interface FileEnded {
  file: string;
  passed: boolean;
  ms: number;
}

export interface TraceOrder {
  root: string;
  folder: string;
}

interface TakenJob extends RunnerJob {
  describe(suite: Partial<Suite>): void;
  report(ended: FileEnded): void;
  hasCome(milestone: Milestone): boolean;
}

/** Takes the job out of the environment, so that a runner which a test starts does not find it. */
export function takeJob(): TakenJob {
  const folder = process.env[JOB_VARIABLE] ?? "";
  delete process.env[JOB_VARIABLE];
  return {
    ...(JSON.parse(readFileSync(join(folder, "job.json"), "utf8")) as RunnerJob),
    hasCome: (milestone) => existsSync(join(folder, milestone)),
    describe: (suite) => writeFileSync(join(folder, "suite.json"), JSON.stringify(suite)),
    report: (ended) => appendFileSync(join(folder, "ended.jsonl"), `${JSON.stringify(ended)}\n`),
  };
}

/** Runs after every other listener of the process's exit, which may still change its code. */
export function atVeryEnd(last: () => void): void {
  process.emit = new Proxy(process.emit, {
    apply(emit, self, args: unknown[]) {
      const result: unknown = Reflect.apply(emit, self, args);
      if (args[0] === "exit") last();
      return result;
    },
  });
}
