/** Starts `tsc --noEmit` from a copy of what the trunk's run knew. tsc believes that file, so no branch's is ever kept. */

import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Step } from "../core/checks/steps/steps.ts";
import { onlyReads, tscProject } from "../core/checks/steps/tools.ts";
import { shellWord } from "../core/text.ts";
import { readText, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { ShellResult } from "../system/shell.ts";
import { LOCKFILES } from "../checkout/install.ts";
import { generatedIn, programOf, SEED_FOLDER, type BuildInfo } from "./build-info.ts";
import { readCache } from "./graph/graph.ts";
import { stepKey, type Ground } from "./ground.ts";
import { readJsonc, runStep, stepEnvironment } from "./project.ts";
import { installed, resolveFrom } from "./runners/runner.ts";
import { fittedSeed } from "./tsc-seed.ts";

/** tsc spends a tenth of its time collecting young objects in the space that Node gives them. */
const ROOMY_HEAP = "--max-semi-space-size=64";

type Options = Record<string, unknown>;

/** Null when a file in the chain of `extends` cannot be found. */
function compilerOptions(file: string | null, depth = 0): Options | null {
  if (!file?.endsWith(".json") || depth > 10 || readText(file) === null) return null;
  const config = readJsonc(file);
  const parents = [config.extends ?? []].flat().map((name) => {
    const found = [name, `${name}/tsconfig.json`].map((one) => resolveFrom(dirname(file), String(one)));
    return compilerOptions(found.find((path) => path?.endsWith(".json")) ?? null, depth + 1);
  });
  return parents.includes(null) ? null : Object.assign({}, ...parents, config.compilerOptions);
}

/** The options of a `tsc` step that emits nothing. */
function checkingOptions({ gate }: Ground, step: Step): Options | null {
  const project = tscProject(step);
  const options = project === null ? null : compilerOptions(resolve(gate.dir, step.dir, project));
  return options && (options.noEmit === true || step.words.includes("--noEmit")) ? options : null;
}

/** Says `--noEmit` where only the tsconfig does, so that the step is known by its words. */
export function withNoEmit(ground: Ground, step: Step): Step {
  return onlyReads(step) || !checkingOptions(ground, step) ? step : { ...step, words: [...step.words, "--noEmit"] };
}

/** The name of the step's seed, when it can have one. */
export function seedName(ground: Ground, step: Step): string | null {
  const { gate, files } = ground;
  const options = checkingOptions(ground, step);
  const version = installed(join(gate.dir, step.dir), "typescript")?.version ?? "";
  const isTrusting = options?.assumeChangesOnlyAffectDirectDependencies || options?.outFile;
  if (!options || isTrusting || !(Number.parseInt(version) >= 5) || !existsSync(join(gate.dir, "node_modules")))
    return null;
  const lockfiles = LOCKFILES.map((name) => files.blobs.get(name) ?? "");
  return `${fingerprint(stepKey(step), version, JSON.stringify(options), ...lockfiles)}.tsbuildinfo`;
}

/** The files in a run's program that neither git nor an install put in the checkout. */
function filesOutsideGit({ files }: Ground, buildInfo: string): string[] {
  const written = readCache<BuildInfo>(buildInfo);
  return written ? generatedIn(programOf(written), files.blobs.keys()) : [];
}

export interface StepResult extends ShellResult {
  /** Generated files that it is known to have read. */
  outsideGit?: string[];
}

/** Runs any step that is no test runner. */
export async function runPlainStep(ground: Ground, step: Step, log: string): Promise<StepResult> {
  const { gate, found } = ground;
  const name = seedName(ground, step);
  if (!name) return runStep(ground, step, { root: gate.dir, log });
  const copy = join(gate.dir, SEED_FOLDER, `wayari-${randomUUID()}.tsbuildinfo`);
  mkdirSync(dirname(copy), { recursive: true });
  const seed = await fittedSeed(ground, name, copy);
  if (seed) writeFileSync(copy, seed.text);
  try {
    const line = `${step.written.join(" ")} --incremental --tsBuildInfoFile ${shellWord(copy)}`;
    const env = { NODE_OPTIONS: `${ROOMY_HEAP} ${stepEnvironment(ground, gate.dir, step).NODE_OPTIONS ?? ""}` };
    const run = (): Promise<ShellResult> => runStep(ground, step, { root: gate.dir, line, env, log });
    let ran = await run();
    if (ran.passed && seed?.misled()) {
      rmSync(copy, { force: true });
      ran = await run();
    }
    if (gate.trunk && ran.passed) unlessMissing(() => copyFileSync(copy, join(found.seeds, name)), null);
    return { ...ran, outsideGit: filesOutsideGit(ground, copy) };
  } finally {
    rmSync(copy, { force: true });
  }
}
