/** Reads the text of `git diff`. */

export interface FilePatch {
  /** After the change, or before it for a file that was deleted. */
  path: string;
  oldPath: string | null;
  deleted: boolean;
  added: string[];
  removed: string[];
  /** The first and last line of each hunk, in the new file. */
  hunks: [number, number][];
}

export function filePatches(diff: string): FilePatch[] {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((text) => {
      const start = text.search(/^@@ /m);
      const [header, body] = start < 0 ? [text, ""] : [text.slice(0, start), text.slice(start)];
      const named = (pattern: RegExp): string | undefined => pattern.exec(header)?.[1];
      const oldPath = named(/^rename from "?(.+?)"?$/m) ?? named(/^--- "?a\/(.+?)"?\t?$/m) ?? null;
      const path = named(/^rename to "?(.+?)"?$/m) ?? named(/^\+\+\+ "?b\/(.+?)"?\t?$/m) ?? oldPath;
      const lines = body.split("\n");
      const marked = (mark: string): string[] => lines.flatMap((line) => (line[0] === mark ? line.slice(1) : []));
      return {
        path: path ?? named(/^"?a\/(.+?)"? "?b\//) ?? "",
        oldPath,
        deleted: /^deleted file mode /m.test(header),
        added: marked("+"),
        removed: marked("-"),
        hunks: [...body.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, first, length = "1"]) => [
          Number(first),
          Number(first) + Number(length) - 1,
        ]),
      };
    });
}

export const isInDiff = (files: readonly FilePatch[], path: string, line: number): boolean =>
  files.some((file) => file.path === path && file.hunks.some(([first, last]) => first <= line && line <= last));

const TEST_FILE = /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|specs?)(?:[._-][^/]*)?\.\w+$/;
const TEST_CASE =
  /^\s*(?:(?:it|test)(?:\.\w+)*\s*[(`]|(?:async )?def test|func Test|#\[(?:\w+::)?test\b|@Test\b|it ["'])/;
const SKIP =
  /\b(?:it|test|describe|suite|context|t|ctx|this)(?:\.\w+)*\.(?:skip\w*|only|todo|runIf|fails|failing|Skip\w*)\b|\b[xf](?:it|describe|test)\(|\b(?:skip|only|todo): *(?!false)\S|\b(?:pytest|unittest)\.(?:mark\.)?(?:skip|xfail|expectedFailure)|#\[ignore\b|@(?:Disabled|Ignore)\b/;

/** The files in which a change deletes tests, skips them, or runs only some. */
export function weakenedTests(files: readonly FilePatch[]): string[] {
  const gain = ({ added, removed }: FilePatch, pattern: RegExp): number =>
    added.filter((line) => pattern.test(line)).length - removed.filter((line) => pattern.test(line)).length;
  return files.flatMap((file) => {
    const { path, oldPath, deleted } = file;
    const isTest = TEST_FILE.test(path);
    if (deleted ? isTest : oldPath && TEST_FILE.test(oldPath) && !isTest) return oldPath ?? path;
    // Rust keeps its tests beside the code.
    return (isTest || path.endsWith(".rs")) && (gain(file, TEST_CASE) < 0 || gain(file, SKIP) > 0) ? path : [];
  });
}
