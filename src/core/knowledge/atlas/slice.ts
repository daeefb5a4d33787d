/** The part of the atlas and the wayspace that a task file carries. */

import { pathAndLine, type PinnedFinding } from "../findings.ts";
import { isWithin } from "../../paths.ts";
import { headline } from "../../text.ts";
import { lessonSentence, type WayspaceEntry } from "../wayspace.ts";

export const MOST_SLICE_CHARACTERS = 1600;
/** What the wayspace and the findings may take, so that files are always named. */
const LESSON_ROOM = 550;
const FINDING_ROOM = 350;
/** This many of the best files come with what is known of them. */
export const DETAILED_FILES = 3;
const MOST_FILES = 25;

export interface SliceSources {
  /** Best first. */
  files: readonly string[];
  details: (path: string) => string;
  findings: readonly PinnedFinding[];
  lessons: readonly WayspaceEntry[];
  /** What the last failure printed. */
  failure: string;
}

/** A heading and as many of its lines as fit, or nothing. */
function fitting(heading: string, lines: readonly string[], room: number): string {
  let text = "";
  for (const line of lines) if (heading.length + text.length + line.length + 4 <= room) text += `- ${line}\n`;
  return text && `${heading}\n${text}`;
}

export function sliceOf({ files, details, findings, lessons, failure }: SliceSources): string {
  const likely = files.slice(0, MOST_FILES);
  const nearest = files.slice(0, 10);
  const fixes = lessons
    .toReversed()
    .filter(
      (entry) =>
        entry.kind === "fix" && (failure.includes(entry.failure) || entry.paths.some((path) => nearest.includes(path))),
    );
  const others = ["convention", "command"].flatMap((kind) => lessons.filter((entry) => entry.kind === kind));
  const learned = fitting(
    "Proved by earlier work:",
    [...fixes.slice(0, 2), ...others].map(lessonSentence),
    LESSON_ROOM,
  );
  const pinned = findings.filter((finding) => likely.some((path) => isWithin(path, finding.path))).toReversed();
  const marked = fitting(
    "Open findings:",
    pinned.map((finding) => `${pathAndLine(finding)}: ${headline(finding.text, 140)}`),
    FINDING_ROOM,
  );
  const lines = likely.map((path, rank) => (rank < DETAILED_FILES ? `${path}${details(path)}` : path));
  return (
    fitting("Files that may matter, likeliest first:", lines, MOST_SLICE_CHARACTERS - learned.length - marked.length) +
    marked +
    learned
  ).trimEnd();
}
