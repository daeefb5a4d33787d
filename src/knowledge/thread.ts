import { statSync } from "node:fs";
import type { Channel } from "../core/channel/channel.ts";
import type { ChannelEvent, Stamped } from "../core/channel/events.ts";
import { repositoryEntry, threadEntries, type RepositoryEvent, type ThreadEntry } from "../core/knowledge/thread.ts";
import { recordPath } from "../core/names.ts";
import { isWithin } from "../core/paths.ts";
import { unique } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { channelIds, journalPath, settledChannels } from "../store/channels.ts";
import { digestAll } from "../store/digests.ts";
import type { Home } from "../store/home.ts";
import { readJournalSince } from "../store/journal.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";
import type { Git } from "../system/git.ts";

export const repositoryThread = (home: Home, repository: Repository): Scope<RepositoryEvent> =>
  repositoryScope(home, repository, ["noted", "finding-pinned", "finding-resolved", "trunk-gated"]);

export interface ThreadQuery {
  since: number;
  /** The newest this many. */
  limit: number;
  channel?: string | undefined;
  kinds?: readonly ThreadEntry["kind"][];
  /** Only what touched this file or folder. */
  about?: Subject | undefined;
  /** The journals to read, from a caller that found them while it waited for something else. */
  written?: Written[] | undefined;
}

interface Written {
  id: string;
  writtenAt: number;
}

/** A file's time can trail the clock that stamped its last event. */
const CLOCK_SLACK_MS = 2000;

interface Touched {
  id: string;
  commonDir: string;
  paths: string[];
  /** Its change, if that has more paths than the journal keeps. */
  large: { base: string; head: string } | null;
}

function touchedBy({ id, repository, changes, head }: Channel): Touched {
  const [change, { commonDir }] = [changes[head], repository];
  const paths = unique(Object.values(changes).flatMap(({ files }) => files.map(({ path }) => path)));
  const isLarge = change && change.files.length < change.total.files;
  return { id, commonDir, paths, large: isLarge ? { base: change.base, head } : null };
}

const touches = (paths: readonly string[], about: string): boolean =>
  paths.some((path) => isWithin(path, about) || isWithin(about, path));

/** A file or folder, and the channels that changed it. */
interface Subject {
  path: string;
  channels: string[];
}

export async function subjectAt(home: Home, git: Git, { commonDir }: Repository, path: string): Promise<Subject> {
  const channels: string[] = [];
  for (const { id, paths, large, ...touched } of digestAll(home, "paths", touchedBy)) {
    if (touched.commonDir !== commonDir) continue;
    // A rewritten history may no longer hold the commits.
    const rest = large ? await git.changedPaths(large.base, large.head, [recordPath(id)]).catch(() => []) : [];
    if (touches(paths, path) || touches(rest, path)) channels.push(id);
  }
  return { path, channels };
}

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
  { since, limit, channel, kinds, about, written }: ThreadQuery,
): ThreadEntry[] {
  const isWanted = ({ kind }: ThreadEntry): boolean => kinds?.includes(kind) ?? true;
  const ids = (): string[] =>
    about?.channels.filter((id) => !channel || id === channel) ?? (channel ? [channel] : channelIds(home));
  const journals = written ?? journalsWrittenSince(home, since, ids());
  let entries = repositoryThread(home, repository)
    .eventsSince(since)
    .map(repositoryEntry)
    .filter((entry) => (!channel || entry.channel === channel) && isWanted(entry))
    .filter(({ paths }) => !about || touches(paths, about.path));
  let from = since;
  const newest = (): ThreadEntry[] => entries.toSorted((a, b) => a.at - b.at).slice(-limit);
  for (const { id, writtenAt } of journals) {
    if (entries.length >= limit) {
      entries = newest();
      from = entries[0]?.at ?? since;
    }
    if (writtenAt < from) break;
    const { first, recent } = readJournalSince<Stamped<ChannelEvent>>(journalPath(home, id), from);
    if (first?.type !== "opened" || first.opening.repository.commonDir !== repository.commonDir) continue;
    for (const entry of threadEntries(first.opening, recent))
      if (entry.at >= from && isWanted(entry)) entries.push(entry);
  }
  return newest();
}
