/** The machine's gate queue: first come, first served, one at a time, or two while the load is under half the cores. */

import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasRoomForGate } from "../core/channel/admission.ts";
import type { Home } from "../store/home.ts";
import { namesIn } from "../system/files.ts";
import { isLocked, takeLock, waitForLock, type Lock } from "../system/lock.ts";
import { machineLoad } from "../system/machine.ts";

const LOOK_MS = 100;

/** Whether no live ticket is older. Tickets whose holders died are thrown away. */
function isFirst(home: Home, ticket: string): boolean {
  return namesIn(home.path("gate-queue"))
    .filter((other) => other < ticket)
    .every((other) => {
      const path = home.path("gate-queue", other);
      if (isLocked(path)) return false;
      rmSync(path, { force: true });
      return true;
    });
}

/** `isLast` lets every other gate go first, even those that come later. */
export async function waitForGateSlot(
  home: Home,
  onWait: () => void,
  signal?: AbortSignal,
  isLast = false,
): Promise<Lock> {
  const ticket = `${isLast ? "last-" : ""}${Date.now()}-${process.pid}`;
  const ticketPath = home.create().path("gate-queue", ticket);
  using _ticket = await waitForLock(ticketPath, signal);
  const slot = (number: number): string => home.path(`gate-slot-${number}.lock`);
  try {
    for (let looks = 0; ; looks += 1) {
      if (isFirst(home, ticket)) {
        const [first, second] = [takeLock(slot(1)), takeLock(slot(2))];
        if (first && second) second[Symbol.dispose]();
        const free = first ?? second;
        if (free && hasRoomForGate(first && second ? 0 : 1, machineLoad())) return free;
        free?.[Symbol.dispose]();
      }
      if (looks === 0) onWait();
      await sleep(LOOK_MS, null, { signal });
    }
  } finally {
    rmSync(ticketPath, { force: true });
  }
}
