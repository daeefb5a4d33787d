/** Saves a member's uncommitted work on a side branch, without touching its index or an operation in progress. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { dirtIn } from "../checkout/unsaved.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { memberNamed } from "../core/channel/channel.ts";
import { checkpointBranch, taskPath } from "../core/names.ts";
import { listed, unique } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, editTree, treeOf, workingTree } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import type { Redactor } from "../system/redaction.ts";
import { blobsAmong, secretsInBlobs } from "../system/secret-scan.ts";

/** A larger file would not be searched for secrets in good time, and forges refuse files of this order. */
const LARGEST_FILE = 20_000_000;

/** Reads the snapshot and not the files, which the agent may be changing meanwhile. */
async function unfitToPush(git: Git, redactor: Redactor, head: string, tree: string): Promise<string[]> {
  const rows = await git.output(["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", head, tree]);
  const changed = [...rows.matchAll(/:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, id = "", path = ""]) => ({
    id,
    path,
  }));
  const blobs = await blobsAmong(git, changed);
  const inFiles = await secretsInBlobs(
    git,
    redactor,
    blobs.filter(({ bytes }) => bytes <= LARGEST_FILE),
  );
  const inNames = await redactor.secretsIn(changed.map(({ path }) => path).join("\n"));
  const others = blobs.filter(
    ({ bytes, path }) => bytes > LARGEST_FILE || inNames.some(({ value }) => path.includes(value)),
  );
  return unique([...inFiles, ...others].map(({ path }) => path));
}

export async function checkpoint(context: ChannelContext, member: string): Promise<void> {
  const { channel, record } = context;
  // A reading seat is no member, and has no work to save.
  if (!channel.members.some(({ name }) => name === member)) return;
  const git = context.git.at(memberNamed(channel, member).worktree);
  // In what is left of a removed worktree, git would find some repository above it.
  if (!existsSync(join(git.dir, ".git"))) return;
  const { unsaved, leftovers } = await dirtIn(git);
  if (unsaved.length === 0) return;

  const { redactor } = await workshopOf(context);
  const ref = `refs/heads/${checkpointBranch(channel.id, member)}`;
  const [head, previous, everything] = await Promise.all([git.commitOf("HEAD"), git.findCommit(ref), workingTree(git)]);
  const leftOut = await unfitToPush(git, redactor, head, everything);
  const unchanged = [taskPath(member), ...leftOut, ...leftovers.map(({ path }) => path)];
  const tree = await editTree(git, everything, Object.fromEntries(unchanged.map((path) => [path, { from: head }])));
  if (previous && tree === (await treeOf(git, previous))) return;

  const omitted = leftOut.length > 0 ? `\n\nLeft out, for a secret in them or their size: ${listed(leftOut)}.` : "";
  const message = await redactor.mask(
    `Wayari made this checkpoint; nothing in it is known to pass\n\nIgnored files, copied ones among them, are never included.${omitted}`,
  );
  // The last checkpoint is a parent too, so that this branch only ever moves forward.
  const commit = await commitTree(git, tree, previous ? [head, previous] : [head], message, { sign: false });
  await git.run(["update-ref", ref, commit]);
  record({ type: "checkpointed", member, commit, leftOut });
}
