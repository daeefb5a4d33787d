/** Counts the app's launches. Nothing but the app's launch calls `countLaunch`. */

import { afterLaunch, daysSince, isCountingOff, noLaunches, type Launches } from "../core/install/counter.ts";
import type { Home } from "../store/home.ts";
import { readJson } from "../system/files.ts";
import { writeJson } from "../system/write.ts";
import { askDistributor } from "./distributor.ts";
import { distributionOf, VERSION, type Installation } from "./package.ts";

const launchesFile = (home: Home): string => home.path("launches.json");

/** The first call starts the trial's clock. */
export function launchesOf(home: Home): Launches {
  const stored = readJson<Launches>(launchesFile(home));
  const launches = stored ?? noLaunches(Date.now());
  if (!stored) writeJson(launchesFile(home.create()), launches);
  return launches;
}

export async function countLaunch({ home, env, self }: Installation): Promise<void> {
  const counter = isCountingOff(env) ? undefined : distributionOf(self).counter;
  const { launches, events } = afterLaunch(launchesOf(home), Date.now());
  if (counter) launches.id ??= crypto.randomUUID();
  // Written first, so that no failure can make an eighth request.
  writeJson(launchesFile(home), launches);
  if (!counter) return;
  const properties = {
    version: VERSION,
    os: process.platform,
    launch_count: launches.count,
    days_since_first_launch: daysSince(launches.firstAt, Date.now()),
    $process_person_profile: false,
    $geoip_disable: true,
  };
  const url = `${counter.host.replace(/\/$/, "")}/i/v0/e/`;
  for (const event of events)
    await askDistributor(url, { api_key: counter.key, event, distinct_id: launches.id, properties });
}
