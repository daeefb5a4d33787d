/** Learns what people did to a pull request on the forge. */

import type { PullRequestView } from "../core/merge-rules.ts";
import { channelBranch } from "../core/names.ts";
import { forgeOf } from "../forge/registry.ts";
import type { ChannelContext } from "../store/channel-context.ts";

/** The one way that a channel becomes merged: the forge says so. */
export function noteIfMerged({ record }: ChannelContext, { state, head, mergeCommit }: PullRequestView): boolean {
  if (state === "merged") record({ type: "merged", head, commit: mergeCommit ?? head });
  return state === "merged";
}

export async function pollPullRequest(context: ChannelContext): Promise<void> {
  const { channel, record, signal } = context;
  const { id, pr } = channel;
  if (!pr) return;
  const view = await forgeOf(context).view(pr, channelBranch(id));
  if (signal.aborted || noteIfMerged(context, view)) return;
  if (view.state === "closed" && channel.step === "ready" && !channel.hold && !channel.ending) {
    record({
      type: "held",
      hold: {
        reason: "pr-closed",
        message: `${pr.url} was closed without merging.`,
        next: [`wayari archive ${id}`, `wayari ship ${id}`],
      },
    });
  }
}
