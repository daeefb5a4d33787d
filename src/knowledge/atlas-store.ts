/** Keeps the atlases of a repository's last few commits. They are a cache, and are made from git and the files alone. */

import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { Atlas, type PackedAtlas } from "../core/knowledge/atlas/atlas.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { hasCode, namesIn } from "../system/files.ts";
import type { Git } from "../system/git.ts";

/** Raise it when the packing changes. */
const FORMAT = 2;
/** The person's checkout and a few worktrees each stand at a commit of their own. */
const MOST_KEPT = 6;

function load(path: string): Atlas | null {
  try {
    return new Atlas(deserialize(readFileSync(path)) as PackedAtlas);
  } catch {
    // Missing, damaged, or written by a newer Node: it is made again.
    return null;
  }
}

function newestFirst(folder: string): string[] {
  const files = namesIn(folder).map((name) => join(folder, name));
  const time = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return files.toSorted((a, b) => time(b) - time(a));
}

function keep(folder: string, packed: PackedAtlas): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, `draft-${process.pid}`);
  writeFileSync(draft, serialize(packed));
  renameSync(draft, join(folder, packed.commit));
  for (const old of newestFirst(folder).slice(MOST_KEPT)) rmSync(old, { force: true });
}

const folderOf = (home: Home, repository: Repository): string => home.repository(repository, `atlas-${FORMAT}`);

/** The atlas of `commit`, if one is kept that is no larger than `mostBytes`. */
export function keptAtlas(home: Home, repository: Repository, commit: string, mostBytes = Infinity): Atlas | null {
  const path = join(folderOf(home, repository), commit);
  return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > mostBytes ? null : load(path);
}

/** The atlas of `commit`, which is checked out in `git.dir`. */
export async function atlasOf(home: Home, repository: Repository, git: Git, commit: string): Promise<Atlas> {
  const ready = keptAtlas(home, repository, commit);
  if (ready) return ready;
  const folder = folderOf(home, repository);
  const [newest] = newestFirst(folder);
  // The parsers are loaded only when there is something to parse.
  const { buildAtlas } = await import("./atlas-build.ts");
  const packed = await buildAtlas(git, commit, newest ? load(newest) : null);
  try {
    home.create();
    keep(folder, packed);
  } catch (error) {
    // A seat's sandbox may not write here, and the answer is as good without. A nested mkdir says ENOENT there.
    if (!hasCode(error, "EROFS", "ENOENT", "EACCES", "EPERM")) throw error;
  }
  return new Atlas(packed);
}
