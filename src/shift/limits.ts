/** Writes down a usage limit that a shift met, or would meet, so that every channel on its vendor pauses. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "../agents/agent.ts";
import type { Channel, Shift } from "../core/channel/channel.ts";
import { pauseOn, type QuotaReading } from "../core/money/quota.ts";
import type { Timers } from "../core/timers.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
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

/**
 * Asks the vendor before a shift's first call, as the person's own work may have filled the quota, and that call would
 * be paid extra usage. An account that cannot be asked still reports its quota with each answer.
 *
 * A CLI that is slow to say does not hold the launch. Its answer is written down whenever it comes, and the warden then
 * stops the shift, which is the same program and has started later.
 */
export async function isQuotaSpent(context: ChannelContext, shift: Shift, agent: Agent): Promise<boolean> {
  const { home, channel, env, settings, signal } = context;
  const { timers } = settings;
  const plan = readPlan(home);
  if (plan?.name === "api" || !agent.askQuota) return false;

  const unwanted = new AbortController();
  const deadline = setTimeout(() => unwanted.abort(), Math.max(timers.network, timers.quota)).unref();
  const answer = agent
    .askQuota(shift.model, env, unwanted.signal)
    .catch(() => [])
    .then(async (readings) => {
      clearTimeout(deadline);
      if (!pauseOn(shift.agent, readings, plan?.ceiling ?? null, Date.now())) return false;
      await noteLimit(home, timers, { channel, shift }, readings);
      return true;
    });
  try {
    const isSpent = await Promise.race([answer, sleep(timers.quota, false, { signal, ref: false })]);
    signal.throwIfAborted();
    return isSpent;
  } catch (error) {
    unwanted.abort();
    throw error;
  }
}
