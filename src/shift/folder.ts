/** A shift's private folder. The daemon and the shim meet here, and nowhere else. */

import { join } from "node:path";
import type { Seat } from "../core/channel/channel.ts";
import { readJson } from "../system/files.ts";

/** Names a shift's folder in its pane. */
export const SHIFT_VARIABLE = "WAYARI_SHIFT";

/** Runs Wayari as the judge of one edit. */
export const EDIT_HOOK_ARGUMENT = "--edit-hook";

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
/** What git said when the agent last tried to hand in. */
export const gitFaultFile = (folder: string): string => join(inboxOf(folder), ".git-fault");
export const paneLog = (folder: string): string => join(folder, "pane.log");

export const readSitter = (folder: string): Sitter | null => readJson<Sitter>(sitterFile(folder));
