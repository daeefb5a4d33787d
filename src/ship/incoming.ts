/** What an assembly takes in beyond the crew's work: a follower's blocker, or a trunk that the branch must be up to date with. */

import { channelBranch } from "../core/names.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, treeOf } from "../system/git-commits.ts";

export async function incomingFor(
  { channel, git }: ChannelContext,
  head: string,
  subject: (text: string) => string,
): Promise<{ name: string; commit: string }[]> {
  const { after, blocker, updating, trunk } = channel;
  const fromTrunk = updating?.incoming ? [{ name: trunk.branch, commit: updating.incoming }] : [];
  if (!after || !blocker) return fromTrunk;
  const { mergedAs } = blocker;
  // A commit that somebody pushed to the blocker just before a squash may never have been fetched.
  const tip = (await git.findCommit(blocker.head)) ?? channel.base;
  if (!mergedAs || (await git.contains(mergedAs, tip)))
    return [{ name: channelBranch(after), commit: tip }, ...fromTrunk];
  if (await git.contains(head, mergedAs)) return fromTrunk;
  // A squash or a rebase leaves the trunk with the blocker's change and none of its commits. Naming both as parents
  // lets git see that they are one change, so the follower's edits to those lines stand, with no forced push.
  const tree = await treeOf(git, mergedAs);
  const joined = await commitTree(git, tree, [mergedAs, tip], subject(`Join ${after} as it merged`));
  return [{ name: trunk.branch, commit: joined }, ...fromTrunk];
}
