/**
 * Agents report through files, which works in any sandbox and with no daemon.
 *
 * A file is written under a dotted name and renamed, so none is read half written. A request goes from `.request` to
 * `.taken` when a daemon sees it, and its answer appears as `.answer`.
 */

import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Envelope } from "../core/envelope.ts";
import { shellWord } from "../core/text.ts";
import { namesIn, unlessMissing } from "../system/files.ts";
import { inboxOf } from "./folder.ts";

export interface Message {
  verb: string;
  input: unknown;
}

/** Whether a file's arrival is news for the daemon. */
export const isNews = (name: string): boolean => /^[^.].*\.(?:hook|request)$|^exit$/.test(name);

/** Stands from the typing of a message until the next `done`, which it turns back. */
export const unreadMark = (folder: string): string => join(inboxOf(folder), ".unread");

export function dropFile(path: string, value: unknown): void {
  const draft = join(dirname(path), `.${basename(path)}`);
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, path);
}

/**
 * Always exits 0: a broken hook must never stand in an agent's way. To spare a process, it only marks its payload as
 * whole with an empty file, and the reader does the rename.
 */
export function hookLine(folder: string): string {
  return `cd ${shellWord(inboxOf(folder))} 2>/dev/null && cat >".$$" && true >"$$.hook"; exit 0`;
}

export type Arrival =
  | { kind: "hook"; path: string; payload: unknown }
  | { kind: "request"; path: string; message: unknown; answer: (envelope: Envelope) => void };

/** A hook's payload can hold a whole file that the agent wrote; one beyond this is only a sign of life. */
const LARGEST_MESSAGE = 8_000_000;

function contentsOf(path: string, size: number): unknown {
  try {
    return size > LARGEST_MESSAGE ? null : JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return null;
  }
}

/** What waits in a shift's inbox, oldest first. Requests are marked as taken. */
export function arrivals(folder: string): Arrival[] {
  const inbox = inboxOf(folder);
  const names = namesIn(inbox).filter((name) => /^[^.].*\.(?:hook|request|taken)$/.test(name));
  for (const name of names.filter((one) => /^\d+\.hook$/.test(one)))
    unlessMissing(() => renameSync(join(inbox, `.${basename(name, ".hook")}`), join(inbox, name)), null);
  return names
    .map((name) => ({ file: join(inbox, name), stat: statSync(join(inbox, name)) }))
    .toSorted((a, b) => a.stat.mtimeMs - b.stat.mtimeMs || a.file.localeCompare(b.file, "en", { numeric: true }))
    .map(({ file, stat }): Arrival => {
      const contents = contentsOf(file, stat.size);
      if (file.endsWith(".hook")) return { kind: "hook", path: file, payload: contents };
      const stem = file.replace(/\.\w+$/, "");
      const path = `${stem}.taken`;
      if (file !== path) renameSync(file, path);
      const answer = (envelope: Envelope): void => {
        dropFile(`${stem}.answer`, envelope);
        rmSync(path, { force: true });
      };
      return { kind: "request", path, message: contents, answer };
    });
}
