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

function eventIn<Event>(line: string): Event | null {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value !== null && "type" in value && "at" in value ? (value as Event) : null;
  } catch {
    return null;
  }
}

export function readJournal<Event>(path: string): JournalContents<Event> {
  const lines = unlessMissing(() => readFileSync(path, "utf8"), "")
    .split("\n")
    .slice(0, -1);
  const events: Event[] = [];
  for (const line of lines) {
    const event = eventIn<Event>(line);
    if (!event) return { events, damagedLine: events.length + 1 };
    events.push(event);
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

export interface JournalEnd<Event> {
  first: Event | null;
  /** Oldest first. */
  recent: Event[];
}

/** A journal's first event, and its events from `since` on. It parses no others, and passes over damage. */
export function readJournalSince<Event extends { at: number }>(path: string, since: number): JournalEnd<Event> {
  const bytes = unlessMissing(() => readFileSync(path), Buffer.alloc(0));
  const recent: Event[] = [];
  for (let end = bytes.lastIndexOf(NEWLINE); end > 0;) {
    const start = bytes.lastIndexOf(NEWLINE, end - 1) + 1;
    const event = eventIn<Event>(bytes.toString("utf8", start, end));
    if (event && event.at < since) break;
    if (event) recent.push(event);
    end = start - 1;
  }
  return {
    first: eventIn<Event>(bytes.toString("utf8", 0, Math.max(0, bytes.indexOf(NEWLINE)))),
    recent: recent.toReversed(),
  };
}
