/** Finds the test files that a change to a runner's config leaves in the repository, but out of the run. */

import type { Suite } from "../../core/checks/reach/evidence.ts";
import { changesSettings, stepKey, type Ground } from "../ground.ts";
import { atBase, type BaseOrder } from "./at-base.ts";

/** What the step ran before the change, if its config has changed since. */
export async function testsBefore(ground: Ground, { config }: Suite, order: BaseOrder): Promise<string[]> {
  const { changed, proof, files } = ground;
  const editsConfig = [...changed.keys()].some((path) => config.includes(path) || path.includes(".mocharc"));
  if (!editsConfig && !changesSettings(ground)) return [];
  const proved = editsConfig && proof?.commit !== ground.base ? undefined : proof?.suites[stepKey(order.step)]?.suite;
  const before = proved ?? (editsConfig ? await atBase(ground, order, (base) => base.describe()) : null);
  return (before?.tests ?? []).filter((test) => files.blobs.has(test));
}
