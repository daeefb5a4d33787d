/** Reads the text of `git diff`. */

/** A person's git config can change each of these. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--src-prefix=a/",
  "--dst-prefix=b/",
  "--inter-hunk-context=0",
  "--submodule=short",
];

export interface FilePatch {
  /** After the change, or before it for a file that was deleted. */
  path: string;
  added: string[];
  removed: string[];
  /** The first and last line of each hunk, in the new file. */
  hunks: [number, number][];
}

/** Git ends a line at a line feed alone. A pattern's `m` flag would let a file's own text pass for a header. */
export const fileTexts = (diff: string): string[] => diff.split(/(?<=^|\n)diff --git /).slice(1);

export function filePatches(diff: string): FilePatch[] {
  return fileTexts(diff).map((text) => {
    const start = text.search(/(?<=\n)@@ /);
    const [header, body] = start < 0 ? [text, ""] : [text.slice(0, start), text.slice(start)];
    const named = (pattern: RegExp): string | undefined => pattern.exec(header)?.[1];
    const oldPath = named(/^rename from "?(.+?)"?$/m) ?? named(/^--- "?a\/(.+?)"?\t?$/m) ?? null;
    const path = named(/^rename to "?(.+?)"?$/m) ?? named(/^\+\+\+ "?b\/(.+?)"?\t?$/m) ?? oldPath;
    const lines = body.split("\n");
    const marked = (mark: string): string[] => lines.flatMap((line) => (line[0] === mark ? line.slice(1) : []));
    return {
      path: path ?? named(/^"?a\/(.+?)"? "?b\//) ?? "",
      added: marked("+"),
      removed: marked("-"),
      hunks: [...body.matchAll(/(?<=^|\n)@@ \S+ \+(\d+)(?:,(\d+))? @@/g)].map(([, first, length = "1"]) => [
        Number(first),
        Number(first) + Number(length) - 1,
      ]),
    };
  });
}

export const isInDiff = (files: readonly FilePatch[], path: string, line: number): boolean =>
  files.some((file) => file.path === path && file.hunks.some(([first, last]) => first <= line && line <= last));

const UNPARSED = /\.(?:rs|java|kt|rb)$/;
const TEST_CASE = /^\s*(?:#\[(?:\w+::)?test\b|@Test\b|it ["']|def test_)/;
const SKIP = /^\s*(?:#\[ignore\b|@(?:Disabled|Ignore)\b|(?:xit|xdescribe|skip) ["'])/;

/** The files in which a change deletes or skips tests, in the languages whose tests the gate does not read. */
export function weakenedTests(files: readonly FilePatch[]): string[] {
  const gain = ({ added, removed }: FilePatch, pattern: RegExp): number =>
    added.filter((line) => pattern.test(line)).length - removed.filter((line) => pattern.test(line)).length;
  return files
    .filter((file) => UNPARSED.test(file.path) && (gain(file, TEST_CASE) < 0 || gain(file, SKIP) > 0))
    .map(({ path }) => path);
}
