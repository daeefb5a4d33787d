/** Says what a change did to the tests, which a green gate would otherwise hide. */

import { count, listed } from "../text.ts";

export interface DeclaredTest {
  name: string;
  mode: "runs" | "skipped" | "only";
  /** Of an `it.each` whose table can be counted. */
  rows?: number;
  /** Those written in it, and in no test inside it. */
  assertions?: number;
}

/** The tests in one file, before and after. Null where the file does not exist. */
export interface TestFileChange {
  path: string;
  before: DeclaredTest[] | null;
  after: DeclaredTest[] | null;
}

const names = (tests: DeclaredTest[] | null, mode?: DeclaredTest["mode"]): string[] =>
  (tests ?? []).filter((test) => !mode || test.mode === mode).map(({ name }) => name);

/** Each of `items` that `others` has no match left for. */
function beyond(items: readonly string[], others: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const name of others) left.set(name, (left.get(name) ?? 0) + 1);
  return items.filter((name) => (left.set(name, (left.get(name) ?? 0) - 1).get(name) ?? 0) < 0);
}

/** For each test that both sides can count, how many rows or assertions it lost. */
function fewer(what: "rows" | "assertions", { before, after }: TestFileChange): [string, number][] {
  const totals = (tests: DeclaredTest[] | null): Map<string, number> => {
    const sums = new Map<string, number>();
    for (const { name, [what]: n = NaN } of tests ?? []) sums.set(name, (sums.get(name) ?? 0) + n);
    return sums;
  };
  const left = totals(after);
  return [...totals(before)]
    .map(([name, n]): [string, number] => [name, n - (left.get(name) ?? NaN)])
    .filter(([, lost]) => lost > 0);
}

const assertionsIn = (tests: readonly DeclaredTest[]): number =>
  tests.reduce((sum, { assertions = 0 }) => sum + assertions, 0);

/** The tests that stay and assert less, unless the file has those assertions elsewhere now, as when a test is split. */
function weakened(file: TestFileChange): [string, number][] {
  const kept = new Set(names(file.after));
  const had = assertionsIn((file.before ?? []).filter(({ name }) => kept.has(name)));
  return assertionsIn(file.after ?? []) < had ? fewer("assertions", file) : [];
}

export const addsTests = ({ before, after }: TestFileChange): boolean =>
  beyond(names(after, "runs"), names(before)).length > 0;

/** What runners find test files by: the folder, and what the name has around its own words. */
const kindOf = (path: string): string => path.replace(/(?<=^|\/)(test_)?[^/.]*?(_test|-test)?(?=\.[^/]*$)/, "$1*$2");

export function cautionsFor(files: readonly TestFileChange[]): string[] {
  // A test that only moved is not lost, provided that it went where the runner is sure to look.
  const arrivedFrom = (path: string): string[] =>
    files.flatMap(({ path: to, before, after }) =>
      before?.length || kindOf(to) === kindOf(path) ? beyond(names(after), names(before)) : [],
    );
  const quoted = (tests: string[]): string =>
    listed(
      tests.map((name) => `"${name}"`),
      5,
    );
  return files.flatMap(({ path, before, after }) => {
    const lost = beyond(beyond(names(before), names(after)), arrivedFrom(path));
    const skipped = beyond(names(after, "skipped"), names(before, "skipped"));
    const narrowed = beyond(names(after, "only"), names(before, "only"));
    const weaker = weakened({ path, before, after }).filter(([name]) => !lost.includes(name));
    const assertions = count(
      weaker.reduce((sum, [, n]) => sum + n, 0),
      "assertion",
    );
    return [
      after === null && (lost.length > 0 || before?.length === 0) && `It deletes the test file ${path}.`,
      after !== null &&
        lost.length > 0 &&
        `It deletes or renames ${count(lost.length, "test")} in ${path}: ${quoted(lost)}.`,
      ...fewer("rows", { path, before, after }).map(
        ([name, rows]) => `It deletes ${count(rows, "row")} of "${name}" in ${path}.`,
      ),
      weaker.length > 0 && `It removes ${assertions} from ${quoted(weaker.map(([name]) => name))} in ${path}.`,
      skipped.length > 0 && `It skips ${quoted(skipped)} in ${path}.`,
      narrowed.length > 0 && `It narrows ${path} with .only, to ${quoted(narrowed)}.`,
    ].filter((line) => line !== false);
  });
}

/** `failing` is null when the files could not be run at the base. */
export function newTestCautions(files: readonly string[], failing: readonly string[] | null): string[] {
  if (!failing) return [`Its new tests in ${listed(files, 5)} could not be run at the base.`];
  const passing = files.filter((file) => !failing.includes(file));
  return [
    failing.length > 0 && `Its new tests in ${listed(failing, 5)} fail at the base.`,
    passing.length > 0 &&
      `Its new tests in ${listed(passing, 5)} pass at the base too, so they do not show the change.`,
  ].filter((line) => line !== false);
}
