/** Makes, sets up and removes the working copies of one repository. The person's own checkout is only ever read. */

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import type { RepositoryConfig } from "../core/config.ts";
import { CHECK_VARIABLE, checkoutEnvironment, type Env } from "../core/environment.ts";
import { brief } from "../core/excerpt.ts";
import { refuse } from "../core/refusal.ts";
import { indented, shellWord } from "../core/text.ts";
import type { Timers } from "../core/timers.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { namesIn, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { waitForLock, type Lock } from "../system/lock.ts";
import { complaint } from "../system/process.ts";
import { endTree, newTreeMark } from "../system/process-tree.ts";
import { runShell } from "../system/shell.ts";
import { copyInto, filesToCopy } from "./copied-files.ts";
import { guarded } from "./guard.ts";
import { DEPENDENCY_FILES, installLines, LOCKFILES } from "./install.ts";
import { readNotes, updateNotes } from "./notes.ts";
import { PackageSeed } from "./package-seed.ts";
import { trunkCheckout } from "./repository.ts";
import { releaseSlot, takeSlot } from "./slots.ts";
import { dirtIn, discard, noteLeftovers, strayIgnored } from "./unsaved.ts";

/** Git writes a large checkout's files side by side. Beyond this, they only wait for the disk. */
const MOST_WORKERS = 8;

export interface CheckoutsOptions {
  home: Home;
  repository: Repository;
  git: Git;
  /** For set-up commands. */
  env: Env;
  /** The trunk's. */
  config: RepositoryConfig;
  timers: Timers;
  signal?: AbortSignal;
}

export class Checkouts {
  constructor(private readonly options: CheckoutsOptions) {}

  /** Git loses worktrees that are added or removed side by side, so that goes one at a time. */
  private lock(): Promise<Lock> {
    const { home, repository, signal } = this.options;
    return waitForLock(home.create().repository(repository, "worktrees.lock"), signal);
  }

  /** The environment of agents and checks in a checkout. */
  envOf(dir: string): Env {
    return checkoutEnvironment(this.options.env, readNotes(dir).slot ?? 0, this.options.config.env);
  }

  /** Under CI, runners neither watch for changes nor write the snapshots that are missing. */
  checkEnvOf(dir: string): Env {
    const { home, repository } = this.options;
    const env = guarded(this.envOf(dir), home.create(), repository, { folder: home.repository(repository, "guard") });
    return { ...env, [CHECK_VARIABLE]: home.root, CI: String(this.options.config.env?.CI ?? true) };
  }

  /** A checkout of `branch` at `dir`, made if it is not there. A missing branch is cut at `start`. */
  async ensure(dir: string, branch: string, start: string): Promise<Git> {
    const { git } = this.options;
    if (readNotes(dir).whole) return git.at(dir);
    using _lock = await this.lock();
    // Whoever held the lock may have made it.
    if (readNotes(dir).whole) return git.at(dir);
    const exists = await git.findCommit(`refs/heads/${branch}`);
    return await this.add(dir, exists ? [dir, branch] : ["--no-track", "-b", branch, dir, start]);
  }

  /** A fresh checkout of `commit` on no branch, in place of any earlier one at `dir`. */
  async detached(dir: string, commit: string): Promise<Git> {
    await this.remove(dir);
    using _lock = await this.lock();
    return await this.add(dir, ["--detach", dir, commit]);
  }

  /** Runs `use` in a set-up checkout of `commit` that is removed afterwards. */
  async throwAway<Result>(dir: string, commit: string, use: (checkout: Git) => Promise<Result>): Promise<Result> {
    const { home, repository, signal } = this.options;
    using _turn = await waitForLock(home.create().repository(repository, "in-use", fingerprint(dir)), signal);
    try {
      const checkout = await this.detached(dir, commit);
      await this.setUp(dir);
      return await use(checkout);
    } finally {
      await new Checkouts({ ...this.options, signal: undefined }).remove(dir);
    }
  }

