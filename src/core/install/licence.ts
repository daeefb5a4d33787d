/** Where a person stands with a distributor. At worst no new channel opens; those that exist are never touched. */

import { count } from "../text.ts";
import { DAY_MS, daysSince } from "./counter.ts";

/** What a key's signature covers. */
export interface Terms {
  subscription: string;
  expiresAt: number;
}

export interface Entitlement {
  state: "licensed" | "trial" | "lapsed";
  message: string;
}

/** A key that could not be renewed, as on a machine that is offline, works for this long past its date. */
const GRACE_DAYS = 7;

const day = (time: number): string => new Date(time).toISOString().slice(0, 10);

export function entitlementOf(terms: Terms | null, trial: { firstAt: number; days: number }, now: number): Entitlement {
  const lastsUntil = terms ? terms.expiresAt + GRACE_DAYS * DAY_MS : 0;
  if (terms && now < terms.expiresAt) return { state: "licensed", message: `Licensed until ${day(terms.expiresAt)}.` };
  if (terms && now < lastsUntil) {
    const message = `The key ran out on ${day(terms.expiresAt)}, and works until ${day(lastsUntil)} unless it is renewed.`;
    return { state: "licensed", message };
  }
  const left = trial.days - daysSince(trial.firstAt, now);
  const ranOut = terms ? `The key ran out on ${day(terms.expiresAt)}. ` : "";
  if (left > 0) return { state: "trial", message: `${ranOut}The trial has ${count(left, "day")} left.` };
  const cause = terms ? `The licence ran out on ${day(terms.expiresAt)}` : "The trial is over";
  return { state: "lapsed", message: `${cause}, so no new channel opens. The channels that you have work as before.` };
}

export const opensChannel = (verb: string, input: { action?: unknown; approve?: unknown }): boolean =>
  ["start", "do", "take"].includes(verb) ||
  (verb === "loop" && input.action === "start") ||
  (verb === "propose" && Boolean(input.approve));
