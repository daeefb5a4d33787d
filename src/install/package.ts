/** The copy of Wayari that is running: where it is, its version, and what its distributor named. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Env } from "../core/environment.ts";
import type { Build, Copy } from "../core/install/builds.ts";
import type { Distribution } from "../core/install/distribution.ts";
import type { Home } from "../store/home.ts";
import { readJson } from "../system/files.ts";

/** A copy of Wayari, with the data directory and environment that it was called in. */
export interface Installation {
  home: Home;
  env: Env;
  self: readonly string[];
}

export const VERSION: string = manifest.version;

/** `self` is the runtime, then bin/wayari.js. */
export const packagePath = (self: readonly string[], ...parts: string[]): string =>
  join(self[1] ?? "", "../..", ...parts);

/** The daemon mostly waits on other programs, so V8's optimiser and a large young heap would only take memory. */
export const DAEMON_FLAGS = ["--no-opt", "--max-semi-space-size=1", "--v8-pool-size=1"];

/** Read from disk, so that a process that outlived an upgrade speaks for the daemon that it would now start. */
export const copyOf = (self: readonly string[]): Copy => ({
  build: readJson<Build>(packagePath(self, "dist/build.json")) ?? undefined,
  entry: self[1],
  runtime: self[0],
});

/** A process whose copy or whose Node has been moved or deleted can start no gate and no shift, whatever its version. */
export const hasLostFiles = ({ entry, runtime }: Copy): boolean =>
  [entry, runtime].some((path) => path !== undefined && !existsSync(path));

/** The build checked this file, and nothing in the environment or the data directory can stand in for it. */
export const distributionOf = (self: readonly string[]): Distribution =>
  readJson<Distribution>(packagePath(self, "distribution.json")) ?? {};
