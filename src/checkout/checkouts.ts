/** Makes, sets up and removes the working copies of one repository. The person's own checkout is only ever read. */

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import type { RepositoryConfig } from "../core/config.ts";
import { CHECK_VARIABLE, checkoutEnvironment, type Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import type { Timers } from "../core/timers.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { hasCode, ifPossible, namesIn } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { waitForLock, type Lock } from "../system/lock.ts";
import { removeTree } from "../system/permissions.ts";
import { complaint } from "../system/process.ts";
import { runShell } from "../system/shell.ts";
import { guarded } from "./guard.ts";
import { readNotes, updateNotes } from "./notes.ts";
import { setUpCheckout } from "./set-up.ts";
import { releaseSlot, takeSlot } from "./slots.ts";

/** turbo and nx replay an old pass when the inputs that they were told of are the same, from a cache that checkouts share. */
const NO_REPLAY = { TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true" };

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
    return { ...env, ...NO_REPLAY, [CHECK_VARIABLE]: home.root, CI: String(this.options.config.env?.CI ?? true) };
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

  private markOf(dir: string): string {
    return this.options.home.repository(this.options.repository, "making", fingerprint(dir));
  }

  /** The mark tells a folder that was left half made or half removed from one that is somebody's. */
  private mark(dir: string): string {
    const mark = this.markOf(dir);
    mkdirSync(dirname(mark), { recursive: true });
    writeFileSync(mark, dir);
    return mark;
  }

  hasRemains(dir: string): boolean {
    return existsSync(this.markOf(dir)) && !readNotes(dir).whole;
  }

  /** The caller holds the lock. */
  private async add(dir: string, args: string[]): Promise<Git> {
    const { git, home } = this.options;
    if (existsSync(this.markOf(dir)) && !clear(dir))
      refuse("no-permission", `An earlier checkout is still at ${dir}, as ${NOT_YOURS}.`, removalByRoot(dir));
    if (namesIn(dir).length > 0) {
      refuse(
        "checkout-in-the-way",
        `${dir} holds files and is no longer a checkout that Wayari knows.`,
        `mv ${shellWord(dir)} ${shellWord(`${dir}.kept`)}`,
      );
    }
    const mark = this.mark(dir);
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

  setUp(dir: string): Promise<void> {
    return setUpCheckout({ ...this.options, env: this.envOf(dir) }, dir);
  }

  /**
   * Removes a checkout and whatever is in it. The caller has made sure that it holds no work.
   * False when some of it is not the person's to remove.
   */
  async remove(dir: string): Promise<boolean> {
    const { git, home, config, timers } = this.options;
    const { slot } = readNotes(dir);
    if (slot === undefined && !this.hasRemains(dir)) return true;
    // A teardown that fails must not keep the disk from being given back.
    for (const line of (slot !== undefined && config.teardown) || [])
      await runShell(line, { cwd: dir, env: this.envOf(dir), limit: timers.setup });
    using _lock = await this.lock();
    // On a full disk, a removal is what makes room.
    const mark = ifPossible(() => this.mark(dir));
    // git stops at the first file that it may not remove, and forgets the checkout all the same.
    await git.attempt(["worktree", "remove", "--force", "--force", dir]);
    const isGone = clear(dir);
    if (slot !== undefined) releaseSlot(home, slot);
    if (mark && isGone) rmSync(mark);
    return isGone;
  }
}

export const NOT_YOURS = "you may not remove all of it. A container may have written there as root";
export const removalByRoot = (dir: string): string => `sudo rm -rf ${shellWord(dir)}`;

function clear(dir: string): boolean {
  try {
    removeTree(dir);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY")) throw error;
  }
  return !existsSync(dir);
}
