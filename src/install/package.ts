/** The copy of Wayari that is running: where it is, its version, and what its distributor named. */

import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Distribution } from "../core/install/distribution.ts";
import { readJson } from "../system/files.ts";

export const VERSION: string = manifest.version;

/** `self` is the runtime, then bin/wayari.js. */
export const packagePath = (self: readonly string[], ...parts: string[]): string =>
  join(self[1] ?? "", "../..", ...parts);

/** The build checked this file, and nothing in the environment or the data directory can stand in for it. */
export const distributionOf = (self: readonly string[]): Distribution =>
  readJson<Distribution>(packagePath(self, "distribution.json")) ?? {};
