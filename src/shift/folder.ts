/** A shift's private folder. The daemon and the shim meet here, and nowhere else. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Seat } from "../core/channel.ts";
import { readJson } from "../system/files.ts";

/** Names a shift's folder in its pane. */
export const SHIFT_VARIABLE = "WAYARI_SHIFT";

/** Who sits in a shift. */
export interface Sitter {
  channel: string;
  shift: number;
  member: string;
  seat: Seat;
  worktree: string;
  /** Names the shift's process tree. */
  mark: string;
}

export const sitterFile = (folder: string): string => join(folder, "sitter.json");
export const inboxOf = (folder: string): string => join(folder, "inbox");
export const exitFile = (folder: string): string => join(inboxOf(folder), "exit");
export const paneLog = (folder: string): string => join(folder, "pane.log");

export const readSitter = (folder: string): Sitter | null => readJson<Sitter>(sitterFile(folder));

/** While this file stands, the guard lets a push through, and that push removes it. It is git config, which the guard includes. */
export const pushPass = (folder: string): string => join(inboxOf(folder), ".push-pass");

export const allowOnePush = (folder: string): void => writeFileSync(pushPass(folder), "");
