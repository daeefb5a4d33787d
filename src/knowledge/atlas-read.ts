/** Answers from the atlas: about one path, or about a goal. */

import { statSync } from "node:fs";
import { join, posix } from "node:path";
import type { Atlas } from "../core/knowledge/atlas/atlas.ts";
import { rankFiles, searchWords } from "../core/knowledge/atlas/ranking.ts";
import { sliceOf } from "../core/knowledge/atlas/slice.ts";
import type { PinnedFinding } from "../core/knowledge/findings.ts";
import { RECORDS_FOLDER, TASKS_FOLDER } from "../core/names.ts";
import { headline } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import type { WayspaceEntry } from "../core/knowledge/wayspace.ts";
import type { Home } from "../store/home.ts";
import { namesIn, readText } from "../system/files.ts";
import { excluding, type Git } from "../system/git.ts";
import { findingsOf } from "./findings.ts";
import { readWayspace } from "./wayspace.ts";

export interface Citation {
  path: string;
  line: number;
  quote: string;
}

const MOST_MENTIONS = 2;
/** A search of a very large repository must not keep a shift waiting. */
const SEARCH_LIMIT_MS = 3000;

const isProse = (line: string): boolean => /^(?![#<![|>=-]|```|.*=")\S/.test(line) && /\p{L}{2}.*\s/u.test(line);

/** From the README of each folder above a place, nearest first: its first sentence, and the lines that name the place. */
export function readmeCitations(root: string, place: string, isFolder: boolean): Citation[] {
  const parts = place.split("/").filter(Boolean);
  const folders = Array.from({ length: parts.length + (isFolder ? 1 : 0) }, (_, depth) =>
    parts.slice(0, depth).join("/"),
  ).toReversed();
  return folders.flatMap((folder) => {
    const name = namesIn(join(root, folder)).find((entry) => /^readme(?:\.(?:md|markdown|txt|rst))?$/i.test(entry));
    const path = posix.join(folder, name ?? "");
    const lines =
      (name &&
        statSync(join(root, path), { throwIfNoEntry: false })?.isFile() &&
        readText(join(root, path))?.split(/\r\n?|\n/)) ||
      [];
    const own = posix.relative(folder, place);
    const mentions = own
      ? [...lines.keys()].filter((index) => lines[index]?.includes(isFolder ? `${own}/` : own)).slice(0, MOST_MENTIONS)
      : [];
    const firstProse = lines.findIndex(isProse);
    const cited = new Set([...mentions, firstProse === -1 ? lines.findIndex((line) => line.trim()) : firstProse]);
    return [...cited]
      .filter((index) => index >= 0)
      .map((index) => ({ path, line: index + 1, quote: headline(lines[index] ?? "", 160) }));
  });
}

export interface Learning {
  findings: PinnedFinding[];
  lessons: WayspaceEntry[];
}

/** A repository's findings and lessons, with each path under the name that it has today. */
export function learningIn(home: Home, repository: Repository, atlas: Atlas): Learning {
  return {
    findings: findingsOf(home, repository).map((finding) => ({ ...finding, path: atlas.nameNow(finding.path) })),
    lessons: readWayspace(home, repository).map((entry) =>
      entry.kind === "fix" ? { ...entry, paths: entry.paths.map((old) => atlas.nameNow(old)) } : entry,
    ),
  };
}

/** The last commit of a checkout that changed more than records and tasks, so that new channels share one atlas. */
export async function lastCodeCommit(git: Git): Promise<string | null> {
  const own = excluding([RECORDS_FOLDER, TASKS_FOLDER]);
  return (await git.ask(["rev-list", "--max-count=1", "--first-parent", "HEAD", "--", ...own])) || null;
}

export interface SliceRequest extends Learning {
  goal: string;
  failure: string;
}

export async function sliceFor(
  atlas: Atlas,
  git: Git,
  { goal, failure, findings, lessons }: SliceRequest,
): Promise<string> {
  const searches = searchWords(goal).map((word) =>
    git.attempt(["grep", "-z", "-I", "-l", "-i", "-F", "-e", word], { limit: SEARCH_LIMIT_MS }),
  );
  const holders = (await Promise.all(searches)).map(({ stdout }) => stdout.split("\0").filter(Boolean));
  const details = (path: string): string => {
    const files = atlas.filesAt(path);
    const [test] = atlas.testsReaching(files).filter((other) => other !== path);
    const [partner] = atlas.changesWith(files).filter((other) => other.path !== test);
    const [readme] = readmeCitations(git.dir, path, false).filter((citation) => citation.path.includes("/"));
    const facts = [
      test && `tested by ${test}`,
      partner && `changes with ${partner.path}`,
      readme && `see ${readme.path}:${readme.line}`,
    ].filter(Boolean);
    return facts.length > 0 ? ` (${facts.join("; ")})` : "";
  };
  const files = rankFiles({ goal, failure, paths: atlas.paths, history: atlas.history(), holders });
  return sliceOf({ files, details, findings, lessons, failure });
}
