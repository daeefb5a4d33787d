/** Where a runner keeps what it compiled. jest checks each entry against its source, but not against the tools that made it. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { isToolSetting } from "../../core/checks/reach/paths.ts";
import { namesIn } from "../../system/files.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import type { Ground } from "../ground.ts";
import { readJsonc } from "../project.ts";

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

function settingsKey(ground: Ground): string {
  const { root, blobs } = ground.files;
  const state = ([path, blob]: [string, string]): string =>
    `${path} ${/^package(?:-lock)?\.json$/.test(path) ? withoutOwnVersion(join(root, path)) : blob}`;
  const key =
    keys.get(ground) ??
    fingerprint(
      [...blobs]
        .filter(([path]) => isToolSetting(path))
        .map(state)
        .join(),
    );
  keys.set(ground, key);
  return key;
}

/** For the gated checkout, or for the throw-away one of its base, which has the same path every time. */
export function keptCache(ground: Ground, isBase: boolean): string {
  const folder = cachesOf(ground.gate.dir);
  if (!isBase) return join(folder, settingsKey(ground));
  const name = `base-${fingerprint(ground.base, settingsKey(ground))}`;
  for (const old of namesIn(folder).filter((one) => one.startsWith("base-") && one !== name))
    rmSync(join(folder, old), { recursive: true, force: true });
  return join(folder, name);
}
