/** Whether a commit's workflow files promise checks on its pull request. In doubt, they do. */

import type { Git } from "../system/git.ts";

export interface Proposed {
  branch: string;
  base: string;
  paths: string[];
}

type Filters = Partial<Record<string, string | string[]>>;

const OPENING_TYPES = new Set(["opened", "synchronize", "ready_for_review"]);

const listOf = (value: string | string[] | undefined): string[] => [value ?? []].flat().map(String);

/** GitHub's filter patterns are not globs: `?`, `+` and `[]` mean what they do in a regular expression. */
function patternOf(filter: string): RegExp {
  const wild: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*" };
  const source = filter.replace(/\\.|\*\*\/|\*\*|[*.^$(){}|]/g, (token) =>
    token.startsWith("\\") ? token : (wild[token] ?? `\\${token}`),
  );
  return new RegExp(`^${source}$`, "s");
}

/** The last pattern that matches decides, and one that starts with `!` says no. */
function matcher(filters: string[]): (name: string) => boolean {
  const rules = filters.map((filter) => ({
    yes: !filter.startsWith("!"),
    pattern: patternOf(filter.replace(/^!/, "")),
  }));
  return (name) => rules.findLast(({ pattern }) => pattern.test(name))?.yes ?? false;
}

function lets(filters: Filters, key: "branches" | "paths", names: string[]): boolean {
  if (filters[key]) return names.some(matcher(listOf(filters[key])));
  const ignored = filters[`${key}-ignore`];
  return !ignored || !names.every(matcher(listOf(ignored)));
}

function fires(event: string, filters: Filters, { branch, base, paths }: Proposed): boolean {
  if (event === "push") {
    const onlyTags = (filters.tags ?? filters["tags-ignore"]) && !(filters.branches ?? filters["branches-ignore"]);
    return !onlyTags && lets(filters, "branches", [branch]) && lets(filters, "paths", paths);
  }
  if (event !== "pull_request" && event !== "pull_request_target") return false;
  if (filters.types && !listOf(filters.types).some((type) => OPENING_TYPES.has(type))) return false;
  return lets(filters, "branches", [base]) && lets(filters, "paths", paths);
}

export async function wouldRun(workflow: string, proposed: Proposed): Promise<boolean> {
  const { parse } = await import("yaml");
  try {
    const on: string | string[] | Record<string, Filters | null> | undefined = parse(workflow, {
      logLevel: "error",
    })?.on;
    return typeof on === "object" && !Array.isArray(on)
      ? Object.entries(on).some(([event, filters]) => fires(event, filters ?? {}, proposed))
      : listOf(on).some((event) => fires(event, {}, proposed));
  } catch {
    return true;
  }
}

/** The first of `folders` that has workflows counts. `trunk` is the ref of the base as it was last fetched. */
export async function expectsWorkflows(
  git: Git,
  folders: readonly string[],
  { head, trunk, branch, base }: { head: string; trunk: string; branch: string; base: string },
): Promise<boolean> {
  const fork = await git.ask(["merge-base", trunk, head]);
  // Somebody else pushed this head, and its files are not here to read.
  if (!fork) return true;
  const listing = await git.entries(["ls-tree", "-z", "--name-only", "--full-tree", head, ...folders]);
  const inFolder = (folder: string): string[] =>
    listing.filter((path) => path.startsWith(folder) && /\.ya?ml$/.test(path));
  const files = folders.map(inFolder).find(({ length }) => length > 0) ?? [];
  if (files.length === 0) return false;
  const paths = await git.changedPaths(fork, head);
  for (const file of files)
    if (await wouldRun((await git.fileAt(head, file)) ?? "", { branch, base, paths })) return true;
  return false;
}
