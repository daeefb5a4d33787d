/** Finds the test files that a change to a runner's config leaves in the repository, but out of the run. */

import { basename, join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import { readText } from "../../system/files.ts";
import { changesSettings, stepKey, type Ground } from "../ground.ts";
import { atBase, type BaseOrder } from "./at-base.ts";

/** jest and mocha also take their settings from package.json. */
async function editsManifestSettings({ gate, changed, base }: Ground): Promise<boolean> {
  const settingsIn = (text: string | null): string => {
    const { jest, mocha } = (parseJsonc(text ?? "") ?? {}) as Record<string, unknown>;
    return JSON.stringify([jest, mocha]);
  };
  for (const path of [...changed.keys()].filter((one) => basename(one) === "package.json"))
    if (settingsIn(await gate.git.fileAt(base, path)) !== settingsIn(readText(join(gate.dir, path)))) return true;
  return false;
}

/** What the step ran before the change, if its config has changed since. */
export async function testsBefore(ground: Ground, { config }: Suite, order: BaseOrder): Promise<string[]> {
  const { changed, proof, files } = ground;
  const editsConfig =
    [...changed.keys()].some((path) => config.includes(path) || path.includes(".mocharc")) ||
    (await editsManifestSettings(ground));
  if (!editsConfig && !changesSettings(ground)) return [];
  const proved = editsConfig && proof?.commit !== ground.base ? undefined : proof?.suites[stepKey(order.step)]?.suite;
  const before = proved ?? (editsConfig ? await atBase(ground, order, (base) => base.describe()) : null);
  return (before?.tests ?? []).filter((test) => files.blobs.has(test));
}
