/** By host, when its rate limit resets. No call goes there before. */

import { Postponed } from "../core/refusal.ts";
import { clockTime } from "../core/text.ts";

/** How long to wait after a limit that names no reset time. */
export const LEAST_REST_MS = 60_000;

export const limitedUntil = new Map<string, number>();

export function requireAllowance(host: string): void {
  const until = limitedUntil.get(host) ?? 0;
  if (until > Date.now()) throw new Postponed(`The rate limit of ${host} is spent until ${clockTime(until)}.`, until);
}
