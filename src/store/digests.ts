/** What a reader keeps of each channel, so that a question about all of them folds only the journals that have changed. */

import { mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Channel } from "../core/channel/channel.ts";
import { messageOf } from "../core/refusal.ts";
import { ifPossible, readJson } from "../system/files.ts";
import { channelIds, findChannel, journalPath, settledChannels } from "./channels.ts";
import type { Home } from "./home.ts";

type Entry<Value> = [id: string, stamp: string | number, openedAt: number, value: Value];

export interface Digests<Value> {
  /** Oldest first. */
  values: Value[];
  /** Why each channel that could not be read at all could not. */
  unreadable: string[];
}

/** Another build may fold or digest otherwise. */
const build = (): string | undefined => readJson<{ id: string }>(join(__dirname, "build.json"))?.id;

function stampOf(path: string): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  return `${stat?.size} ${stat?.mtimeMs}`;
}

/** By file. An MCP server, a dock or a daemon parses one again only when it has changed. */
const lastRead = new Map<string, { stamp: string; entries: Map<string, Entry<unknown>> }>();

function savedEntries<Value>(file: string, id: string | undefined): ReadonlyMap<string, Entry<Value>> {
  const stamp = `${id} ${stampOf(file)}`;
  if (lastRead.get(file)?.stamp !== stamp) {
    const saved = ifPossible(() => readJson<{ build?: string; entries: Entry<Value>[] }>(file));
    const entries = saved && saved.build === id ? saved.entries : [];
    lastRead.set(file, { stamp, entries: new Map(entries.map((entry) => [entry[0], entry])) });
  }
  return lastRead.get(file)?.entries as Map<string, Entry<Value>>;
}

/** Which channels there are. One listing serves a question about both kinds, so a channel that ends meanwhile counts once. */
export const listingOf = (home: Home): { ids: string[]; settled: Map<string, number> } => ({
  settled: settledChannels(home),
  ids: channelIds(home),
});

/** `digest` must depend on nothing but the channel and `name`, and give what JSON can hold. Callers share the values. */
export function digestChannels<Value>(
  home: Home,
  which: "settled" | "unsettled",
  name: string,
  digest: (channel: Channel) => Value,
  { ids, settled } = listingOf(home),
): Digests<Value> {
  const file = home.path("cache", `${which}-${name}.json`);
  const id = build();
  const known = savedEntries<Value>(file, id);
  const entries: Entry<Value>[] = [];
  const unreadable: string[] = [];
  let hasNews = false;
  for (const channelId of ids) {
    if (settled.has(channelId) !== (which === "settled")) continue;
    const stamp = settled.get(channelId) || stampOf(journalPath(home, channelId));
    const entry = known.get(channelId);
    try {
      const channel = entry?.[1] === stamp ? null : findChannel(home, channelId);
      if (channel) entries.push([channelId, stamp, channel.openedAt, digest(channel)]);
      else if (entry?.[1] === stamp) entries.push(entry);
      hasNews ||= channel !== null;
    } catch (error) {
      unreadable.push(`${channelId}: ${messageOf(error)}`);
    }
  }
  if (hasNews) ifPossible(() => keep(file, { build: id, entries }));
  return { values: entries.toSorted((a, b) => a[2] - b[2]).map((entry) => entry[3]), unreadable };
}

/** Not synced: a file that a crash tears does not parse, and is made again. */
function keep(file: string, contents: object): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(contents));
  renameSync(`${file}.${process.pid}`, file);
}

/** The ended channels first. */
export function digestAll<Value>(home: Home, name: string, digest: (channel: Channel) => Value): Value[] {
  const listing = listingOf(home);
  return (["settled", "unsettled"] as const).flatMap(
    (which) => digestChannels(home, which, name, digest, listing).values,
  );
}

export interface Tags extends Pick<Channel, "id" | "kind"> {
  commonDir: string;
  hasEnded: boolean;
  /** It has a shift that is not closed. */
  isAtWork: boolean;
  grantedUntil?: number | undefined;
  byYariSince?: number | undefined;
  mayBeCleaned: boolean;
}

const tagsOf = ({ id, repository, kind, grant, byYari, pr, cleaned, ending, shifts }: Channel): Tags => ({
  id,
  commonDir: repository.commonDir,
  kind,
  hasEnded: ending !== null,
  isAtWork: shifts.some(({ closed }) => !closed),
  grantedUntil: grant?.until,
  byYariSince: byYari?.since,
  mayBeCleaned: pr !== null && !cleaned,
});

/** The channels that are wanted, oldest first. No other's journal is opened. */
export function channelsWhere(
  home: Home,
  isWanted: (tags: Tags) => unknown,
  among: "unsettled" | "all" = "all",
): Channel[] {
  return (among === "all" ? digestAll(home, "tags", tagsOf) : digestChannels(home, among, "tags", tagsOf).values)
    .filter(isWanted)
    .flatMap(({ id }) => findChannel(home, id) ?? [])
    .toSorted((a, b) => a.openedAt - b.openedAt);
}
