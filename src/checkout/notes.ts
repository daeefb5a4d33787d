/** What Wayari remembers about one of its checkouts. It lives in the checkout's git folder, and goes with it. */

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readJson, readText } from "../system/files.ts";
import { writeJson } from "../system/write.ts";

export interface Leftover {
  by: "setup" | "gate";
  /** Its size and time when it was noted. A file that has changed since is somebody's work. */
  stamp: string;
}

export interface CheckoutNotes {
  /** Written last, so that a checkout without it was cut short and is made again. */
  whole?: true;
  slot?: number;
  /** A fingerprint of what the last successful set-up depended on. */
  setUpFor?: string;
  /** The ignored paths that set-up made or copied in. */
  setUpMade?: string[];
  /** The process tree of the last set-up, which a crash can leave running. */
  setUpMark?: string;
  /** Wayari moved the checkout, and could not bring its submodules along. */
  submodulesBehind?: boolean;
  /** Files that git does not ignore and that nobody wrote: what an install or a check left. */
  leftovers?: Record<string, Leftover>;
}

function notesPath(dir: string): string | null {
  // In the person's own checkout `.git` is a folder, and Wayari keeps no notes.
  if (!statSync(join(dir, ".git"), { throwIfNoEntry: false })?.isFile()) return null;
  const gitDir = /^gitdir: (.*)$/m.exec(readText(join(dir, ".git")) ?? "")?.[1];
  return gitDir ? resolve(dir, gitDir, "wayari.json") : null;
}

export function readNotes(dir: string): CheckoutNotes {
  const path = notesPath(dir);
  return (path && readJson<CheckoutNotes>(path)) || {};
}

export function updateNotes(dir: string, change: CheckoutNotes): void {
  const path = notesPath(dir);
  if (!path) throw new Error(`${dir} is no longer a checkout.`);
  writeJson(path, { ...readNotes(dir), ...change });
}
