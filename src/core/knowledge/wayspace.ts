/** The ledger of what work here has proved. Every field comes from a gate or from git, and none is a model's prose. */

import { headline, listed, short } from "../text.ts";

export type Lesson =
  | { kind: "command"; check: string; command: string }
  | { kind: "fix"; check: string; failure: string; failedAt: string; paths: string[]; diff: string }
  | { kind: "convention"; source: string; setting: string; usual: string };

/** In the repository's journal. */
export interface Learned {
  type: "learned";
  commit: string;
  channel: string;
  /** Null for work that a person took. */
  shift: number | null;
  lessons: Lesson[];
  /** The keys of conventions that no longer hold. */
  unlearned: string[];
}

export type WayspaceEntry = Lesson & Pick<Learned, "commit" | "channel" | "shift">;

/** A later lesson with the same key takes an earlier one's place. */
export function lessonKey(lesson: Lesson): string {
  if (lesson.kind === "command") return `command ${lesson.check}`;
  return lesson.kind === "fix"
    ? `fix ${lesson.check} ${lesson.failedAt}`
    : `convention ${lesson.source} ${lesson.setting.split(":")[0]}`;
}

/** Oldest first. */
export function wayspaceOf(events: readonly Learned[]): WayspaceEntry[] {
  const entries = new Map<string, WayspaceEntry>();
  for (const { commit, channel, shift, lessons, unlearned } of events) {
    for (const key of [...unlearned, ...lessons.map(lessonKey)]) entries.delete(key);
    for (const lesson of lessons) entries.set(lessonKey(lesson), { ...lesson, commit, channel, shift });
  }
  return [...entries.values()];
}

export function lessonSentence(entry: WayspaceEntry): string {
  if (entry.kind === "command")
    return `${entry.check} passed at ${short(entry.commit)}: ${headline(entry.command, 200)}`;
  if (entry.kind === "convention") return `${entry.source} has ${entry.setting} (the default is ${entry.usual})`;
  return `${entry.check} failed with "${headline(entry.failure, 120)}"; ${short(entry.commit)} fixed it in ${listed(entry.paths, 3)}`;
}
