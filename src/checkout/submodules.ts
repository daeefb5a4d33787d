/** Fetches a checkout's submodules, and says what to do about one that cannot be had. */

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { brief } from "../core/excerpt.ts";
import { refuse } from "../core/refusal.ts";
import { indented, shellLine, short } from "../core/text.ts";
import type { Git } from "../system/git.ts";
import { complaint, type Ran } from "../system/process.ts";

export const hasSubmodules = (dir: string): boolean => existsSync(join(dir, ".gitmodules"));

/** Prints a submodule's name if it stands, away from its pin, on a commit that was made there and is on no remote. */
const IF_UNPINNED_WORK = `test "$(git rev-parse HEAD)" = "$sha1" || git reflog -1 --format=%gs | grep -q '^checkout:' ||
  test -z "$(git rev-list -1 HEAD --not --remotes)" || printf '%s\\0' "$name"`;

export async function fetchSubmodules(checkout: Git, limit: number): Promise<Ran> {
  const { stdout } = await checkout.attempt(["submodule", "--quiet", "foreach", "--recursive", IF_UNPINNED_WORK]);
  const spared = stdout.split("\0").flatMap((name) => (name ? ["-c", `submodule.${name}.update=none`] : []));
  return checkout.attempt([...spared, "submodule", "update", "--init", "--recursive"], { limit });
}

/** `own` is in the person's checkout. */
export async function updateSubmodules(checkout: Git, own: Git, limit: number): Promise<void> {
  if (!hasSubmodules(checkout.dir)) return;
  const ran = await fetchSubmodules(checkout, limit);
  if (ran.code === 0) return;
  const [, path, commit] = /submodule path '(.+)', but it did not contain (\w+)/.exec(ran.stderr) ?? [];
  const holder = path && commit && (await submoduleWith(own, path, commit));
  if (holder) {
    const [remote = "origin"] = await holder.lines(["remote"]);
    refuse(
      "setup-failed",
      `The submodule ${path} is pinned at ${short(commit)}, which was never pushed, so no other checkout can have it. Push that commit, or pin another.`,
      shellLine(["git", "-C", holder.dir, "push", remote, `${commit}:refs/heads/${basename(checkout.dir)}`]),
    );
  }
  refuse(
    "setup-failed",
    `git could not fetch the submodules of ${checkout.dir}. To leave one out, set git's submodule.<name>.update to none. git said:\n${indented(brief(complaint(ran)))}`,
    shellLine(["git", "-C", own.dir, "submodule", "status"]),
  );
}

/** Each checkout has a clone of its own, so a commit that was made in one is in no other. */
async function submoduleWith(git: Git, path: string, commit: string): Promise<Git | null> {
  for (const field of await git.entries(["worktree", "list", "--porcelain", "-z"])) {
    const dir = field.startsWith("worktree ") && join(field.slice("worktree ".length), path);
    if (dir && existsSync(join(dir, ".git")) && (await git.at(dir).findCommit(commit))) return git.at(dir);
  }
  return null;
}
