/** By host, when its rate limit resets. No call goes there before. */

import { Postponed } from "../core/refusal.ts";
import { clockTime } from "../core/text.ts";

/** After a limit that names no reset time. GitHub may ban a client that keeps asking, so the wait doubles. */
const REST_MS = { least: 60_000, most: 3_600_000 };

const limits = new Map<string, { until: number; restMs: number }>();

export function requireUnlimited(host: string): void {
  const until = limits.get(host)?.until ?? 0;
  if (until > Date.now()) throw new Postponed(`The rate limit of ${host} is spent until ${clockTime(until)}.`, until);
}

/** The time in a `Retry-After` header, which gives seconds or a date. NaN without one. */
export const retryTime = (header: string | null | undefined): number =>
  /^\d+$/.test(header ?? "") ? Date.now() + Number(header) * 1000 : Date.parse(header ?? "");

/** `reset` is the time that the forge named, if it named one. */
export function noteRateLimit(host: string, reset: number): void {
  const now = Date.now();
  const last = limits.get(host) ?? { until: 0, restMs: 0 };
  if (reset > now) return void limits.set(host, { until: reset, restMs: 0 });
  // Calls that were under way together met the same limit.
  if (last.until > now) return;
  const isRepeat = now - last.until < REST_MS.most / 4;
  const restMs = Math.min(Math.max(REST_MS.least, isRepeat ? 2 * last.restMs : 0), REST_MS.most);
  limits.set(host, { until: now + restMs, restMs });
}
