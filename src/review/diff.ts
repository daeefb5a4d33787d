import { RECORDS_FOLDER } from "../core/names.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { excluding, type Git } from "../system/git.ts";

/** A person's git config can change each of these. */
const PLAIN = ["--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--inter-hunk-context=0"];

/** A channel's change as a patch, less Wayari's record. */
export function diffOf(git: Git, base: string, head: string, ...flags: string[]): Promise<string> {
  const options = [...PLAIN, "--find-renames", "--unified=3", ...flags];
  return git.output(["diff", ...options, base, head, "--", ...excluding([RECORDS_FOLDER])]);
}

export function changedPathsAt({ channel, git }: ChannelContext, head: string): Promise<string[]> {
  return git.changedPaths(channel.changes[head]?.base ?? channel.base, head, [RECORDS_FOLDER]);
}
