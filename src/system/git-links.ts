/** Reads a commit as a checkout of it would be read: through symbolic links that stay inside the repository. */

import type { Git } from "./git.ts";

/** A link may lead to a folder above itself. */
const MOST_LINKS = 3;

const lookUp = (git: Git, mode: "--batch" | "--batch-check", commit: string, path: string): Promise<string> =>
  git.output(["cat-file", mode, "--follow-symlinks"], { input: `${commit}:${path}\n` });

/** A file's text, or null when the path leads to none. */
export async function fileThroughLinks(git: Git, commit: string, path: string): Promise<string | null> {
  return /^\w+ blob \d+\n\uFEFF?([^]*)\n$/.exec(await lookUp(git, "--batch", commit, path))?.[1] ?? null;
}

/** Every file at or under a path, with its blob. */
export async function filesThroughLinks(
  git: Git,
  commit: string,
  path: string,
  links = 0,
): Promise<{ path: string; blob: string }[]> {
  const [, id = "", type] = /^(\w+) (blob|tree) /.exec(await lookUp(git, "--batch-check", commit, path)) ?? [];
  if (type !== "tree") return type ? [{ path, blob: id }] : [];
  const files = [];
  for (const row of await git.entries(["ls-tree", "-r", "-z", "--full-tree", id])) {
    const [, mode, blob = "", name] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(row) ?? [];
    if (mode !== "120000") files.push({ path: `${path}/${name}`, blob });
    else if (links < MOST_LINKS) files.push(...(await filesThroughLinks(git, commit, `${path}/${name}`, links + 1)));
  }
  return files;
}
