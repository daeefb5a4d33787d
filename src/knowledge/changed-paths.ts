import { recordPath } from "../core/names.ts";
import type { ChannelContext } from "../store/channel-context.ts";

/** Every path of an assembled commit's change. The journal keeps only the first of very many. */
export async function pathsChangedAt({ channel, git }: ChannelContext, head: string): Promise<string[]> {
  const change = channel.changes[head];
  if (!change) return [];
  const kept = change.files.map(({ path }) => path);
  if (kept.length === change.total.files) return kept;
  // A rewritten history may no longer hold the commits.
  return git.changedPaths(change.base, head, [recordPath(channel.id)]).catch(() => kept);
}
