/** Tells work that is not committed from the files that an install or a check left behind. */

import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { TASKS_FOLDER } from "../core/names.ts";
import { excluding, type Git } from "../system/git.ts";
import { removeTree, unlock } from "../system/permissions.ts";
import { readNotes, updateNotes, type Leftover } from "./notes.ts";

export interface DirtyPath {
  path: string;
  tracked: boolean;
}

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

export async function dirtyPaths(git: Git): Promise<DirtyPath[]> {
  const entries = await git.entries([...STATUS, "--ignore-submodules=none", "--", ...excluding([TASKS_FOLDER])]);
  return entries.map((entry) => ({ path: entry.slice(3), tracked: !entry.startsWith("??") }));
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

export interface Dirt {
  /** Somebody's uncommitted work. */
  unsaved: DirtyPath[];
  leftovers: (DirtyPath & Leftover)[];
}

export async function dirtIn(git: Git): Promise<Dirt> {
  const { leftovers: noted = {} } = readNotes(git.dir);
  const dirt: Dirt = { unsaved: [], leftovers: [] };
  for (const dirty of await dirtyPaths(git)) {
    const leftover = noted[dirty.path];
    if (leftover?.stamp === stampOf(git.dir, dirty.path)) dirt.leftovers.push({ ...dirty, ...leftover });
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
