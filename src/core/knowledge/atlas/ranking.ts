/** Guesses which files a goal is about, from their names, their text, and the subjects of the commits that changed them. */

import { unique } from "../../text.ts";
import { isTestFile, WIDEST_TELLING_COMMIT, type PastCommit } from "./atlas.ts";

const FILLER = new Set(
  "the and for with from that this when into not are was has have should must will can its add adds added fix fixes fixed feat chore make use update remove allow support".split(
    " ",
  ),
);

const stem = (word: string): string => (word.length > 4 ? word.replace(/(?:ing|ed|(?<!s)s)$/, "") : word);

/** Each identifier whole and in its parts: `parseURL` gives parseurl, parse and url. */
export function termsOf(text: string): string[] {
  const identifiers = text.match(/[\p{L}\p{N}]+(?:[_-][\p{L}\p{N}]+)*/gu) ?? [];
  const words = identifiers.flatMap((name) => [
    name.replace(/[_-]/g, ""),
    ...name.split(/[_-]|(?<=\p{Ll})(?=\p{Lu})/u),
  ]);
  return unique(
    words
      .map((word) => word.toLowerCase())
      .filter((word) => word.length > 1 && !FILLER.has(word) && !/^\d+$/.test(word))
      .map(stem),
  );
}

const MOST_SEARCHES = 5;

/** The words that are worth a search of every file: names from code first, then the longest. */
export function searchWords(text: string): string[] {
  const words = unique(text.match(/[\p{L}_$][\p{L}\p{N}_$]{2,60}/gu) ?? []).filter(
    (word) => !FILLER.has(word.toLowerCase()),
  );
  const weight = (word: string): number => word.length + (/\p{Ll}\p{Lu}|_/u.test(word) ? 100 : 0);
  return words.toSorted((a, b) => weight(b) - weight(a)).slice(0, MOST_SEARCHES);
}

export interface Evidence {
  goal: string;
  /** What the last failure printed. */
  failure: string;
  paths: readonly string[];
  history: readonly PastCommit[];
  /** The files that hold each of the search words. */
  holders: readonly (readonly string[])[];
}

const WEIGHTS = { spelledOut: 40, fileName: 2.5, partOfName: 1, folder: 0.6, text: 0.8, pastCommit: 1, busy: 2 };
const MOST_LIKE_COMMITS = 25;
/** In commits. */
const MEMORY = 200;
const NOT_WRITTEN_BY_HAND =
  /(?:^|\/)(?:[^/]*[-.]lock(?:\.\w+)?|\.yarn\/.*)$|\.(?:png|jpe?g|gif|ico|woff2?|snap|map|min\.js)$/;

const rarity = (matches: number, of: number): number => Math.log(1 + of / (1 + matches));

/** The paths that a text spells out, whole or by a tail of two or more parts. */
function spelledOut(text: string, paths: readonly string[]): string[] {
  const tails = new Set<string>();
  for (const [spelling] of text.matchAll(/[^\s"'`():,<>]{1,300}/g)) {
    const parts = spelling.replace(/\.$/, "").split("/");
    for (const start of parts.keys()) tails.add(parts.slice(start).join("/"));
  }
  return paths.filter((path) => tails.has(path) && path.includes("."));
}

/** Best first. */
export function rankFiles({ goal, failure, paths, history, holders }: Evidence): string[] {
  const terms = termsOf(goal.slice(0, 4000));
  const scores = new Map<string, number>();
  const add = (path: string, score: number): void => void scores.set(path, (scores.get(path) ?? 0) + score);

  for (const path of spelledOut(`${goal}\n${failure}`, paths)) add(path, WEIGHTS.spelledOut);
  for (const files of holders) for (const path of files) add(path, WEIGHTS.text * rarity(files.length, paths.length));

  const squeezed = paths.map((path) => path.toLowerCase().replace(/[_-]/g, ""));
  for (const term of terms) {
    const named = paths.filter((path, index) => squeezed[index]?.includes(term) && termsOf(path).includes(term));
    for (const path of named) {
      const nameTerms = termsOf(
        path.replace(/\/(?:index|mod|__init__)\.[^/]*$/, "").replace(/^.*\/|(?<=[^/])\.[^/]*$/g, ""),
      );
      const weight =
        nameTerms[0] === term ? WEIGHTS.fileName : nameTerms.includes(term) ? WEIGHTS.partOfName : WEIGHTS.folder;
      add(path, weight * rarity(named.length, paths.length));
    }
  }

  const telling = history.filter((past) => past.paths.length <= WIDEST_TELLING_COMMIT);
  const subjects = telling.map(({ subject }) => new Set(termsOf(subject)));
  const termWeights = terms.map(
    (term) => [term, rarity(subjects.filter((subject) => subject.has(term)).length, subjects.length)] as const,
  );
  const alike = telling
    .map((past, age) => ({
      past,
      likeness: termWeights.reduce((sum, [term, weight]) => sum + (subjects[age]?.has(term) ? weight : 0), 0),
    }))
    .filter(({ likeness }) => likeness > 0)
    .toSorted((a, b) => b.likeness - a.likeness)
    .slice(0, MOST_LIKE_COMMITS);
  const fromPast = new Map<string, number>();
  for (const { past, likeness } of alike)
    for (const path of past.paths)
      fromPast.set(path, (fromPast.get(path) ?? 0) + likeness ** 2 / Math.sqrt(past.paths.length));
  for (const [path, score] of fromPast) add(path, WEIGHTS.pastCommit * Math.sqrt(score));

  const busy = new Map<string, number>();
  for (const [age, past] of telling.entries())
    for (const path of past.paths) busy.set(path, (busy.get(path) ?? 0) + Math.exp(-age / MEMORY));
  const known = new Set(paths);
  return [...scores]
    .filter(([path]) => known.has(path) && !NOT_WRITTEN_BY_HAND.test(path))
    .map(([path, score]) => ({
      path,
      score:
        (score + WEIGHTS.busy * Math.log1p(busy.get(path) ?? 0)) * (isTestFile(path) || /\.mdx?$/.test(path) ? 0.8 : 1),
    }))
    .toSorted((a, b) => b.score - a.score)
    .map(({ path }) => path);
}
