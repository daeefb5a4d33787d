/** Writes down a usage limit that a shift met, so that every channel on its vendor pauses. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Channel, Shift } from "../core/channel/channel.ts";
import { pauseOn, type QuotaReading } from "../core/money/quota.ts";
import type { Timers } from "../core/timers.ts";
import type { Home } from "../store/home.ts";
import { quotaJournal } from "../store/quota.ts";
import { OpenMeters, sourceOf } from "./meters.ts";

/** The hook can come just before the record that holds the reset time. */
const LOOKS = 15;
const LOOK_MS = 100;

async function findReset(home: Home, channel: Channel, shift: Shift): Promise<QuotaReading[]> {
  const meters = new OpenMeters(home);
  for (let look = 0; look < LOOKS && (await meters.read(channel, shift)); look += 1) {
    const full = meters.quotaOf(channel, shift).filter((reading) => pauseOn(shift.agent, [reading], null, reading.at));
    if (full.length > 0) return full;
    await sleep(LOOK_MS);
  }
  return [];
}

/** Where the vendor names no reset, or one already past, the pause lasts `timers.pause` and a shift then tries again. */
export async function noteLimit(
  home: Home,
  timers: Timers,
  { channel, shift }: { channel: Channel; shift: Shift },
  given: QuotaReading[],
): Promise<void> {
  const found = given.length > 0 ? given : await findReset(home, channel, shift);
  const at = Date.now();
  const readings: QuotaReading[] =
    found.length > 0 ? found : [{ at, window: "short", used: 100, resetsAt: at + timers.pause }];
  quotaJournal(home).append({ type: "quota-read", agent: shift.agent, source: sourceOf(channel, shift), readings });
}
