import { statSync } from "node:fs";
import type { ChannelEvent, Stamped } from "../core/channel/events.ts";
import { repositoryEntry, threadEntries, type RepositoryEvent, type ThreadEntry } from "../core/knowledge/thread.ts";
import type { Repository } from "../core/trunk.ts";
import { channelIds, journalPath, settledChannels } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { readJournalSince } from "../store/journal.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";

export const repositoryThread = (home: Home, repository: Repository): Scope<RepositoryEvent> =>
  repositoryScope(home, repository, ["noted", "finding-pinned", "finding-resolved", "trunk-gated"]);

export interface ThreadQuery {
  since: number;
  /** The newest this many. */
  limit: number;
  channel?: string | undefined;
  keep: (entry: ThreadEntry) => boolean;
  /** For a filter that needs all of a channel's events, as the one on paths does. */
  wholeChannels: boolean;
}

/** A file's time can trail the clock that stamped its last event. */
const CLOCK_SLACK_MS = 2000;

/** Oldest first. A journal that was last written before the entries wanted is never opened. */
export function readThread(
  home: Home,
  repository: Repository,
  { since, limit, channel, keep, wholeChannels }: ThreadQuery,
): ThreadEntry[] {
  const settled = settledChannels(home);
  const lastWritten = (id: string): number =>
    settled.get(id) || (statSync(journalPath(home, id), { throwIfNoEntry: false })?.mtimeMs ?? 0) + CLOCK_SLACK_MS;
  const journals = (channel ? [channel] : channelIds(home))
    .map((id) => ({ id, writtenAt: lastWritten(id) }))
    .filter(({ writtenAt }) => writtenAt >= since)
    .toSorted((a, b) => b.writtenAt - a.writtenAt);
  let entries = repositoryThread(home, repository)
    .eventsSince(since)
    .map(repositoryEntry)
    .filter((entry) => (!channel || entry.channel === channel) && keep(entry));
  let from = since;
  const newest = (): ThreadEntry[] => entries.toSorted((a, b) => a.at - b.at).slice(-limit);
  for (const { id, writtenAt } of journals) {
    if (entries.length >= limit) {
      entries = newest();
      from = entries[0]?.at ?? since;
    }
    if (writtenAt < from) break;
    const { first, recent } = readJournalSince<Stamped<ChannelEvent>>(journalPath(home, id), wholeChannels ? 0 : from);
    if (first?.type !== "opened" || first.opening.repository.commonDir !== repository.commonDir) continue;
    for (const entry of threadEntries(first.opening, recent)) if (entry.at >= from && keep(entry)) entries.push(entry);
  }
  return newest();
}
