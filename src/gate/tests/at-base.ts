/** Runs test files on the code that the change started from, in a throw-away checkout. */

import { cpSync, existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { Checkouts } from "../../checkout/checkouts.ts";
import { checkoutPath } from "../../checkout/repository.ts";
import type { Check } from "../../core/checks/checks.ts";
import { isDoc } from "../../core/checks/reach/paths.ts";
import { Refused } from "../../core/refusal.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { onlyReads, runnerCall } from "../../core/checks/steps/tools.ts";
import type { Package } from "../../core/checks/steps/workspaces.ts";
import { namesIn } from "../../system/files.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { changesSettings, type Ground } from "../ground.ts";
import { readJsonc, runStep } from "../project.ts";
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

const CACHES = /^\.(?:cache|vite.*|experimental-vitest-cache)$/;

/** Links one checkout's installed packages into another. Workspace packages and caches stay the other's own. */
function borrowPackages(from: string, to: string, folder: string): void {
  for (const name of namesIn(join(from, folder)).filter((one) => !CACHES.test(one))) {
    const path = join(folder, name);
    if (name.startsWith("@")) borrowPackages(from, to, path);
    else if (existsSync(join(from, path)) && !existsSync(join(to, path))) {
      const real = relative(from, realpathSync(join(from, path)));
      mkdirSync(join(to, folder), { recursive: true });
      symlinkSync(join(/^\.\.|(?:^|\/)node_modules\//.test(real) ? from : to, real), join(to, path));
    }
  }
}

/** Whether an installed package asks for one of these, which it would find in the checkout that it was installed in. */
function isPeerOfInstalled({ gate, project }: Ground, members: readonly Package[]): boolean {
  if (members.length === 0) return false;
  const isMember = (name: string): boolean => project.members.some((member) => member.name === name);
  return [...project.packages.values()].some(({ dir, needs }) =>
    needs
      .filter((name) => !isMember(name))
      .flatMap((name) =>
        [dir, "."].map((home) => readJsonc(join(gate.dir, home, "node_modules", name, "package.json"))),
      )
      .some(({ dependencies, peerDependencies }) => {
        const asked = { ...(dependencies as object), ...(peerDependencies as object) };
        return members.some(({ name = "" }) => name in asked);
      }),
  );
}

/** Whether installing it may write files, as `prisma generate` does. To set up git's hooks writes none that a test reads. */
const generatesOnInstall = ({ scripts }: Package): boolean =>
  ["preinstall", "install", "postinstall", "prepare"].some(
    (name) => !/^(?:(?:husky|simple-git-hooks|lefthook)(?: install)?)?$/.test(scripts[name] ?? ""),
  );

/** Null when the base cannot be made ready. */
export async function atBase<Result>(
  ground: Ground,
  { step, before, build, needsOutput, bring = [] }: BaseOrder,
  use: (run: SuiteRun) => Promise<Result>,
): Promise<Result | null> {
  const { gate, project, changed, base } = ground;
  const { config } = gate.trunkDeclares;
  const isChanged = ({ dir }: Package): boolean =>
    [...changed.keys()].some((path) => !isDoc(path) && path.startsWith(`${dir}/`));
  const members = project.members.filter(isChanged);
  const isOnlyInstall =
    !config.setup && ![...project.members, project.packages.get(".")].some((one) => one && generatesOnInstall(one));
  // The checkout's own packages will do, unless they or their programs may lead to a workspace package that changed.
  const borrows =
    !changesSettings(ground) &&
    (needsOutput ? isOnlyInstall && members.every(({ dir }) => dir === step.dir) : !isPeerOfInstalled(ground, members));
  const checkouts = new Checkouts({ ...gate, config: borrows ? { ...config, setup: [], teardown: [] } : config });
  const dir = checkoutPath(gate.repository, `${basename(gate.dir)}.base-${fingerprint(gate.dir).slice(0, 6)}`);
  try {
    return await checkouts.throwAway(dir, base, async () => {
      for (const folder of borrows ? new Set([".", ...project.packages.keys()]) : [])
        if (existsSync(join(dir, folder))) borrowPackages(realpathSync(gate.dir), dir, join(folder, "node_modules"));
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
