/** Finds out what a failed test file means: the change broke it, it was broken before, or it fails by chance. */

import { listed } from "../../core/text.ts";
import type { Ground } from "../ground.ts";
import { atBase, type BaseOrder } from "./at-base.ts";
import type { SuitePlan } from "./plan.ts";
import type { FilesRun, SuiteRun } from "./suite-run.ts";

/** How often a file that failed once is run at the base, to see it fail there. */
const TRIES_AT_BASE = 5;

export interface Judgement {
  passed: boolean;
  /** The files that failed every time. */
  failed: string[];
  flaky: string[];
  alreadyRed: boolean;
  /** One sentence. */
  finding: string;
}

export async function judgeRed(
  ground: Ground,
  run: SuiteRun,
  { suite }: SuitePlan,
  first: FilesRun,
  order: BaseOrder,
): Promise<Judgement> {
  const red = (finding: string, more: Partial<Judgement> = {}): Judgement => ({
    passed: false,
    failed: first.failed ?? [],
    flaky: [],
    alreadyRed: false,
    finding,
    ...more,
  });
  if (!first.failed) return red("");
  const selected = first.results.map(({ file }) => file);
  // Where files share a process, one alone is another test.
  const suspects = suite.shared ? selected : first.failed;
  const again = await run.run(suspects);
  if (!again.failed) return red("");
  const failed = again.failed;
  const recovered = first.failed.filter((file) => !failed.includes(file));
  const isNew = (file: string): boolean => ground.changed.get(file)?.status === "added";
  const wanted = failed.length > 0 ? failed : recovered;

  const failAtBase = async (base: SuiteRun): Promise<boolean> => {
    let unseen = wanted;
    for (let tries = failed.length > 0 ? 1 : TRIES_AT_BASE; tries > 0 && unseen.length > 0; tries -= 1) {
      const seen = (await base.run(suite.shared ? suspects.filter((file) => !isNew(file)) : unseen)).failed ?? [];
      unseen = unseen.filter((file) => !seen.includes(file));
    }
    return unseen.length === 0;
  };
  const isBase = ground.changed.size === 0;
  const failsThere = async (): Promise<boolean> =>
    (await atBase(ground, order, failAtBase)) === true &&
    // The runner's config may need what set-up or the build makes, though no test does.
    (order.needsOutput || (await atBase(ground, { ...order, needsOutput: true }, failAtBase)) !== false);
  const alsoAtBase = isBase || (!wanted.some(isNew) && (await failsThere()));

  if (failed.length > 0) {
    const finding = alsoAtBase
      ? `Already red: ${listed(failed, 5)} failed twice here, and at the base too.`
      : `${listed(failed, 5)} failed twice.`;
    return red(ground.gate.trunk ? `${listed(failed, 5)} failed twice.` : finding, {
      failed,
      alreadyRed: alsoAtBase && !ground.gate.trunk,
    });
  }
  const flaky = `Flaky: ${listed(recovered, 5)} failed, then passed`;
  if (!alsoAtBase)
    return red(`${flaky}, and never failed at the base, so the change may be the cause.`, { failed, flaky: recovered });
  if (!(await run.run(selected)).passed)
    return red(`${flaky}, and the selection was red again as a whole.`, { failed, flaky: recovered });
  return {
    ...red(`${flaky}. It also fails by chance at the base, and the whole selection then ran green.`),
    passed: true,
    failed,
    flaky: recovered,
  };
}
