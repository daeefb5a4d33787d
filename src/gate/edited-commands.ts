/**
 * A branch that edits a check's command could make any code pass, so the trunk's command runs on its code too.
 *
 * That happens in a throw-away checkout of the branch with the trunk's scripts put back.
 */

import { basename } from "node:path";
import { packageManagerOf } from "../checkout/install.ts";
import { checkoutPath } from "../checkout/repository.ts";
import { commandParts, isReworded } from "../core/checks/check-edits.ts";
import { planChecks, type Check, type RunnableCheck } from "../core/checks/checks.ts";
import type { Declarations } from "../core/config.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { parseManifest, trunkDeclarations } from "../store/declarations.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { commitTree, editTree, type TreeEdit } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import type { Ground } from "./ground.ts";

const isRunnable = (check: Check | undefined): check is RunnableCheck => typeof check?.command === "string";

/** A manifest of the branch, with every script that the base had as the base had it. Null when none differs. */
async function withBaseScripts(
  git: Git,
  base: string,
  tree: string,
  path: string,
  names: readonly string[],
): Promise<string | null> {
  const [beforeText, afterText] = await Promise.all([git.fileAt(base, path), git.fileAt(tree, path)]);
  if (beforeText === null || afterText === null) return null;
  const [before, after] = [parseManifest(beforeText).scripts ?? {}, parseManifest(afterText)];
  const scripts = { ...after.scripts };
  for (const name of names.flatMap((script) => [script, `pre${script}`, `post${script}`])) {
    // A hook that the branch added goes; any other script that it added has no older self to compare with.
    if (Object.hasOwn(before, name) || !names.includes(name)) scripts[name] = before[name];
  }
  const differs = Object.keys(scripts).some((name) => scripts[name] !== after.scripts?.[name]);
  return differs ? `${JSON.stringify({ ...after, scripts }, null, 2)}\n` : null;
}

/** Looks at the checkout now, and gives a function that corrects the branch's own results afterwards. */
export async function alsoRunTrunkCommands(
  { gate, tree, base, changed }: Ground,
  plan: readonly Check[],
  branch: Declarations,
): Promise<(results: CheckResult[]) => Promise<CheckResult[]>> {
  const { git, home, repository } = gate;
  const before = base === gate.trunkCommit ? gate.trunkDeclares : await trunkDeclarations(home, repository, git, base);
  const basePlan = planChecks(before, gate.trunkDeclares, gate.pinnedChecks, await packageManagerOf(gate.dir)).filter(
    isRunnable,
  );

  const edits: Record<string, TreeEdit> = {};
  const changedManifests = [...changed.keys()].filter((path) => basename(path) === "package.json");
  const disputedScripts: string[] = [];
  const disputes = new Map<string, string>();
  for (const old of basePlan) {
    const now = plan.find(({ name }) => name === old.name);
    if (!isRunnable(now)) continue;
    const { files: allFiles, scriptNames } = await commandParts(old, before.scripts, (path) => git.fileAt(base, path));
    const files = allFiles.filter((path) => changed.has(path));
    const manifests: Record<string, string> = {};
    for (const path of changedManifests) {
      // A test's fixture may be broken on purpose, and no package manager runs a script from it.
      const restored = await withBaseScripts(git, base, tree, path, scriptNames).catch(() => null);
      if (restored) manifests[path] = restored;
    }
    if (!isReworded(old, now) && files.length === 0 && Object.keys(manifests).length === 0) continue;

    // An approval covers the commands as they were read, and lapses when any part of them changes again.
    const own = await commandParts(now, branch.scripts, (path) => git.fileAt(tree, path));
    const texts = await Promise.all([...files, ...own.files].map((path) => git.fileAt(tree, path)));
    const scripts = await Promise.all(
      Object.keys(manifests).map(async (path) => parseManifest(await git.fileAt(tree, path)).scripts),
    );
    const dispute = fingerprint(JSON.stringify([now.name, now.command, now.scripts, texts, scripts]));
    if (gate.approved.includes(dispute)) continue;
    disputes.set(old.name, dispute);
    for (const path of files) edits[path] = { from: base };
    disputedScripts.push(...scriptNames);
  }

  return async (results) => {
    const doubted = results
      .filter(({ name, verdict }) => verdict === "pass" && disputes.has(name))
      .map(({ name }) => name);
    if (doubted.length === 0) return results;
    for (const path of changedManifests) {
      const names = path === "package.json" ? Object.keys(before.scripts) : disputedScripts;
      const restored = await withBaseScripts(git, base, tree, path, names).catch(() => null);
      if (restored) edits[path] = restored;
    }
    const commit = await commitTree(
      git,
      await editTree(git, tree, edits),
      [base],
      "The branch, with the trunk's commands",
      { sign: false },
    );
    const dir = checkoutPath(repository, `${basename(gate.dir)}.trunk-commands`);
    const trunkResults = await gate.checkouts.throwAway(dir, commit, async () => {
      const ran: CheckResult[] = [];
      // Later checks may read what the build writes.
      const needed = basePlan.filter(
        ({ name }) => doubted.includes(name) || (name === "build" && doubted.some((other) => other !== "typecheck")),
      );
      for (const check of needed) {
        gate.onProgress({ kind: "started", name: `${check.name}, as the trunk runs it` });
        ran.push(await gate.runCheck(check, dir));
      }
      return ran;
    });
    return results.map((own) => {
      const trunks = trunkResults.find(({ name }) => name === own.name);
      if (!trunks || trunks.verdict === "pass" || !doubted.includes(own.name)) return own;
      const output = `The branch changes this check's command. Its own passes; the trunk's fails:\n${trunks.output}`;
      return { ...own, verdict: "fail", output, ms: own.ms + trunks.ms, dispute: disputes.get(own.name) };
    });
  };
}
