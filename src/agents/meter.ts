/** Reads what a shift has spent from its agent's own records, while it runs or after. */

import { closeSync, openSync, readSync, statSync } from "node:fs";
import type { Usage } from "../core/channel/channel.ts";
import type { Env } from "../core/environment.ts";
import { withReserve, type QuotaReading } from "../core/money/quota.ts";

export interface Reading extends Usage {
  quota: QuotaReading[];
}

export interface Meter {
  /** Reads only what is new. Null while the agent has recorded nothing. */
  read(): Promise<Reading | null>;
  /** The folders in which its records grow. Empty until they are found. */
  folders(): string[];
}

export interface Metering {
  open(shift: { folder: string; model: string; env: Env }): Meter;
  hasPrice(model: string): Promise<boolean>;
}

const CHUNK_BYTES = 262_144;
const NEWLINE = 0x0a;

/** Follows JSONL files that another program appends to. */
export class Tails {
  private readonly offsets = new Map<string, number>();

  /** The whole lines since the last call that match `wanted`. Most of a transcript is not worth parsing. */
  *entries<Entry>(path: string, wanted: RegExp): Generator<Entry> {
    let position = this.offsets.get(path) ?? 0;
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= position) return;
    const descriptor = openSync(path, "r");
    try {
      let pending: Buffer[] = [];
      for (;;) {
        const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
        const chunk = buffer.subarray(0, readSync(descriptor, buffer, 0, CHUNK_BYTES, position));
        if (chunk.length === 0) return;
        const end = chunk.lastIndexOf(NEWLINE) + 1;
        if (end > 0) {
          const lines = Buffer.concat([...pending, chunk.subarray(0, end)])
            .toString()
            .split("\n");
          this.offsets.set(path, position + end);
          pending = [];
          for (const line of lines) if (wanted.test(line)) yield* parsed<Entry>(line);
        }
        pending.push(chunk.subarray(end));
        position += chunk.length;
      }
    } finally {
      closeSync(descriptor);
    }
  }
}

function parsed<Entry>(line: string): Entry[] {
  try {
    return [JSON.parse(line) as Entry];
  } catch {
    // A writer that was killed can leave a torn line.
    return [];
  }
}

/** Adds a vendor's report of one window, if it is whole and says something new. `resetsAt` is in epoch seconds. */
export function noteQuota(
  readings: QuotaReading[],
  { at, window, used, resetsAt }: Pick<QuotaReading, "at" | "window"> & { used: unknown; resetsAt: unknown },
): void {
  if (typeof used !== "number" || typeof resetsAt !== "number") return;
  const last = readings.findLast((reading) => reading.window === window);
  if (last?.used === used && last.resetsAt === resetsAt * 1000) return;
  readings.push(withReserve({ at, window, used, resetsAt: resetsAt * 1000 }, last));
}
