/** What a vendor's reports of an account's quota mean: when its shifts pause, and whose the week's use was. */

import { clockTime } from "../text.ts";

export interface QuotaReading {
  at: number;
  window: "week" | "short";
  /** A percentage, of the whole account. */
  used: number;
  resetsAt: number;
}

export interface Pause {
  agent: string;
  cause: "limit" | "ceiling";
  until: number;
}

/** Past a full window a vendor may bill extra usage without a word, so shifts stop one point short of it. */
const NEARLY_FULL = 99;

export function pauseOn(
  agent: string,
  readings: readonly QuotaReading[],
  ceiling: number | null,
  now: number,
): Pause | null {
  let longest: Pause | null = null;
  for (const { window, used, resetsAt: until } of readings) {
    const isFull = used >= NEARLY_FULL;
    if (!isFull && (window !== "week" || ceiling === null || used < ceiling)) continue;
    if (until > (longest?.until ?? now)) longest = { agent, cause: isFull ? "limit" : "ceiling", until };
  }
  return longest;
}

export function pauseSentence({ agent, cause, until }: Pause): string {
  const why = cause === "limit" ? "its plan's usage limit" : "the ceiling that you set on the week's quota";
  return `${agent} has reached ${why}; work goes on at ${clockTime(until)}`;
}

/** Two reports of one week can differ a little in its end. */
const SAME_WEEK_MS = 3_600_000;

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
    const earlier = seen.filter(
      ({ at, resetsAt }) => at <= reading.at && Math.abs(resetsAt - reading.resetsAt) < SAME_WEEK_MS,
    );
    share += Math.max(0, reading.used - earlier.reduce((most, { used }) => Math.max(most, used), 0));
    seen.push(reading);
  }
  return share;
}
