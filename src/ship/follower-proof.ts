/** Spares a blocker its gate when a follower has passed one with all of the blocker's work inside. */

import type { Channel, GateRun } from "../core/channel/channel.ts";
import { RECORDS_FOLDER } from "../core/names.ts";
import { followerGates, provedRun } from "../core/ship/stacks.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { listChannels } from "../store/channels.ts";

export async function proofByFollower(
  { channel, git, home }: ChannelContext,
  number: number,
  head: string,
): Promise<GateRun | null> {
  // Nothing follows a channel before its first ship, and most gates are spared the reading of every journal.
  const others: Channel[] = channel.readyHead ? listChannels(home, "unsettled").channels : [];
  for (const { follower, run } of followerGates(channel, head, others)) {
    const shared = await git.ask(["merge-base", head, run.head]);
    // Each assembly adds a commit for Wayari's record, which no follower can have yet.
    if (shared && (await git.changedPaths(shared, head, [RECORDS_FOLDER])).length === 0)
      return provedRun({ number, head, stage: channel.stage }, follower, run);
  }
  return null;
}
