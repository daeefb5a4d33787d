/** Kernel locks: one is released when its holder ends, however it ends. */

import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";

export type Lock = Disposable;

const RETRY_MS = 25;

export function takeLock(path: string): Lock | null {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, "a", 0o600);
  if (tryLock(descriptor)) return { [Symbol.dispose]: () => closeSync(descriptor) };
  closeSync(descriptor);
  return null;
}

export function isLocked(path: string): boolean {
  using lock = takeLock(path);
  return lock === null;
}

/** Retries on a timer, because the library's own wait parks one of Node's four worker threads and cannot be cancelled. */
export async function waitForLock(path: string, signal?: AbortSignal): Promise<Lock> {
  for (;;) {
    const lock = takeLock(path);
    if (lock) return lock;
    await sleep(RETRY_MS, null, { signal });
  }
}
