/** What stands in the way of a user who is not root. */

import { accessSync, chmodSync, constants, existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { hasCode, ifPossible } from "./files.ts";

export function mayWriteIn(folder: string): boolean {
  return ifPossible(() => accessSync(folder, constants.W_OK | constants.X_OK) ?? true) ?? false;
}

/** A folder that is not there yet needs leave to be made. */
export function requireWritable(folder: string, purpose: string): void {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (mayWriteIn(nearest)) return;
  const word = shellWord(folder);
  if (nearest !== folder)
    refuse(
      "no-permission",
      `You may not write in ${nearest}, so ${folder} cannot be made for ${purpose}.`,
      `sudo install -d -o "$(id -un)" ${word}`,
    );
  const fix = lstatSync(folder).uid === process.getuid?.() ? "chmod -R u+w" : 'sudo chown -R "$(id -un)"';
  refuse("no-permission", `You may not write in ${folder}, which holds ${purpose}.`, `${fix} ${word}`);
}

/** Gives a folder's owner every right to it. A link is not followed, and another user's folder stays as it is. */
export function unlock(path: string): boolean {
  const stat = ifPossible(() => lstatSync(path));
  if (stat?.isDirectory()) ifPossible(() => chmodSync(path, stat.mode | 0o700));
  return stat?.isDirectory() ?? false;
}

function unlockTree(path: string): void {
  if (unlock(path)) for (const name of ifPossible(() => readdirSync(path)) ?? []) unlockTree(join(path, name));
}

/** `rm -rf`, for what a repository's own commands wrote. Go, Bazel and others leave their folders read-only. */
export function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY")) throw error;
    unlockTree(path.replace(/\/$/, ""));
    rmSync(path, { recursive: true, force: true });
  }
}
