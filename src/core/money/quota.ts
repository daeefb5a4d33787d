/** What a vendor's reports of an account's quota mean: when its shifts pause, and whose the week's use was. */

import { clockTime } from "../text.ts";

export interface QuotaReading {
  at: number;
  window: "week" | "short";
  /** A percentage, of the whole account. */
  used: number;
  resetsAt: number;
  /** The points short of a full window at which shifts stop, where that is more than `LEAST_RESERVE`. */
  reserve?: number;
}

export interface Pause {
  agent: string;
  cause: "limit" | "ceiling";
  until: number;
}

/** Past a full window a vendor may bill extra usage without a word, so shifts stop short of it. */
const LEAST_RESERVE = 1;
const MOST_RESERVE = 20;
/** Reports further apart than this have more between them than one call of each seat. */
const ONE_ROUND_MS = 300_000;
/** Two reports of one window can differ a little in its end. */
const SAME_WINDOW_MS = 3_600_000;

const isSameWindow = (a: QuotaReading, b: QuotaReading): boolean => Math.abs(a.resetsAt - b.resetsAt) < SAME_WINDOW_MS;

/**
 * The figure is the whole account's, so its rise between two of a shift's calls is what all seats use in one round.
 * Twice the largest is kept free: one round has begun by the time a report is read, and the next may be larger.
 */
export function withReserve(reading: QuotaReading, last: QuotaReading | undefined): QuotaReading {
  if (!last || !isSameWindow(reading, last)) return reading;
  const rise = reading.at - last.at <= ONE_ROUND_MS ? reading.used - last.used : 0;
  const reserve = Math.min(MOST_RESERVE, Math.max(last.reserve ?? 0, 2 * rise));
  return reserve > LEAST_RESERVE ? { ...reading, reserve } : reading;
}

export function pauseOn(
  agent: string,
  readings: readonly QuotaReading[],
  ceiling: number | null,
  now: number,
): Pause | null {
  let longest: Pause | null = null;
  for (const { window, used, resetsAt: until, reserve = LEAST_RESERVE } of readings) {
    const isFull = used >= 100 - reserve;
    if (!isFull && (window !== "week" || ceiling === null || used < ceiling)) continue;
    if (until > (longest?.until ?? now)) longest = { agent, cause: isFull ? "limit" : "ceiling", until };
  }
  return longest;
}

export function pauseSentence({ agent, cause, until }: Pause): string {
  const why = cause === "limit" ? "its plan's usage limit" : "the ceiling that you set on the week's quota";
  return `${agent} has reached ${why}; work goes on at ${clockTime(until)}`;
}

/**
 * A shift's share of the week. Each rise in the account's figure goes to the shift that was first to report it, so that
 * shifts side by side count it once. A shift's first report only sets the mark: what came before was not its doing.
 */
export function shareOf(own: readonly QuotaReading[], others: readonly QuotaReading[]): number | null {
  const [first, ...rest] = own.filter(({ window }) => window === "week");
  if (!first) return null;
  const seen = [first, ...others.filter(({ window, resetsAt }) => window === "week" && resetsAt > first.at)];
  let share = 0;
  for (const reading of rest) {
    const earlier = seen.filter((other) => other.at <= reading.at && isSameWindow(other, reading));
    share += Math.max(0, reading.used - earlier.reduce((most, { used }) => Math.max(most, used), 0));
    seen.push(reading);
  }
  return share;
}
