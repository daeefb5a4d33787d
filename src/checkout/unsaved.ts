/** Tells work that is not committed from the files that an install or a check left behind. */

import { existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { TASKS_FOLDER } from "../core/names.ts";
import { fastForward, quotedPath } from "../system/git-commits.ts";
import { excluding, type Git } from "../system/git.ts";
import { removeTree, unlock } from "../system/permissions.ts";
import { readNotes, updateNotes, type Leftover } from "./notes.ts";

export interface DirtyPath {
  path: string;
  tracked: boolean;
}

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

const statusOf = (git: Git): Promise<string[]> =>
  git.entries([...STATUS, "--ignore-submodules=none", "--", ...excluding([TASKS_FOLDER])]);

const dirtyPathOf = (entry: string): DirtyPath => ({ path: entry.slice(3), tracked: !entry.startsWith("??") });

export async function dirtyPaths(git: Git): Promise<DirtyPath[]> {
  return (await statusOf(git)).map(dirtyPathOf);
}

/** The ignored files and folders that set-up did not make. Installed packages are set-up's, whoever wrote among them. */
export async function strayIgnored(git: Git): Promise<DirtyPath[]> {
  const made = new Set(readNotes(git.dir).setUpMade);
  const entries = await git.entries([...STATUS, "--ignored=matching"]);
  return entries
    .filter((entry) => entry.startsWith("!!"))
    .map((entry) => ({ path: entry.slice(3), tracked: false }))
    .filter(({ path }) => !made.has(path) && !/(?:^|\/)node_modules\//.test(path));
}

function stampOf(dir: string, path: string): string {
  const stat = lstatSync(join(dir, path), { throwIfNoEntry: false });
  return stat ? `${stat.size} ${stat.mtimeMs}` : "absent";
}

/** What a sandbox mounts over looks, from outside it, like an empty dotfile that nobody may write. */
function isPlaceholder(dir: string, { path, tracked }: DirtyPath): boolean {
  const stat = !tracked && path.startsWith(".") ? lstatSync(join(dir, path), { throwIfNoEntry: false }) : undefined;
  return stat?.size === 0 && (stat.mode & 0o222) === 0;
}

/**
 * Files that git calls modified although they are byte for byte what was committed. That is so in a fresh checkout when a
 * file was committed before its `eol` or LFS rule.
 */
async function unconvertedPaths(git: Git): Promise<string[]> {
  const rows = await git.output(["diff-files", "--raw", "-z", "--no-abbrev", "--ignore-submodules"]);
  const files = [...rows.matchAll(/:(100\d+) \1 (\w+) \w+ M\0([^\0]+)\0/g)].map(([, , blob, path = ""]) => ({
    blob,
    path,
  }));
  if (files.length === 0) return [];
  const input = files.map(({ path }) => `${quotedPath(path)}\n`).join("");
  const blobs = (await git.ask(["hash-object", "--no-filters", "--stdin-paths"], { input }))?.split("\n") ?? [];
  return files.filter(({ blob }, index) => blob === blobs[index]).map(({ path }) => path);
}

/** `fastForward` for a checkout of Wayari's, where git would take such files for edits that it must keep. */
export async function advance(checkout: Git, commit: string): Promise<string | null> {
  const obstacle = await fastForward(checkout, commit);
  const unconverted = obstacle && existsSync(checkout.dir) ? await unconvertedPaths(checkout) : [];
  if (unconverted.length === 0) return obstacle;
  const changed = new Set(await checkout.changedPaths("HEAD", commit));
  const inTheWay = unconverted.filter((path) => changed.has(path));
  for (const path of inTheWay) rmSync(join(checkout.dir, path));
  const left = await fastForward(checkout, commit);
  if (left) await checkout.run(["checkout-index", "-z", "--stdin"], { input: inTheWay.join("\0") });
  return left;
}

export interface Dirt {
  /** Somebody's uncommitted work. */
  unsaved: DirtyPath[];
  leftovers: (DirtyPath & Leftover)[];
}

export async function dirtIn(git: Git): Promise<Dirt> {
  const { leftovers: noted = {} } = readNotes(git.dir);
  const dirt: Dirt = { unsaved: [], leftovers: [] };
  const entries = await statusOf(git);
  const edited = entries.filter((entry) => entry.startsWith(" M"));
  const unconverted = new Set(edited.length > 0 ? (await unconvertedPaths(git)).map((path) => ` M ${path}`) : []);
  for (const entry of entries) {
    const dirty = dirtyPathOf(entry);
    const leftover = noted[dirty.path];
    if (unconverted.has(entry)) dirt.leftovers.push({ ...dirty, by: "setup", stamp: "" });
    else if (leftover?.stamp === stampOf(git.dir, dirty.path)) dirt.leftovers.push({ ...dirty, ...leftover });
    else if (isPlaceholder(git.dir, dirty)) dirt.leftovers.push({ ...dirty, by: "setup", stamp: "" });
    else dirt.unsaved.push(dirty);
  }
  return dirt;
}

export async function unsavedPaths(git: Git): Promise<string[]> {
  return (await dirtIn(git)).unsaved.map(({ path }) => path);
}

export function noteLeftovers(dir: string, by: Leftover["by"], paths: readonly DirtyPath[]): void {
  if (paths.length === 0) return;
  const added = paths.map(({ path }): [string, Leftover] => [path, { by, stamp: stampOf(dir, path) }]);
  updateNotes(dir, { leftovers: { ...readNotes(dir).leftovers, ...Object.fromEntries(added) } });
}

/** Puts paths back as the last commit has them. Only for what is known to be nobody's work. */
export async function discard(git: Git, paths: readonly DirtyPath[]): Promise<void> {
  for (const { path, tracked } of paths) {
    unlock(dirname(join(git.dir, path)));
    if (!tracked) removeTree(join(git.dir, path));
  }
  const input = paths.flatMap(({ path, tracked }) => (tracked ? [`${path}\0`] : [])).join("");
  if (input)
    await git.run(
      [
        "--literal-pathspecs",
        "restore",
        "--source=HEAD",
        "--staged",
        "--worktree",
        "--pathspec-from-file=-",
        "--pathspec-file-nul",
      ],
      { input },
    );
}
