/** Gives a checkout what git does not: copied files, submodules and installed packages. None of it may pass for work. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brief } from "../core/excerpt.ts";
import { refuse } from "../core/refusal.ts";
import { indented } from "../core/text.ts";
import { liveRoot } from "../store/channel-context.ts";
import { unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { removeTree } from "../system/permissions.ts";
import { endTree, newTreeMark } from "../system/process-tree.ts";
import { runShell } from "../system/shell.ts";
import type { CheckoutsOptions } from "./checkouts.ts";
import { copyInto, filesToCopy } from "./copied-files.ts";
import { DEPENDENCY_FILES, installLines, LOCKFILES } from "./install.ts";
import { readNotes, updateNotes } from "./notes.ts";
import { PackageSeed } from "./package-seed.ts";
import { trunkCheckout } from "./repository.ts";
import { updateSubmodules } from "./submodules.ts";
import { dirtIn, discard, noteLeftovers, strayIgnored } from "./unsaved.ts";

/**
 * Makes a checkout ready to work in. Installs again only when a dependency file or the command has changed.
 * `options.env` must be the checkout's own.
 */
export async function setUpCheckout(options: CheckoutsOptions, dir: string): Promise<void> {
  const { git, repository, config } = options;
  const checkout = git.at(dir);
  const [copies, lines] = await Promise.all([filesToCopy(git.at(repository.root), config), setUpLines(options, dir)]);
  if (copies.length + lines.length === 0 && !existsSync(join(dir, ".gitmodules")) && !readNotes(dir).setUpFor) return;
  const stray = async (): Promise<string[]> => (await strayIgnored(checkout)).map(({ path }) => path);
  const before = new Set(await stray());
  try {
    await provide(options, checkout, copies);
  } finally {
    const made = (await stray()).filter((path) => !before.has(path));
    if (made.length > 0) updateNotes(dir, { setUpMade: [...(readNotes(dir).setUpMade ?? []), ...made] });
  }
}

async function setUpLines({ config }: CheckoutsOptions, dir: string): Promise<readonly string[]> {
  return config.setup ?? installLines(dir);
}

async function provide(options: CheckoutsOptions, checkout: Git, copies: string[]): Promise<void> {
  const { home, repository, config, timers, signal } = options;
  const { dir } = checkout;
  await copyInto(checkout, repository.root, copies);
  await updateSubmodules(checkout, checkout.at(liveRoot(repository)), timers.setup);
  const lines = await setUpLines(options, dir);
  if (lines.length === 0) {
    // A branch that drops its last dependency must not go on finding it.
    if (!config.setup && readNotes(dir).setUpFor) {
      removeTree(join(dir, "node_modules"));
      updateNotes(dir, { setUpFor: "" });
    }
    return;
  }
  const setUpFor = async (): Promise<string> => {
    const paths = await checkout.entries([
      "ls-files",
      "-z",
      "--",
      ...DEPENDENCY_FILES.map((name) => `:(glob)**/${name}`),
    ]);
    return fingerprint(
      ...lines,
      ...paths.flatMap((path) => [path, unlessMissing(() => readFileSync(join(dir, path)), "")]),
    );
  };
  const wanted = await setUpFor();
  if (readNotes(dir).setUpFor === wanted) return;

  const isPlainInstall = !config.setup && lines.length === 1 && lines[0]?.startsWith("npm ci");
  const seed = isPlainInstall
    ? await PackageSeed.of(home.repository(repository, "packages"), dir, wanted, options.env)
    : null;
  // With no terminal, pnpm will not replace packages that it laid out by other settings, and yarn keeps an old patch.
  if (!config.setup && readNotes(dir).setUpMark && /^(?:pnpm|yarn|bun) /.test(lines[0] ?? ""))
    removeTree(join(dir, "node_modules"));
  updateNotes(dir, { setUpFor: "" });
  const isCopied = await seed?.copyIn(signal);
  await runLeavingNoWork(options, checkout, seed && isCopied ? seed.plan.afterwards : lines);
  if (!isCopied && dir === trunkCheckout(home, repository)) await seed?.keep(signal);
  updateNotes(dir, { setUpFor: await setUpFor() });
}

/** Whatever the lines write must not pass for an agent's work, or end up in the diff. */
async function runLeavingNoWork(options: CheckoutsOptions, checkout: Git, lines: readonly string[]): Promise<void> {
  const { dir } = checkout;
  const { setUpMark } = readNotes(dir);
  if (setUpMark) await endTree(setUpMark);
  const mark = newTreeMark();
  updateNotes(dir, { setUpFor: "", setUpMark: mark });
  const before = new Set((await dirtIn(checkout)).unsaved.map(({ path }) => path));
  try {
    for (const line of lines) {
      const { passed, output } = await runShell(line, {
        cwd: dir,
        env: options.env,
        limit: options.timers.setup,
        signal: options.signal,
        mark,
      });
      if (!passed) setupFailed(dir, line, output);
    }
  } finally {
    if (existsSync(join(dir, "node_modules"))) writeFileSync(join(dir, "node_modules", ".gitignore"), "*\n");
    const written = (await dirtIn(checkout)).unsaved.filter(({ path }) => !before.has(path));
    const isLockfile = ({ path }: { path: string }): boolean => LOCKFILES.includes(basename(path));
    await discard(checkout, written.filter(isLockfile));
    noteLeftovers(
      dir,
      "setup",
      written.filter((path) => !isLockfile(path)),
    );
  }
}

function setupFailed(dir: string, line: string, output: string): never {
  const printed = output ? ` It printed:\n${indented(brief(output))}` : "";
  refuse("setup-failed", `Set-up failed in ${dir}, at \`${line}\`.${printed}`, "wayari init");
}
