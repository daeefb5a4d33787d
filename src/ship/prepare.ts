import { guardTrunk } from "../checkout/guard.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { isTaken } from "../core/channel/channel.ts";
import { channelBranch } from "../core/names.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { subjectStyle } from "../system/git-commits.ts";
import { commitRecord } from "./record-commit.ts";

/** Cuts the channel's branch, with its record as the first commit, and makes its checkout unless `start` will. */
export async function prepareChannel(context: ChannelContext): Promise<void> {
  const { channel, git, record } = context;
  const branch = channelBranch(channel.id);
  guardTrunk(context.home, channel.repository, channel.trunk.branch);
  const [workshop, subject, existing] = await Promise.all([
    workshopOf(context),
    subjectStyle(git, channel.base),
    git.findCommit(`refs/heads/${branch}`),
  ]);
  const head =
    existing ?? (await commitRecord(git, channel, workshop, channel.base, subject(`Open channel ${channel.id}`)));
  // A crew needs this checkout only to assemble, so `start` makes it once the agent is on its way.
  const isLeftToStart = channel.staffing && !channel.after && !channel.byYari;
  if (!isLeftToStart) await workshop.checkouts.ensure(channel.checkout, branch, head);
  else if (!existing) await git.run(["update-ref", `refs/heads/${branch}`, head, ""]);
  // A crew works in its own worktrees, so this one is set up when the gate needs it.
  if (isTaken(channel)) await workshop.checkouts.setUp(channel.checkout);
  record({ type: "prepared", head });
}
