/** How the gate drives one kind of test runner. To add one, implement `Runner` and list it in `runners.ts`. */

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Env } from "../../core/environment.ts";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import type { RunnerCall } from "../../core/checks/steps/tools.ts";
import { readJson } from "../../system/files.ts";

export interface RunnerPlace {
  call: RunnerCall;
  /** Absolute, as are all paths here. */
  cwd: string;
  /** This call's own folder. */
  folder: string;
  /** A cache that only this checkout uses. */
  cache: string;
  env: Env;
}

export interface Invocation {
  line: string;
  /** Modules for NODE_OPTIONS to load. */
  preloads?: string[];
}

export interface Runner {
  /** The package that must be installed, and its oldest major version that the gate drives. */
  needs?: { name: string; major: number };
  /** Whether the recorder can tell its test files apart. */
  isRecorded: boolean;
  /** Whether one call of it runs a job's batches in turn. */
  takesBatches?: true;
  /** It keeps what it compiled in the folder that it is given. */
  takesCache?: true;
  /** How many files one call may be given, where they go on a command line of limited length. */
  mostFiles?: number;
  describe(place: RunnerPlace): Invocation;
  /** What `describe` found, with `ended` the files that reported as it ran. */
  suite(place: RunnerPlace, ended: string[]): Partial<Suite> | null;
  run(place: RunnerPlace, files: readonly string[]): Invocation;
}

/** The built form of a module under `hooks/`. */
export const hook = (name: string): string => realpathSync(join(__dirname, "hooks", `${name}.js`));

/** Null when the name resolves to nothing from there. */
export function resolveFrom(cwd: string, name: string): string | null {
  try {
    return createRequire(join(cwd, "/")).resolve(name);
  } catch {
    return null;
  }
}

export function installed(cwd: string, name: string): { folder: string; version: string } | null {
  const manifest = resolveFrom(cwd, `${name}/package.json`);
  return manifest
    ? { folder: dirname(manifest), version: readJson<{ version: string }>(manifest)?.version ?? "" }
    : null;
}
