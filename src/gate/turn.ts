/** In a `serial` repository, a gate that a person runs takes turns with the channels. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "../core/trunk.ts";
import { listChannels } from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { waitForLock } from "../system/lock.ts";

const LOOK_MS = 250;

export async function waitForShiftsToEnd(
  home: Home,
  { commonDir }: Repository,
  progress: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let told = ""; ; await sleep(LOOK_MS, null, { signal })) {
    const working = listChannels(home, "unsettled").channels.find(
      ({ serial, repository, shifts }) =>
        serial && repository.commonDir === commonDir && shifts.some(({ closed }) => !closed),
    );
    if (!working) return;
    if (told !== working.id)
      progress(`Waiting for the shift in ${working.id}, as this repository runs one thing at a time.`);
    told = working.id;
  }
}

export async function waitForGatesToEnd(home: Home, repository: Repository, signal: AbortSignal): Promise<void> {
  using _turn = await waitForLock(home.repository(repository, "serial.lock"), signal);
}
