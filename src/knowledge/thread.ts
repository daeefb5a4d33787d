import { statSync } from "node:fs";
import type { Channel } from "../core/channel/channel.ts";
import type { ChannelEvent, Stamped } from "../core/channel/events.ts";
import { repositoryEntry, threadEntries, type RepositoryEvent, type ThreadEntry } from "../core/knowledge/thread.ts";
import { isWithin } from "../core/paths.ts";
import { unique } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { channelIds, journalPath, settledChannels } from "../store/channels.ts";
import { digestAll } from "../store/digests.ts";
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
  kinds?: readonly ThreadEntry["kind"][];
  /** Only what touched this file or folder. */
  about?: string | null;
  /** The journals to read, from a caller that found them while it waited for something else. */
  written?: Written[] | undefined;
}

interface Written {
  id: string;
  writtenAt: number;
}

/** A file's time can trail the clock that stamped its last event. */
const CLOCK_SLACK_MS = 2000;

const pathsOf = ({ id, changes }: Channel): { id: string; paths: string[] } => ({
  id,
  paths: unique(Object.values(changes).flatMap(({ files }) => files.map(({ path }) => path))),
});

/** Newest first. */
export function journalsWrittenSince(home: Home, since: number, ids = channelIds(home)): Written[] {
  const settled = settledChannels(home);
  const folder = home.path("channels");
  // Joining thousands of paths properly would take as long as asking for their times.
  const lastWritten = (id: string): number =>
    settled.get(id) ||
    (statSync(`${folder}/${id}/journal.jsonl`, { throwIfNoEntry: false })?.mtimeMs ?? 0) + CLOCK_SLACK_MS;
  return ids
    .map((id) => ({ id, writtenAt: lastWritten(id) }))
    .filter(({ writtenAt }) => writtenAt >= since)
    .toSorted((a, b) => b.writtenAt - a.writtenAt);
}

/** Oldest first. A journal that was last written before the entries wanted is never opened. */
export function readThread(
  home: Home,
  repository: Repository,
  { since, limit, channel, kinds, about = null, written }: ThreadQuery,
): ThreadEntry[] {
  const isAbout = (paths: readonly string[]): boolean =>
    about === null || paths.some((path) => isWithin(path, about) || isWithin(about, path));
  const keep = ({ kind, paths }: ThreadEntry): boolean => (kinds?.includes(kind) ?? true) && isAbout(paths);
  const candidates = (): string[] =>
    about === null
      ? channelIds(home)
      : digestAll(home, "paths", pathsOf).flatMap(({ id, paths }) => (isAbout(paths) ? id : []));
  const journals = written ?? journalsWrittenSince(home, since, channel ? [channel] : candidates());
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
    // Which paths a channel's entries are about may have been recorded before any of them.
    const { first, recent } = readJournalSince<Stamped<ChannelEvent>>(journalPath(home, id), about === null ? from : 0);
    if (first?.type !== "opened" || first.opening.repository.commonDir !== repository.commonDir) continue;
    for (const entry of threadEntries(first.opening, recent)) if (entry.at >= from && keep(entry)) entries.push(entry);
  }
  return newest();
}
