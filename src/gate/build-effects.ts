/** Finds the ways in which a build bears on the other checks, though no import shows it. */

import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { checkoutPath } from "../checkout/repository.ts";
import { commandParts } from "../core/checks/check-edits.ts";
import type { Check } from "../core/checks/checks.ts";
import { isRecord, isSource, looksLikeTest, mayHoldTests } from "../core/checks/reach/paths.ts";
import { stepsOf } from "../core/checks/steps/steps.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { readText } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { commitTree } from "../system/git-commits.ts";
import { difference, type Ground } from "./ground.ts";

/** A script of the build that the change edits, which may now write anything anywhere. */
export async function editedBuildScript(ground: Ground, build: Check): Promise<string | undefined> {
  if (build.command === null) return undefined;
  const { gate, files, project, changed } = ground;
  const inPackages = (stepsOf(build.command, project) ?? []).flatMap(({ dir, words }) => [["cd", dir], words]);
  const parts = await commandParts({ ...build, calls: [...build.calls, ...inPackages] }, {}, (path) =>
    Promise.resolve(files.blobs.get(path)?.startsWith("100") ? readText(join(gate.dir, path)) : null),
  );
  return parts.files.find((path) => changed.has(path));
}

const stemOf = (path: string): string => basename(path).replace(/\.\w+$/, "");

/** Whether a new test file has a copy outside git, such as a compiled one, which the runner may list too. */
export async function hasBuiltTests({ gate, changed }: Ground): Promise<boolean> {
  const stems = new Set(
    [...changed]
      .filter(([path, { status }]) => status === "added" && (looksLikeTest(path) || mayHoldTests(path)))
      .map(([path]) => stemOf(path)),
  );
  if (stems.size === 0) return false;
  const others = await gate.git.entries(["ls-files", "-z", "--others", "--exclude=node_modules"]);
  return others.some((path) => !changed.has(path) && isSource(path) && stems.has(stemOf(path)));
}

const markOf = ({ gate }: Ground): string => gate.home.repository(gate.repository, "build-rewrites-code");

/** What the last gate saw. It decides only the order of the checks. */
export const lastBuildRewroteCode = (ground: Ground): boolean => existsSync(markOf(ground));

/** Whether the checkout, whose tree is now `tree`, holds other code than the gate was given. It tells the next gate. */
export async function noteRewrittenCode(ground: Ground, tree: string): Promise<boolean> {
  const paths = tree === ground.tree ? [] : (await difference(ground.gate.git, ground.tree, tree)).changes.keys();
  const isRewritten = [...paths].some((path) => /\.(?:[cm]?[jt]sx?|json|vue|pyi?|go)$/.test(path) && !isRecord(path));
  if (isRewritten) writeFileSync(markOf(ground), "");
  else rmSync(markOf(ground), { force: true });
  return isRewritten;
}

/** Whether one of these files was written, or has gone, since the gate began. */
export function isAnyFresh({ gate, scratch }: Ground, paths: readonly string[]): boolean {
  const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
  // By the clock that stamps files, which trails the process's.
  const began = changedAt(join(scratch, "began"));
  return paths.some((path) => changedAt(join(gate.dir, path)) >= began);
}

/** Runs a check on the files as they were before any other ran, in a throw-away checkout. */
export async function runOnGivenFiles({ gate, tree, base }: Ground, check: Check): Promise<CheckResult> {
  const commit = await commitTree(gate.git, tree, [base], "The change, before its build", { sign: false });
  const dir = checkoutPath(gate.repository, `${basename(gate.dir)}.unbuilt-${fingerprint(gate.dir).slice(0, 6)}`);
  return gate.checkouts.throwAway(dir, commit, () => gate.runCheck(check, dir));
}
