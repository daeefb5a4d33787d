/** Who may edit which file. A claim is a file made exclusively, so it holds with no daemon. */

import { linkSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { wrongCall } from "../core/refusal.ts";
import type { Home } from "../store/home.ts";
import { hasCode, readText, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Sitter } from "./folder.ts";

/** Follows links as far as the path exists. */
function realPath(path: string): string {
  return unlessMissing(() => realpathSync.native(path), null) ?? join(realPath(dirname(path)), basename(path));
}

/** The one spelling of a path in a worktree. */
export function claimablePath(worktree: string, cwd: string, spelling: string): string {
  const path = relative(realPath(worktree), realPath(resolve(cwd, spelling))).normalize("NFC");
  if (path === "" || path === ".." || path.startsWith("../") || isAbsolute(path)) {
    wrongCall("outside-checkout", `${spelling} is not a file in your checkout, ${worktree}.`, "wayari claim <path>");
  }
  return path;
}

export interface Clash {
  path: string;
  holder: string;
}

/** Claims all the paths or none, and gives those that another member holds. */
export function claimPaths(home: Home, { channel, member }: Sitter, paths: readonly string[]): Clash[] {
  const folder = home.channel(channel, "claims");
  mkdirSync(folder, { recursive: true });
  // Linked into place, so that a claim is never seen without its holder's name.
  const signature = join(folder, `.${member}-${process.hrtime.bigint()}`);
  writeFileSync(signature, member);
  const made: string[] = [];
  const clashes: Clash[] = [];
  for (const path of paths) {
    const file = join(folder, fingerprint(path));
    try {
      linkSync(signature, file);
      made.push(file);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
      const holder = readText(file) ?? "another member";
      if (holder !== member) clashes.push({ path, holder });
    }
  }
  for (const file of [signature, ...(clashes.length > 0 ? made : [])]) rmSync(file);
  return clashes;
}

/** Claims last until the crew's work is put together. */
export function releaseClaims(home: Home, channel: string): void {
  rmSync(home.channel(channel, "claims"), { recursive: true, force: true });
}
