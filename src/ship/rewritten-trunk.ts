/** A channel carries the trunk that it was cut from. What a person has since taken off the trunk must not ride back unread. */

import { baseOf } from "../core/channel/channel.ts";
import { refuse } from "../core/refusal.ts";
import { listed, short } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { mergeTrees } from "../system/git-commits.ts";

export async function requireNothingDropped(
  { channel, git }: ChannelContext,
  head: string,
  trunkCommit: string,
): Promise<void> {
  const { id, trunk } = channel;
  const base = baseOf(channel, head);
  const shared = base === trunkCommit ? base : await git.ask(["merge-base", base, trunkCommit]);
  if (shared === base) return;
  const cause = `${trunk.branch} was rewritten after ${id} was cut from ${short(base)}`;
  if (!shared)
    refuse(
      "trunk-rewritten",
      `${cause}, and they share no commit, so nothing merged. Start the goal again.`,
      `wayari archive ${id}`,
      'wayari start "<goal>"',
    );
  // A rebase or a new message keeps every change, and then the old commits bring nothing back.
  const back = await git.changedPaths(trunkCommit, (await mergeTrees(git, trunkCommit, base)).tree);
  if (back.length > 0)
    refuse(
      "trunk-rewritten",
      `${cause}. A merge would bring back what was dropped from ${listed(back)}, so nothing merged. Ship it again to review that as part of its change, or archive it and start again.`,
      `wayari ship ${id}`,
      `wayari archive ${id}`,
    );
}
