/** Who may edit which file. A claim is a file made exclusively, so it holds with no daemon. */

import {
  appendFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import type { Home } from "../store/home.ts";
import { hasCode, namesIn, readText, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Sitter } from "./folder.ts";

/** Follows links as far as the path exists, and a link to a file that is not there yet. */
function realPath(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path), null);
  if (real) return real;
  const folder = realPath(dirname(path));
  const isLink = unlessMissing(() => lstatSync(path).isSymbolicLink(), false);
  return isLink ? realPath(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}

/** The one spelling of a path in a worktree, or null for one outside it. */
export function pathInWorktree(worktree: string, cwd: string, spelling: string): string | null {
  const path = relative(realPath(worktree), realPath(resolve(cwd, spelling))).normalize("NFC");
  return path === "" || path === ".." || path.startsWith("../") || isAbsolute(path) ? null : path;
}

export function claimablePath(worktree: string, cwd: string, spelling: string): string {
  const path =
    pathInWorktree(worktree, cwd, spelling) ??
    wrongCall("outside-checkout", `${spelling} is not a file in your checkout, ${worktree}.`, "wayari claim <path>");
  if (unlessMissing(() => statSync(join(worktree, path)).isDirectory(), false))
    wrongCall("not-a-file", `${spelling} is a folder. Claim the files in it.`, "wayari claim <path>");
  return path;
}

export const claimsFolder = (home: Home, channel: string): string => home.channel(channel, "claims");

/** Holds `<member>/<file name>` for every claim, listing the paths of that name, for the edit hook's quick look. */
export const namesFolder = (home: Home, channel: string): string => join(claimsFolder(home, channel), "names");

/** Names that differ only by case are one file on macOS, and a clash in any repository that is cloned there. */
const claimFile = (home: Home, channel: string, path: string): string =>
  join(claimsFolder(home, channel), fingerprint(path.toLowerCase()));

export interface Clash {
  path: string;
  holder: string;
}

export const clashSentence = (clashes: readonly Clash[]): string =>
  `${listed(clashes.map(({ path, holder }) => `${holder} holds ${path}`))}. Leave that to them.`;

/** Those of the paths that another member holds. */
export function clashesOn(home: Home, { channel, member }: Sitter, paths: readonly string[]): Clash[] {
  return paths
    .map((path) => ({ path, holder: readText(claimFile(home, channel, path)) ?? member }))
    .filter(({ holder }) => holder !== member);
}

/** Claims all the paths or none, and gives those that another member holds. */
export function claimPaths(home: Home, sitter: Sitter, paths: readonly string[]): Clash[] {
  const { channel, member } = sitter;
  const known = clashesOn(home, sitter, paths);
  if (known.length > 0) return known;
  const folder = claimsFolder(home, channel);
  const names = join(namesFolder(home, channel), member);
  mkdirSync(names, { recursive: true });
  // Linked into place, so that a claim is never seen without its holder's name.
  const signature = join(folder, `.${member}-${process.hrtime.bigint()}`);
  writeFileSync(signature, member);
  const made: string[] = [];
  const clashes: Clash[] = [];
  // In one order for all, and no further than the first clash, so that two who want the same files do not both lose.
  for (const path of paths.toSorted()) {
    const file = claimFile(home, channel, path);
    appendFileSync(join(names, basename(path)), "");
    try {
      linkSync(signature, file);
      made.push(file);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
      const holder = readText(file) ?? "another member";
      if (holder === member) continue;
      clashes.push({ path, holder });
      break;
    }
  }
  for (const file of [signature, ...(clashes.length > 0 ? made : [])]) rmSync(file);
  // A name with a line break would read as two, and is left to the slow look.
  for (const path of clashes.length > 0 ? [] : paths)
    if (!path.includes("\n")) appendFileSync(join(names, basename(path)), `${path}\n`);
  return clashes;
}

/** Claims last until the crew's work is put together. */
export function releaseClaims(home: Home, channel: string): void {
  // The folder itself stays, as a sandbox may have it mounted.
  const folder = claimsFolder(home, channel);
  for (const name of namesIn(folder)) rmSync(join(folder, name), { recursive: true, force: true });
}