  /** The caller holds the lock. */
  private async add(dir: string, args: string[]): Promise<Git> {
    const { git, home } = this.options;
    // The mark tells a folder that a crash left half made from one that is somebody's.
    const mark = home.repository(this.options.repository, "making", fingerprint(dir));
    if (existsSync(mark)) rmSync(dir, { recursive: true, force: true });
    if (namesIn(dir).length > 0) {
      refuse(
        "checkout-in-the-way",
        `${dir} holds files and is no longer a checkout that Wayari knows.`,
        `mv ${shellWord(dir)} ${shellWord(`${dir}.kept`)}`,
      );
    }
    mkdirSync(dirname(mark), { recursive: true });
    writeFileSync(mark, dir);
    // Forced twice, either forgets a registration whose folder is gone. `prune` would forget the person's too.
    // A forced `add` would also take a branch that is checked out elsewhere.
    const takesBranch = args[0] === dir;
    if (takesBranch) await git.attempt(["worktree", "remove", "--force", "--force", dir]);
    // A copy of the person's sparse checkout would hide files, and their tests, from the gate.
    const added = await git.attempt([
      "-c",
      "core.sparseCheckout=false",
      "-c",
      `checkout.workers=${Math.min(availableParallelism(), MOST_WORKERS)}`,
      "worktree",
      "add",
      "--quiet",
      ...(takesBranch ? [] : ["-ff"]),
      ...args,
    ]);
    if (added.code !== 0) {
      rmSync(mark);
      const message = `git could not make a checkout at ${dir}: ${complaint(added)}`;
      // A full disk may pass, so it is tried again before it holds.
      if (/unable to write|No space left/.test(added.stderr)) throw new Error(message);
      refuse("checkout-failed", message, `git -C ${shellWord(git.dir)} worktree list`);
    }
    updateNotes(dir, { whole: true, slot: takeSlot(home, dir) });
    rmSync(mark);
    return git.at(dir);
  }

  /** Makes a checkout ready to work in. Installs again only when the lockfile, a manifest or the command has changed. */
  async setUp(dir: string): Promise<void> {
    const { git, repository, config } = this.options;
    const checkout = git.at(dir);
    const [copies, lines] = await Promise.all([filesToCopy(git.at(repository.root), config), this.setUpLines(dir)]);
    if (copies.length + lines.length === 0 && !existsSync(join(dir, ".gitmodules")) && !readNotes(dir).setUpFor) return;
    const stray = async (): Promise<string[]> => (await strayIgnored(checkout)).map(({ path }) => path);
    const before = new Set(await stray());
    try {
      await this.provide(checkout, copies);
    } finally {
      const made = (await stray()).filter((path) => !before.has(path));
      if (made.length > 0) updateNotes(dir, { setUpMade: [...(readNotes(dir).setUpMade ?? []), ...made] });
    }
  }

  private async setUpLines(dir: string): Promise<readonly string[]> {
    return this.options.config.setup ?? installLines(dir);
  }

  private async provide(checkout: Git, copies: string[]): Promise<void> {
    const { home, repository, config, timers, signal } = this.options;
    const { dir } = checkout;
    await copyInto(checkout, repository.root, copies);
    if (existsSync(join(dir, ".gitmodules"))) {
      const updated = await checkout.attempt(["submodule", "update", "--init", "--recursive"], { limit: timers.setup });
      if (updated.code !== 0) setupFailed(dir, "git submodule update --init --recursive", complaint(updated));
    }
    const lines = await this.setUpLines(dir);
    if (lines.length === 0) {
      // A branch that drops its last dependency must not go on finding it.
      if (!config.setup && readNotes(dir).setUpFor) {
        rmSync(join(dir, "node_modules"), { recursive: true, force: true });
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
      ? await PackageSeed.of(home.repository(repository, "packages"), dir, wanted, this.envOf(dir))
      : null;
    // With no terminal, pnpm will not replace packages that it laid out by other settings, and yarn keeps an old patch.
    if (!config.setup && readNotes(dir).setUpMark && /^(?:pnpm|yarn|bun) /.test(lines[0] ?? ""))
      rmSync(join(dir, "node_modules"), { recursive: true, force: true });
    updateNotes(dir, { setUpFor: "" });
    const isCopied = await seed?.copyIn(signal);
    await this.runLeavingNoWork(checkout, seed && isCopied ? seed.plan.afterwards : lines);
    if (!isCopied && dir === trunkCheckout(home, repository)) await seed?.keep(signal);
    updateNotes(dir, { setUpFor: await setUpFor() });
  }

  /** Whatever the lines write must not pass for an agent's work, or end up in the diff. */
  private async runLeavingNoWork(checkout: Git, lines: readonly string[]): Promise<void> {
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
          env: this.envOf(dir),
          limit: this.options.timers.setup,
          signal: this.options.signal,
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

  /** Removes a checkout and whatever is in it. The caller has made sure that it holds no work. */
  async remove(dir: string): Promise<void> {
    const { git, home, config, timers } = this.options;
    const { slot } = readNotes(dir);
    if (slot === undefined) return;
    // A teardown that fails must not keep the disk from being given back.
    for (const line of config.teardown ?? [])
      await runShell(line, { cwd: dir, env: this.envOf(dir), limit: timers.setup });
    using _lock = await this.lock();
    await git.run(["worktree", "remove", "--force", "--force", dir]);
    releaseSlot(home, slot);
  }
}

function setupFailed(dir: string, line: string, output: string): never {
  const printed = output ? ` It printed:\n${indented(brief(output))}` : "";
  refuse("setup-failed", `Set-up failed in ${dir}, at \`${line}\`.${printed}`, "wayari init");
}
