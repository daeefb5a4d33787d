/** Reads `git log` into the atlas's history, with every path under the name that it has today. */

import { RECORDS_FOLDER, TASKS_FOLDER } from "../../names.ts";
import type { PastCommit } from "./atlas.ts";

/** Older commits say little about today's code, and would make a cold atlas as slow as the repository is old. */
export const MOST_COMMITS = 2000;

export const LOG_OPTIONS = [
  "-z",
  "--no-merges",
  "--name-status",
  "--find-renames",
  "-l400",
  `--max-count=${MOST_COMMITS}`,
  "--format=%x01%H%n%an%n%at%n%s",
];

export interface Past {
  /** Newest first. */
  history: PastCommit[];
  /** The last name that each renamed file was given. */
  renamed: ReadonlyMap<string, string>;
}

export const isWayarisOwn = (path: string): boolean =>
  path.startsWith(`${RECORDS_FOLDER}/`) || path.startsWith(`${TASKS_FOLDER}/`);

export function historyFrom(log: string): Past {
  const renamed = new Map<string, string>();
  const now = (path: string): string => renamed.get(path) ?? path;
  const history: PastCommit[] = [];
  const fields = log.split("\0");
  for (let index = 0; index < fields.length; index += 1) {
    const field = fields[index]?.replace(/^\n/, "") ?? "";
    if (field.startsWith("\u0001")) {
      const [commit = "", author = "", seconds, subject = ""] = field.slice(1).split("\n");
      history.push({ commit, author, at: Number(seconds) * 1000, subject: subject.slice(0, 200), paths: [] });
    } else if (field) {
      const from = fields[(index += 1)] ?? "";
      const path = now(/^[RC]/.test(field) ? (fields[(index += 1)] ?? "") : from);
      if (field.startsWith("R")) renamed.set(from, path);
      if (!isWayarisOwn(path)) history.at(-1)?.paths.push(path);
    }
  }
  return { history: history.filter(({ paths }) => paths.length > 0), renamed };
}
