/**
 * Append-only JSONL. An event is on disk before `append` returns.
 *
 * A last line with no newline is a torn write, and is dropped. Damage anywhere else is reported and never overwritten.
 */

import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { unlessMissing } from "../system/files.ts";

export interface JournalContents<Event> {
  /** Every event up to the damage, if there is any. */
  events: Event[];
  damagedLine: number | null;
}

const NEWLINE = 0x0a;

function isEvent(value: unknown): boolean {
  return typeof value === "object" && value !== null && "type" in value && "at" in value;
}

export function readJournal<Event>(path: string): JournalContents<Event> {
  const lines = unlessMissing(() => readFileSync(path, "utf8"), "")
    .split("\n")
    .slice(0, -1);
  const events: Event[] = [];
  for (const line of lines) {
    let event: unknown;
    try {
      event = JSON.parse(line);
    } catch {
      event = null;
    }
    if (!isEvent(event)) return { events, damagedLine: events.length + 1 };
    events.push(event as Event);
  }
  return { events, damagedLine: null };
}

export function appendToJournal(path: string, event: { type: string; at: number }): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, "a+", 0o600);
  try {
    const { size } = fstatSync(descriptor);
    const last = Buffer.from([NEWLINE]);
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    if (last[0] !== NEWLINE) ftruncateSync(descriptor, readFileSync(path).lastIndexOf(NEWLINE) + 1);
    writeFileSync(descriptor, `${JSON.stringify(event)}\n`);
    fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
