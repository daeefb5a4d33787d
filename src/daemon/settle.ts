import type { Env } from "../core/environment.ts";
import type { Home } from "../store/home.ts";
import { isLocked, waitForLock } from "../system/lock.ts";
import { LiveFactory } from "./factory.ts";
import { lockFile } from "./protocol.ts";

const PATIENCE_MS = 120_000;

/** Stands in for a daemon just long enough to record the warden's verdict on one channel and checkpoint its work. */
export async function settleChannel(home: Home, id: string, env: Env, self: readonly string[]): Promise<void> {
  // Clocks often end together, and each channel takes its turn.
  using _turn = await waitForLock(home.path("settle.lock"));
  if (isLocked(lockFile(home))) return;
  using _daemon = await waitForLock(lockFile(home), AbortSignal.timeout(PATIENCE_MS));
  // The loop's own timers keep no process alive.
  setInterval(() => undefined, PATIENCE_MS);
  const factory = new LiveFactory(home, env, self);
  factory.takeUp(id);
  await factory.until(
    id,
    ({ shifts, ranOut, hold, step }) =>
      shifts.every(({ closed }) => closed) && (!ranOut || hold !== null || step !== "work"),
    AbortSignal.timeout(PATIENCE_MS),
  );
  await factory.night.told();
}
