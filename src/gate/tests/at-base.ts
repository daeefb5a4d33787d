/** Runs test files on the code that the change started from, in a throw-away checkout. */

import { cpSync, existsSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { Checkouts } from "../../checkout/checkouts.ts";
import { checkoutPath } from "../../checkout/repository.ts";
import type { Check } from "../../core/checks/checks.ts";
import { isDoc } from "../../core/checks/reach/paths.ts";
import { Refused } from "../../core/refusal.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { onlyReads, runnerCall } from "../../core/checks/steps/tools.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { changesSettings, type Ground } from "../ground.ts";
import { runStep } from "../project.ts";
import { SuiteRun } from "./suite-run.ts";

export interface BaseOrder {
  step: Step;
  /** The steps of the test command that come before it. */
  before: readonly Step[];
  build: Check | undefined;
  /** The files may read more than they import, such as what set-up or a build makes. */
  needsOutput: boolean;
  /** Files to take from the change. */
  bring?: readonly string[];
}

/** Null when the base cannot be made ready. */
export async function atBase<Result>(
  ground: Ground,
  { step, before, build, needsOutput, bring = [] }: BaseOrder,
  use: (run: SuiteRun) => Promise<Result>,
): Promise<Result | null> {
  const { gate, project, changed, base } = ground;
  const { config } = gate.trunkDeclares;
  const members = project.members.filter(({ dir }) => dir !== step.dir);
  // The checkout's own packages will do, unless their links lead to a workspace package that changed.
  const borrows =
    !changesSettings(ground) &&
    !(needsOutput && config.setup) &&
    [...changed.keys()].every((path) => isDoc(path) || !members.some(({ dir }) => path.startsWith(`${dir}/`)));
  const checkouts = new Checkouts({ ...gate, config: borrows ? { ...config, setup: [], teardown: [] } : config });
  const dir = checkoutPath(gate.repository, `${basename(gate.dir)}.base-${fingerprint(gate.dir).slice(0, 6)}`);
  try {
    return await checkouts.throwAway(dir, base, async () => {
      for (const folder of borrows ? new Set([".", ...project.packages.keys()]) : []) {
        const [theirs, ours] = [join(gate.dir, folder, "node_modules"), join(dir, folder, "node_modules")];
        if (existsSync(theirs) && existsSync(join(dir, folder)) && !existsSync(ours)) symlinkSync(theirs, ours);
      }
      if (needsOutput) {
        if (build?.command && (await gate.runCheck(build, dir)).verdict !== "pass") return null;
        for (const earlier of before.filter((one) => !runnerCall(one) && !onlyReads(one)))
          if (!(await runStep(ground, earlier, { root: dir })).passed) return null;
      }
      for (const path of bring) cpSync(join(gate.dir, path), join(dir, path));
      const run = SuiteRun.of(ground, step, dir);
      return run && (await use(run));
    });
  } catch (error) {
    if (error instanceof Refused) return null;
    throw error;
  }
}
