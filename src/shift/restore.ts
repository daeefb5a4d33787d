/** Gives a member its worktree. One that was removed, or that is new to this machine, starts from its last checkpoint. */

import { cpSync, existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readNotes } from "../checkout/notes.ts";
import type { Workshop } from "../checkout/workshop.ts";
import { lastShiftOf, type Member } from "../core/channel/channel.ts";
import { memberBranch } from "../core/names.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { editTree, mergeTrees, type TreeEdit } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";

export async function memberWorktree(
  { channel, home }: ChannelContext,
  { checkouts }: Workshop,
  { name, worktree: dir }: Member,
): Promise<Git> {
  const branch = memberBranch(channel.id, name);
  const checkpoint = channel.restorable[name];
  // Outlasts a crash between making the worktree and filling it.
  const mark = home.channel(channel.id, `restoring-${name}`);
  if (checkpoint && !readNotes(dir).whole) writeFileSync(mark, "");
  // An agent that writes on after the removal makes the folder again, with its newest edits in it.
  const stray = `${dir}.stray`;
  if (lastShiftOf(channel, name) && existsSync(dir) && !existsSync(join(dir, ".git"))) renameSync(dir, stray);
  const worktree = await checkouts.ensure(dir, branch, channel.pushed[branch] ?? channel.head);
  if (checkpoint && existsSync(mark)) {
    const { tree, conflicts } = await mergeTrees(worktree, "HEAD", checkpoint);
    // Where later commits changed the same lines, they are the newer work. The checkpoint stays on its branch.
    const overtaken = conflicts.map((path): [string, TreeEdit] => [path, { from: "HEAD" }]);
    await worktree.run(["read-tree", "--reset", "-u", await editTree(worktree, tree, Object.fromEntries(overtaken))]);
    await worktree.run(["reset", "--quiet"]);
  }
  rmSync(mark, { force: true });
  if (existsSync(stray)) {
    cpSync(stray, dir, { recursive: true, verbatimSymlinks: true });
    rmSync(stray, { recursive: true });
  }
  return worktree;
}
