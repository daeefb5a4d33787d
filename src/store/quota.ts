/** What vendors have reported of the account's quota, in the machine's journal. Pauses follow from it. */

import { pauseOn, type Pause, type QuotaReading } from "../core/money/quota.ts";
import type { Home } from "./home.ts";
import { readPlan } from "./plan.ts";
import { machineScope, type Scope } from "./scope.ts";

export interface QuotaReport {
  agent: string;
  /** The shift that was told. */
  source: string;
  readings: QuotaReading[];
}

type QuotaEvent =
  | ({ type: "quota-read" } & QuotaReport)
  /** A person says that the limit is over, as after a change of plan or account. */
  | { type: "quota-forgotten"; agent: string };

export const quotaJournal = (home: Home): Scope<QuotaEvent> => machineScope(home, ["quota-read", "quota-forgotten"]);

export function quotaReports(home: Home, agent: string): QuotaReport[] {
  const events = quotaJournal(home)
    .events()
    .filter((event) => event.agent === agent);
  return events
    .slice(events.findLastIndex(({ type }) => type === "quota-forgotten") + 1)
    .filter((event) => event.type === "quota-read");
}

export function currentPause(home: Home, agent: string): Pause | null {
  const readings = quotaReports(home, agent).flatMap((report) => report.readings);
  return readings.length === 0 ? null : pauseOn(agent, readings, readPlan(home)?.ceiling ?? null, Date.now());
}
