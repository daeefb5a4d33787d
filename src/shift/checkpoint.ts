/** Saves a member's uncommitted work on a side branch, without touching its index or an operation in progress. */

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { dirtIn } from "../checkout/unsaved.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { memberNamed } from "../core/channel.ts";
import { checkpointBranch, taskPath } from "../core/names.ts";
import { listed } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { readText } from "../system/files.ts";
import { commitTree, editTree, treeOf, workingTree } from "../system/git-commits.ts";

/** A larger file would not be searched for secrets in good time, and forges refuse files of this order. */
const LARGEST_FILE = 20_000_000;

export async function checkpoint(context: ChannelContext, member: string): Promise<void> {
  const { channel, record } = context;
  const git = context.git.at(memberNamed(channel, member).worktree);
  const { unsaved, leftovers } = await dirtIn(git);
  if (unsaved.length === 0) return;

  const { redactor } = await workshopOf(context);
  const ref = `refs/heads/${checkpointBranch(channel.id, member)}`;
  const [head, previous, everything] = await Promise.all([git.commitOf("HEAD"), git.findCommit(ref), workingTree(git)]);
  const leftOut: string[] = [];
  for (const { path } of unsaved) {
    const stat = lstatSync(join(git.dir, path), { throwIfNoEntry: false });
    if (!stat?.isFile()) continue;
    if (stat.size > LARGEST_FILE || (await redactor.secretsIn(readText(join(git.dir, path)) ?? "")).length > 0)
      leftOut.push(path);
  }
  const unchanged = [taskPath(member), ...leftOut, ...leftovers.map(({ path }) => path)];
  const tree = await editTree(git, everything, Object.fromEntries(unchanged.map((path) => [path, { from: head }])));
  if (previous && tree === (await treeOf(git, previous))) return;

  const omitted = leftOut.length > 0 ? `\n\nLeft out, for a secret in them or their size: ${listed(leftOut)}.` : "";
  const message = await redactor.mask(`Wayari made this checkpoint; nothing in it is known to pass${omitted}`);
  // The last checkpoint is a parent too, so that this branch only ever moves forward.
  const commit = await commitTree(git, tree, previous ? [head, previous] : [head], message, { sign: false });
  await git.run(["update-ref", ref, commit]);
  record({ type: "checkpointed", member, commit, leftOut });
}
