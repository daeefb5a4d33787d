/** Keeps the remote up to date with a crew's work, in the background. A failure holds nothing, and is tried again. */

import { statSync } from "node:fs";
import { join } from "node:path";
import { workshopOf } from "../checkout/workshop.ts";
import type { Channel } from "../core/channel/channel.ts";
import { channelBranch } from "../core/names.ts";
import { messageOf } from "../core/refusal.ts";
import { isHosted } from "../core/trunk.ts";
import { isGreen } from "../core/checks/verdict.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { commitLimits } from "./limits-branch.ts";
import { noteIfAdopted } from "./ownership.ts";
import { channelBranches, pushBranches } from "./push.ts";

/** By channel, the `refsStamp` at which the remote last had everything. */
const upToDateAt = new Map<string, string>();
/** Some file systems keep whole seconds, so a change this recent could hide another. */
const STAMP_SETTLE_MS = 2000;

/** Changes whenever a member's branch moves, in either of git's ref formats, and costs no process. */
function refsStamp({ id, repository }: Channel): string | null {
  const times = [`refs/heads/agent/${id}`, "packed-refs", "reftable"].map(
    (path) => statSync(join(repository.commonDir, path), { throwIfNoEntry: false })?.mtimeMs ?? 0,
  );
  return Date.now() - Math.max(...times) < STAMP_SETTLE_MS ? null : times.join(" ");
}

export async function pushNewWork(context: ChannelContext): Promise<void> {
  const { channel, settings, record } = context;
  const { remote } = channel.trunk;
  if (!remote) return;
  const stamp = refsStamp(channel);
  if (stamp === upToDateAt.get(channel.id) && channel.pushesOwed === channel.pushesMade) {
    await noteIfAdopted(context, settings.timers.push / 4);
    return;
  }
  await commitLimits(context);
  const branches = await channelBranches(context);
  const own = channelBranch(channel.id);
  // Once a pull request can exist, the remote's channel branch moves only to commits that passed the gate.
  // An adopted channel may have opened one on another machine.
  if (!channel.gates.some(isGreen) && !channel.inherited && branches.has(own)) branches.set(own, channel.head);
  else if (!isHosted(channel.trunk) && channel.readyHead) branches.set(own, channel.readyHead);
  else branches.delete(own);
  const news = [...branches].filter(([branch, commit]) => channel.pushed[branch] !== commit);
  try {
    if (news.length > 0) await pushBranches(context, await workshopOf(context), remote, Object.fromEntries(news));
    else await noteIfAdopted(context, settings.timers.push / 4);
    if (stamp && news.length === 0) upToDateAt.set(channel.id, stamp);
    if (channel.pushesOwed > channel.pushesMade) record({ type: "caught-up", upTo: channel.pushesOwed });
  } catch (error) {
    if (messageOf(error) !== channel.pushError) record({ type: "push-failed", message: messageOf(error) });
  }
}
