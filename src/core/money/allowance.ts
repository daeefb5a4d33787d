/** A channel's clock and cap, and the one rule that says when either has ended. */

import type { Channel, Shift, Usage } from "../channel/channel.ts";
import type { Refusal } from "../refusal.ts";
import { amountIn, type Unit } from "./spend.ts";
import { clockTime } from "../text.ts";

export interface Cap {
  unit: Unit;
  amount: number;
  /** It counts from the arming: this shift and later ones, less what the open ones had spent by then. */
  fromShift: number;
  spentBefore: number;
}

export interface Allowance {
  since: number;
  until: number | null;
  cap: Cap | null;
}

/** `unmetered`: there is a cap, and spend that cannot be measured against it. `adopted`: it was spent on another machine. */
export type Overrun = "clock" | "cap" | "unmetered" | "adopted";

export const overrunPhrase = (cause: Overrun): string => `the channel's ${cause === "clock" ? "clock" : "cap"} ended`;

/** A vendor's first quota report trails its first answer, so its absence means nothing until both of these have passed. */
const QUOTA_PATIENCE = { calls: 5, ms: 60_000 };

type UsageOf = (shift: Shift) => Usage | null;

const recorded: UsageOf = ({ usage }) => usage;

export function spentAgainst(channel: Channel, cap: Cap, usageOf: UsageOf = recorded): number {
  const counted = channel.shifts.slice(cap.fromShift - 1);
  return counted.reduce((sum, shift) => sum + (usageOf(shift)?.[cap.unit] ?? 0), 0) - cap.spentBefore;
}

/** `usageOf` gives a shift's spend so far. The journal alone knows only that of closed shifts. */
export function overrun(channel: Channel, now: number, usageOf: UsageOf = recorded): Overrun | null {
  const { until = null, cap = null } = channel.allowance ?? {};
  if (until !== null && now >= until) return "clock";
  if (!cap) return null;
  if (spentAgainst(channel, cap, usageOf) >= cap.amount) return "cap";
  const isUnmetered = (shift: Shift): boolean => {
    const usage = usageOf(shift);
    if (!usage?.calls || typeof usage[cap.unit] === "number") return false;
    if (cap.unit === "dollars") return true;
    return usage.calls >= QUOTA_PATIENCE.calls && (shift.endedAt ?? now) - shift.startedAt >= QUOTA_PATIENCE.ms;
  };
  return channel.shifts.slice(cap.fromShift - 1).some(isUnmetered) ? "unmetered" : null;
}

/** "until Sat Jan 02 06:00 GMT+0100, with a cap of $20.00" */
export function allowancePhrase(allowance: Allowance | null): string {
  const { until = null, cap = null } = allowance ?? {};
  const clock = until === null ? "until the work is done" : `until ${clockTime(until)}`;
  return `${clock}, with ${cap ? `a cap of ${amountIn(cap.unit, cap.amount)}` : "no cap"}`;
}

/** The flags that give as much again. */
export function allowanceFlags(allowance: Allowance | null, withCap = true): string[] {
  const { since = 0, until = null, cap = null } = allowance ?? {};
  const minutes = until === null ? null : Number(((until - since) / 60_000).toPrecision(4));
  const clock = minutes === null ? [] : [minutes % 60 === 0 ? `--hours ${minutes / 60}` : `--minutes ${minutes}`];
  const limit = cap && withCap ? [`--limit ${cap.amount}${cap.unit === "share" ? "%" : ""}`] : [];
  return [...clock, ...limit];
}

function armLine({ id, allowance }: Channel, withCap: boolean): string {
  const flags = allowanceFlags(allowance, withCap);
  return [`wayari arm ${id}`, ...(flags.length > 0 ? flags : ["--hours <hours>"])].join(" ");
}

/** Sets an idle crew going. A plain `arm` would take its clock and cap away. */
export const goOnLine = ({ id, allowance }: Channel): string => `wayari ${allowance ? "resume" : "arm"} ${id}`;

export function overrunHold(channel: Channel, cause: Overrun): Refusal {
  const { id, allowance } = channel;
  const { until = null, cap = null } = allowance ?? {};
  const kept = "The crew is stopped, and its work is kept.";
  const next = [armLine(channel, cause !== "unmetered"), `wayari cost ${id}`];
  if (cause === "clock" || !cap)
    return { reason: "clock-ended", message: `Its clock ended at ${clockTime(until ?? 0)}. ${kept}`, next };
  const amount = amountIn(cap.unit, cap.amount);
  if (cause === "cap") return { reason: "cap-reached", message: `It has spent its cap of ${amount}. ${kept}`, next };
  if (cause === "adopted") {
    const message = `It has a cap of ${amount}, and only the machine that it came from knows what is left. ${kept}`;
    return { reason: "cap-unmetered", message, next: next.slice(0, 1) };
  }
  const why = cap.unit === "dollars" ? "a model with no known price answered" : "the agent reports no quota";
  return { reason: "cap-unmetered", message: `Its cap of ${amount} cannot be kept, as ${why}. ${kept}`, next };
}
