/** A rebase leaves out merge commits, and with them any mend that was made in one. So it may not give the gated tree. */

import { refuse } from "../core/refusal.ts";
import { REBASE_DIFFERS } from "../core/ship/merge-rules.ts";
import { commitTree, mergeTrees, treeOf } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import type { Clearance } from "./forge.ts";

/** Replays the branch on the trunk as `git rebase` would, with no checkout. */
export async function rebaseGivesResult(git: Git, { trunkCommit, head, result }: Clearance): Promise<boolean> {
  const picks = ["--reverse", "--topo-order", "--no-merges", "--right-only", "--cherry-pick"];
  let tree = await treeOf(git, trunkCommit);
  for (const row of await git.lines(["rev-list", "--parents", ...picks, `${trunkCommit}...${head}`])) {
    const [commit = "", parent] = row.split(" ");
    if (!parent) return false;
    // With the commit's parent as its own, the tree so far merges with that commit's change alone.
    const picked = await mergeTrees(git, await commitTree(git, tree, [parent], "Replay", { sign: false }), commit);
    if (picked.conflicts.length > 0) return false;
    tree = picked.tree;
  }
  return tree === (await treeOf(git, result));
}

export function refuseRebase(url: string): never {
  refuse(
    REBASE_DIFFERS,
    `${url} may only be rebased, and a rebase would not give the tree that passed the gate, as it drops the branch's merge commits. Nothing merged. --flatten replaces the commits on the pull request with one that has the gated tree, waits for CI and merges.`,
  );
}
