import { baseOf } from "../core/channel/channel.ts";
import { recordPath } from "../core/names.ts";
import { PLAIN_DIFF } from "../core/ship/patch.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { excluding } from "../system/git.ts";

/** A channel's change as a patch, less its own record. Any other file in that folder would merge, so it shows. */
export function diffOf({ channel, git }: ChannelContext, head: string, ...flags: string[]): Promise<string> {
  const base = baseOf(channel, head);
  const options = [...PLAIN_DIFF, "--find-renames", "--unified=3", ...flags];
  return git.output(["diff", ...options, base, head, "--", ...excluding([recordPath(channel.id)])]);
}

export function changedPathsAt({ channel, git }: ChannelContext, head: string): Promise<string[]> {
  return git.changedPaths(baseOf(channel, head), head, [recordPath(channel.id)]);
}
