/** Marks the tool calls that a shift has begun and not ended. They are files, so a new daemon knows them too. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Signal } from "../agents/agent.ts";
import { namesIn } from "../system/files.ts";

const marksOf = (folder: string): string => join(folder, "running");
const markOf = (folder: string, call: string): string => join(marksOf(folder), call.replace(/\W/g, "_").slice(0, 100));

export function noteCommands(folder: string, signal: Signal): void {
  // A call that was refused never reports its end, but no call outlasts its turn.
  if (signal.kind === "turn-ended" || signal.kind === "turn-failed")
    rmSync(marksOf(folder), { recursive: true, force: true });
  if (signal.kind !== "working") return;
  if (signal.ended) rmSync(markOf(folder, signal.ended), { force: true });
  if (!signal.began) return;
  mkdirSync(marksOf(folder), { recursive: true });
  writeFileSync(markOf(folder, signal.began), "");
}

export const isRunningCommand = (folder: string): boolean => namesIn(marksOf(folder)).length > 0;
