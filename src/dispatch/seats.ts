/** Seats the one agent of a channel that only reads, at the trunk as it now is. */

import { guardTrunk } from "../checkout/guard.ts";
import { freshTrunk } from "../forge/trunk.ts";
import { beginReading } from "../shift/reading.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { hunterTask } from "./hunter.ts";
import { yariTask } from "./yari.ts";

export async function seatReader(context: ChannelContext): Promise<void> {
  const { channel, home, git, settings } = context;
  const { staffing, repository, trunk } = channel;
  if (!staffing) return;
  guardTrunk(home, repository, trunk.branch);
  const seat = channel.kind === "general" ? "yari" : "hunter";
  await beginReading(context, {
    seat,
    member: seat,
    commit: await freshTrunk(git, trunk, settings.timers.network),
    agent: staffing.agent,
    model: staffing.pinned ?? staffing.lead,
    routing: staffing.pinned ? "pinned with --model" : "the lead's model",
    task: seat === "yari" ? yariTask(home, channel) : hunterTask(channel),
  });
}
