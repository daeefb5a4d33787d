/** The warden's rule: which live shifts must stop now, and why. */

import { overrun, type Overrun } from "./allowance.ts";
import { type Channel, type Shift, type Usage } from "../channel/channel.ts";
import { pauseOn, type QuotaReading } from "./quota.ts";
import type { Plan } from "./spend.ts";

export type Verdict =
  /** `since` names the allowance, as a person may have given a new one before this is read. */
  | { kind: "ran-out"; cause: Overrun; since: number }
  /** A usage limit or the ceiling. The readings say until when, where that is known. */
  | { kind: "limited"; readings: QuotaReading[] };

export interface Meters {
  usageOf(shift: Shift): Usage | null;
  /** From every shift on the same agent, closed or open. */
  readings: readonly QuotaReading[];
}

/** Any sign-in but an API key may be a subscription, whose limit must not be run into paid extra usage. */
export function needsWarden(channel: Channel, plan: Plan | null): boolean {
  return channel.shifts.some(
    ({ closed, hooks }) => !closed && (channel.allowance !== null || (hooks && plan?.name !== "api")),
  );
}

export function verdictOn(
  channel: Channel,
  shift: Shift,
  meters: Meters,
  plan: Plan | null,
  now: number,
): Verdict | null {
  const cause = overrun(channel, now, (other) => (other.closed ? other.usage : meters.usageOf(other)));
  if (cause) return { kind: "ran-out", cause, since: channel.allowance?.since ?? 0 };
  const { readings } = meters;
  const pause = pauseOn(shift.agent, readings, plan?.ceiling ?? null, now);
  if (!pause) return null;
  const causes = readings.filter((reading) => pauseOn(shift.agent, [reading], plan?.ceiling ?? null, now));
  return { kind: "limited", readings: causes.filter(({ resetsAt }) => resetsAt === pause.until).slice(-1) };
}

/** Whether the machine should stay awake for a channel: it will move on, now or after a pause, with no person. */
export function hasWork(channel: Channel): boolean {
  const { step, staffing, hold, stopped, ending, mergeOrder, shifts } = channel;
  const open = shifts.filter(({ closed }) => !closed);
  if (open.length > 0) return open.some(({ question }) => question === null);
  if (mergeOrder || (channel.grant?.state === "given" && !ending && !hold && !stopped)) return true;
  return !hold && !stopped && !ending && step !== "ready" && (step !== "work" || staffing !== null);
}
