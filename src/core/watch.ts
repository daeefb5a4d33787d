/** The warden's rule: which live shifts must stop now, and why. */

import { overrun, type Overrun } from "./allowance.ts";
import { liveShifts, type Channel, type Shift, type Usage } from "./channel.ts";
import { pauseOn, type QuotaReading } from "./quota.ts";
import type { Plan } from "./spend.ts";

export type Verdict =
  /** `since` names the allowance, as a person may have given a new one before this is read. */
  | { kind: "ran-out"; cause: Overrun; since: number }
  /** A usage limit or the ceiling. The readings say until when, where that is known. */
  | { kind: "limited"; readings: QuotaReading[] };

export interface Meters {
  usageOf(shift: Shift): Usage | null;
  /** From every shift on the agent, closed or open. */
  readingsOf(agent: string): QuotaReading[];
}

/** Any sign-in but an API key may be a subscription, whose limit must not be run into paid extra usage. */
export function needsWarden(channel: Channel, plan: Plan | null): boolean {
  return liveShifts(channel).some(({ hooks }) => channel.allowance !== null || (hooks && plan?.name !== "api"));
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
  const readings = meters.readingsOf(shift.agent);
  const pause = pauseOn(shift.agent, readings, plan?.ceiling ?? null, now);
  if (!pause) return null;
  const causes = readings.filter((reading) => pauseOn(shift.agent, [reading], plan?.ceiling ?? null, now));
  return { kind: "limited", readings: causes.filter(({ resetsAt }) => resetsAt === pause.until).slice(-1) };
}
