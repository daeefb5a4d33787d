import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "../core/environment.ts";
import { isWithin } from "../core/paths.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { ifPossible } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { Git } from "../system/git.ts";
import { complaint } from "../system/process.ts";
import { requireProgram } from "../system/programs.ts";

export interface Located {
  repository: Repository;
  /** In the top folder of the checkout that was asked about, which may be a linked worktree. */
  git: Git;
  /** That checkout's commit. */
  head: string | null;
}

function located(git: Git, commonDir: string, top: string | null, head: string | null): Located {
  const root = basename(commonDir) === ".git" ? dirname(commonDir) : (top ?? commonDir);
  return { repository: { root, commonDir }, git: git.at(top ?? commonDir), head };
}

export async function locateRepository(dir: string, env: Env): Promise<Located> {
  const git = new Git(dir, env);
  // One call settles an ordinary checkout. The rest is for telling why it is not one.
  const usual = await git.ask([
    "rev-parse",
    "--path-format=absolute",
    "--git-common-dir",
    "--show-toplevel",
    "--verify",
    "HEAD",
  ]);
  const [commonDir, top, head, ...more] = usual?.split("\n") ?? [];
  return commonDir && top && head && more.length === 0 ? located(git, commonDir, top, head) : locateUnusual(git, env);
}

async function locateUnusual(git: Git, env: Env): Promise<Located> {
  const { dir } = git;
  requireProgram("git", env);
  if (!existsSync(dir)) refuse("not-a-repository", `${dir} does not exist.`, "wayari --help");
  const [found, top, head] = await Promise.all([
    git.attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
    git.ask(["rev-parse", "--show-toplevel"]),
    git.ask(["rev-list", "--max-count=1", "--all"]),
  ]);
  // With a colon, git has followed a linked worktree's `.git` file and found nothing there.
  if (found.stderr.includes("not a git repository: "))
    refuse(
      "repository-gone",
      `${dir} is a checkout of a repository that is no longer where it was. Move that back, or mount its disk.`,
      "wayari status",
    );
  if (found.stderr.includes("not a git repository")) {
    // A repository made at or above the home directory would take in every file that the person has.
    const init = isWithin(env.HOME ?? "", dir) ? [] : [`git init ${shellWord(dir)}`];
    refuse("not-a-repository", `${dir} is not in a git repository.`, "cd <your repository>", ...init);
  }
  const foreign = /dubious ownership in repository at '(.*)'/.exec(found.stderr)?.[1];
  if (foreign)
    refuse(
      "no-permission",
      `${foreign} is another user's, so git will not read it until you say that you trust its config and hooks.`,
      `git config --global --add safe.directory ${shellWord(foreign)}`,
    );
  if (found.code !== 0)
    refuse("not-a-repository", `git cannot read ${dir}: ${complaint(found)}`, `git -C ${shellWord(dir)} status`);
  if (!head) {
    const here = `git -C ${shellWord(top ?? dir)}`;
    refuse(
      "no-commits",
      `${top ?? dir} has no commits, so there is nothing to cut a branch from.`,
      `${here} add --all && ${here} commit -m "First commit"`,
    );
  }
  return located(git, found.stdout.replace(/\n$/, ""), top, await git.findCommit("HEAD"));
}

/**
 * Every checkout that Wayari makes is a sibling under `wt/`, beside the repository. A submodule's are beside its outermost
 * project, whose git and tests would otherwise take them in.
 */
export function checkoutPath({ root, commonDir }: Repository, name: string): string {
  const outermost = /^(.+?)\/\.git\/(?:worktrees\/[^/]+\/)?modules\//.exec(commonDir)?.[1] ?? root;
  const folder = join(dirname(outermost), basename(outermost) === "wt" ? "wt.checkouts" : "wt");
  // It may be a link to another disk, and git and the agents know a checkout by its real path.
  return join(ifPossible(() => realpathSync(folder)) ?? folder, name);
}

/** Where the trunk's own gate runs. */
export function trunkCheckout(home: Home, repository: Repository): string {
  return checkoutPath(repository, `trunk.${fingerprint(home.root, repository.commonDir)}`);
}
