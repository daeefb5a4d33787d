import { writeSync } from "node:fs";
import { messageOf } from "../core/refusal.ts";

/** A detached daemon's standard error is daemon.log. */
export function logFault(where: string, error: unknown): void {
  try {
    writeSync(2, `${new Date().toISOString()} ${where}: ${messageOf(error)}\n`);
  } catch {
    // On a full disk the log fails too, and that must not end the daemon or the warden.
  }
}
