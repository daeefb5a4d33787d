/** The way on where only rebases are allowed and a rebase would lose a mend: the gated tree as one commit on the trunk. */

import { workshopOf } from "../checkout/workshop.ts";
import { channelBranch } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { titleOf } from "../core/ship/receipts.ts";
import type { Clearance } from "../forge/forge.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitTree, subjectStyle, treeOf } from "../system/git-commits.ts";
import { pushBranches } from "./push.ts";

/** Only the remote's branch is rewritten, and only from the commit that was read. The local ones keep every commit. */
export async function flatten(context: ChannelContext, { head, trunkCommit, result }: Clearance): Promise<void> {
  const { channel, git, record } = context;
  const { id, goal, trunk, flattened } = channel;
  if (!trunk.remote) throw new Error(`${id} has no remote branch to flatten.`);
  const [workshop, subject, tree] = await Promise.all([
    workshopOf(context),
    subjectStyle(git, trunkCommit),
    treeOf(git, result),
  ]);
  const as = await commitTree(git, tree, [trunkCommit], subject(titleOf(await workshop.redactor.mask(goal)), "feat"));
  const branch = channelBranch(id);
  const replaced = { [branch]: flattened?.as ?? head };
  const outcome = await pushBranches(context, workshop, trunk.remote, { [branch]: as }, replaced);
  if (outcome === "moved")
    refuse(
      "head-moved",
      `Somebody pushed to ${branch}, so it is as they left it. Nothing merged.`,
      `wayari ship ${id}`,
    );
  if (outcome === "held") refuse("not-ready", `${id} is held, so nothing merged.`, `wayari status ${id}`);
  record({ type: "flattened", head, as });
}

/** With the commit that it stood for as a parent, a flat commit merges back in as no change of its own. */
export async function rejoined({ channel, git }: ChannelContext, remoteTip: string): Promise<string> {
  const { flattened } = channel;
  if (!flattened || !(await git.contains(remoteTip, flattened.as))) return remoteTip;
  const subject = await subjectStyle(git, remoteTip);
  const parents = [remoteTip, flattened.head];
  return commitTree(git, await treeOf(git, remoteTip), parents, subject("Join the flattened commit"));
}
