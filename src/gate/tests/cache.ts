/** Where a runner keeps what it compiled. jest checks each entry against its source, but not against the tools that made it. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { isToolSetting } from "../../core/checks/reach/paths.ts";
import { namesIn } from "../../system/files.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import type { Ground } from "../ground.ts";
import { readJsonc } from "../project.ts";
import { outputsIn } from "../proof.ts";

export const cachesOf = (dir: string): string => join(dir, "node_modules", ".cache", "wayari");

/** A release changes the package's own version in these, and no tool with it. */
function withoutOwnVersion(file: string): string {
  const { packages, ...rest } = readJsonc(file) as { packages?: Record<string, object> };
  return fingerprint(
    JSON.stringify([
      { ...rest, version: 0 },
      { ...packages, "": { ...packages?.[""], version: 0 } },
    ]),
  );
}

const keys = new WeakMap<Ground, string>();

/** The settings, and the code of any tool that lives in the repository, such as a Babel preset. */
function toolsKey({ files: { root, blobs }, proof, base }: Ground): string {
  const suites = Object.values(proof?.suites ?? {});
  // Only a record shows which files those are. With none, any may have changed along with the base.
  const isKnown = suites.length > 0 && suites.every(({ record, suite }) => record || suite.shared);
  const loaded = new Set(suites.flatMap(({ record }) => record?.shared ?? []));
  const state = ([path, blob]: [string, string]): string =>
    `${path} ${/^package(?:-lock)?\.json$/.test(path) ? withoutOwnVersion(join(root, path)) : blob}`;
  const held = [...blobs].filter(([path]) => isToolSetting(path) || loaded.has(path)).map(state);
  const built = suites.flatMap(({ states }) =>
    outputsIn(states, blobs).flatMap((path) => (loaded.has(path) ? `${path} ${states[path]}` : [])),
  );
  return fingerprint(isKnown ? "" : base, held.join(), built.toSorted().join());
}

/** For the gated checkout, or for the throw-away one of its base, which has the same path every time. */
export function keptCache(ground: Ground, isBase: boolean): string {
  const folder = cachesOf(ground.gate.dir);
  const key = keys.get(ground) ?? toolsKey(ground);
  keys.set(ground, key);
  const [kind, name] = isBase ? ["base-", fingerprint(ground.base, key)] : ["own-", key];
  for (const old of namesIn(folder).filter((one) => one.startsWith(kind) && one !== kind + name))
    rmSync(join(folder, old), { recursive: true, force: true });
  return join(folder, kind + name);
}
