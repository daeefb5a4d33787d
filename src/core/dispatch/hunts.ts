/** A hunt's passes, and the rule that ends a loop. */

import type { PinnedFinding } from "../knowledge/findings.ts";

export type Sighting = Pick<PinnedFinding, "path" | "line" | "severity" | "text">;

export interface Pass {
  at: number;
  by: "a hunter" | "a person";
  findings: (Sighting & { isNew: boolean })[];
  summary: string | null;
}

export const QUIET_PASSES = 2;
const NEAR_LINES = 10;
const STEM_LENGTH = 5;
/** The share of the shorter text's words that the other must have, close by and anywhere in the file. */
const ALIKE = { near: 1 / 3, far: 0.85 };
const FILLER = new Set(
  "a an and are as at be but by can does for from has if in is it its no not of on or so that the this to when with".split(
    " ",
  ),
);

function stemsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/(?:ing|ed|s)$/, "").slice(0, STEM_LENGTH)),
  );
}

/** The same finding in other words, or on a line that has moved. */
export function isRewording(a: Sighting, b: Sighting): boolean {
  if (a.path !== b.path) return false;
  const [ours, theirs] = [stemsOf(a.text), stemsOf(b.text)];
  const shared = [...ours].filter((stem) => theirs.has(stem)).length;
  const isNear = a.line === null || b.line === null || Math.abs(a.line - b.line) <= NEAR_LINES;
  return isNear
    ? shared / Math.min(ours.size, theirs.size) >= ALIKE.near
    : shared / Math.max(ours.size, theirs.size) >= ALIKE.far;
}

export const sightingsIn = (passes: readonly Pass[]): Pass["findings"] => passes.flatMap(({ findings }) => findings);

export const newIn = (passes: readonly Pass[]): Sighting[] => sightingsIn(passes).filter(({ isNew }) => isNew);

/** A line that an earlier pass named is no news, whatever the words. */
export function isNewTo(passes: readonly Pass[], sighting: Sighting): boolean {
  const { path, line } = sighting;
  return !sightingsIn(passes).some(
    (old) => isRewording(old, sighting) || (line !== null && old.path === path && old.line === line),
  );
}

export function quietStreak(passes: readonly Pass[]): number {
  return passes.length - 1 - passes.findLastIndex((pass) => newIn([pass]).length > 0);
}
