/** Reads channels from their journals. Needs no daemon. */

import { mkdirSync, writeFileSync } from "node:fs";
import type { Channel } from "../core/channel/channel.ts";
import type { ChannelEvent, Stamped } from "../core/channel/events.ts";
import { fold } from "../core/channel/fold.ts";
import { idNamed } from "../core/names.ts";
import { refuse, wrongCall, type Refusal } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { namesIn } from "../system/files.ts";
import type { Home } from "./home.ts";
import { readJournal } from "./journal.ts";

export const JOURNAL_DAMAGED = "journal-damaged";

export const journalPath = (home: Home, id: string): string => home.channel(id, "journal.jsonl");

export const channelIds = (home: Home): string[] =>
  namesIn(home.path("channels")).filter((name) => !name.startsWith("."));

/** Null for a channel whose opening never reached the disk. A damaged journal reads as a hold. */
export function findChannel(home: Home, id: string): Channel | null {
  const path = journalPath(home, id);
  const { events, damagedLine } = readJournal<Stamped<ChannelEvent>>(path);
  const channel = fold(events);
  if (damagedLine === null) return channel;
  const hold: Refusal = {
    reason: JOURNAL_DAMAGED,
    message: `Line ${damagedLine} of ${path} is damaged, so Wayari will not write to it. The branches are untouched. Mend or delete that line, then restart the daemon.`,
    next: [`sed -n ${damagedLine}p ${shellWord(path)}`, "wayari stop", "wayari serve --detach"],
  };
  return channel ? { ...channel, hold } : refuse(hold.reason, hold.message, ...hold.next);
}

export const resolveChannelId = (home: Home, word: string): string =>
  idNamed(word, channelIds(home), "No channel is", "wayari status --all");

export function readChannel(home: Home, word: string): Channel {
  const id = resolveChannelId(home, word);
  return findChannel(home, id) ?? wrongCall("no-channel", `${id} never finished opening.`, "wayari status");
}

/** Notes that a channel has ended, so that readers of live channels need not open its journal. The notes are a cache. */
export function markSettled(home: Home, { id, changedAt }: Channel): void {
  mkdirSync(home.path("settled"), { recursive: true });
  writeFileSync(home.path("settled", `${id}@${changedAt}`), "");
}

/** The time of each ended channel's last event, or 0 where its note does not say. */
export function settledChannels(home: Home): Map<string, number> {
  const times = new Map<string, number>();
  for (const name of namesIn(home.path("settled"))) {
    const [id = "", at = 0] = name.split("@");
    times.set(id, Math.max(times.get(id) ?? 0, Number(at)));
  }
  return times;
}

export interface ChannelList {
  channels: Channel[];
  /** Why each channel that could not be read at all could not. */
  unreadable: string[];
}

/** Oldest first. */
export function listChannels(home: Home, which: "unsettled" | "all"): ChannelList {
  const skipped = which === "all" ? null : settledChannels(home);
  const list: ChannelList = { channels: [], unreadable: [] };
  for (const id of channelIds(home)) {
    try {
      const channel = skipped?.has(id) ? null : findChannel(home, id);
      if (channel) list.channels.push(channel);
    } catch (error) {
      list.unreadable.push(`${id}: ${(error as Error).message}`);
    }
  }
  list.channels.sort((a, b) => a.openedAt - b.openedAt);
  return list;
}
