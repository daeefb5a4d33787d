import { messageOf } from "../core/refusal.ts";

/** A detached daemon's standard error is daemon.log. */
export function logFault(where: string, error: unknown): void {
  process.stderr.write(`${new Date().toISOString()} ${where}: ${messageOf(error)}\n`);
}
