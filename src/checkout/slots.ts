/** Gives each checkout a number that no other has, for its ports and its database. Slot 0 is the person's own checkout. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import type { Home } from "../store/home.ts";
import { hasCode, namesIn, readText } from "../system/files.ts";

export function takeSlot(home: Home, dir: string): number {
  mkdirSync(home.create().path("slots"), { recursive: true });
  const taken = new Set(namesIn(home.path("slots")));
  // A checkout that is made again keeps its number.
  const own = [...taken].find((name) => readText(home.path("slots", name)) === dir);
  if (own) return Number(own);
  for (let slot = 1; ; slot += 1) {
    if (taken.has(String(slot))) continue;
    try {
      writeFileSync(home.path("slots", String(slot)), dir, { flag: "wx" });
      return slot;
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
  }
}

export function releaseSlot(home: Home, slot: number): void {
  rmSync(home.path("slots", String(slot)), { force: true });
}
