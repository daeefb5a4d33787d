/** The launch counter's rule: seven events in the life of an install. */

import type { Env } from "../environment.ts";

export const DAY_MS = 86_400_000;

const LAUNCHES = [1, 2, 3, 5, 10];
const DAYS = [7, 30];

export interface Launches {
  count: number;
  /** The trial's clock starts here too. */
  firstAt: number;
  /** The events whose moment has come, whether they were sent or not. */
  passed: string[];
  id?: string;
}

export const noLaunches = (now: number): Launches => ({ count: 0, firstAt: now, passed: [] });

export const daysSince = (time: number, now: number): number => Math.max(0, Math.floor((now - time) / DAY_MS));

export function isCountingOff({ DO_NOT_TRACK = "", WAYARI_TELEMETRY = "" }: Env): boolean {
  const no = /^(?:0|false|off|no)$/i;
  return (DO_NOT_TRACK.trim() !== "" && !no.test(DO_NOT_TRACK.trim())) || no.test(WAYARI_TELEMETRY.trim());
}

export function afterLaunch(before: Launches, now: number): { launches: Launches; events: string[] } {
  const count = before.count + 1;
  const events = [
    ...LAUNCHES.filter((launch) => launch === count).map((launch) => `launch_${launch}`),
    ...DAYS.filter((days) => daysSince(before.firstAt, now) >= days).map((days) => `open_after_${days}_days`),
  ].filter((event) => !before.passed.includes(event));
  return { launches: { ...before, count, passed: [...before.passed, ...events] }, events };
}
