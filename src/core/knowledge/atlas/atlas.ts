/**
 * What git and the files say about a repository at one commit. Every field is a count, a path or a quotation.
 *
 * It is packed into a few strings and number arrays, so that a question about one path of 50,000 loads in milliseconds.
 */

import { rowOf, type Rows } from "./rows.ts";

export interface PastCommit {
  commit: string;
  author: string;
  at: number;
  subject: string;
  /** By today's names. */
  paths: string[];
}

export interface PackedAtlas {
  commit: string;
  paths: string;
  /** Newest first. */
  commits: string;
  /** JSON: today's name for each name that is gone. */
  renames: string;
  /** Files that were read with uncommitted edits. */
  edited: string[];
  /** Files with an import that names nothing yet. */
  dangling: string[];
  imports: Rows;
  importers: Rows;
  /** The files of each commit, and the commits of each file. */
  touched: Rows;
  touchers: Rows;
}

const TEST_FILE =
  /[._](?:test|spec)\.\w+$|(?:^|\/)(?:test_[^/]*\.py|(?:tests?|__tests__)\/.*\.(?:[cm]?[jt]sx?|py|go|rs))$/;

export const isTestFile = (path: string): boolean => TEST_FILE.test(path);

/** A commit that touches more, such as a reformatting, says nothing about which files belong together. */
export const WIDEST_TELLING_COMMIT = 30;

export class Atlas {
  readonly paths: string[];
  readonly commits: string[];
  private newNames: Map<string, string> | undefined;

  constructor(readonly packed: PackedAtlas) {
    this.paths = packed.paths ? packed.paths.split("\0") : [];
    this.commits = packed.commits ? packed.commits.split("\0") : [];
  }

  named(numbers: Iterable<number>): string[] {
    return Array.from(numbers, (number) => this.paths[number] ?? "");
  }

  private pastCommit(row: number): PastCommit {
    const [commit = "", author = "", at, subject = ""] = this.commits[row]?.split("\n") ?? [];
    return { commit, author, at: Number(at), subject, paths: this.named(rowOf(this.packed.touched, row)) };
  }

  history(): PastCommit[] {
    return this.commits.map((_, row) => this.pastCommit(row));
  }

  renames(): [from: string, to: string][] {
    return JSON.parse(this.packed.renames) as [string, string][];
  }

  /** The numbers of the files at `place`, which is a file or a folder. */
  filesAt(place: string): number[] {
    const exact = this.paths.indexOf(place);
    if (exact !== -1) return [exact];
    const prefix = place && `${place}/`;
    return this.paths.flatMap((path, number) =>
      path.startsWith(prefix) || path.normalize("NFC") === place ? [number] : [],
    );
  }

  /** What a path from an earlier day is called now. */
  nameNow(path: string): string {
    return (this.newNames ??= new Map(this.renames())).get(path) ?? path;
  }

  private across(rows: Rows, files: readonly number[]): string[] {
    const own = new Set(files);
    return this.named(new Set(files.flatMap((file) => [...rowOf(rows, file)]).filter((other) => !own.has(other))));
  }

  imports(files: readonly number[]): string[] {
    return this.across(this.packed.imports, files);
  }

  importedBy(files: readonly number[]): string[] {
    return this.across(this.packed.importers, files);
  }

  /** The test files that import these, however indirectly, nearest first. */
  testsReaching(files: readonly number[]): string[] {
    const { starts, items } = this.packed.importers;
    const seen = new Uint8Array(this.paths.length);
    const queue = [...files];
    for (const file of files) seen[file] = 1;
    for (const file of queue) {
      for (let index = starts[file] as number; index < (starts[file + 1] as number); index += 1) {
        const importer = items[index] as number;
        if (!seen[importer]) queue.push(importer);
        seen[importer] = 1;
      }
    }
    return this.named(queue).filter(isTestFile);
  }

  /** The recent commits that touched any of these, newest first. */
  private touching(files: readonly number[]): number[] {
    return [...new Set(files.flatMap((file) => [...rowOf(this.packed.touchers, file)]))].toSorted((a, b) => a - b);
  }

  lastTouch(files: readonly number[]): Omit<PastCommit, "paths"> | null {
    const [row] = this.touching(files);
    if (row === undefined) return null;
    const { paths: _paths, ...past } = this.pastCommit(row);
    return past;
  }

  /** The files that changed in the same commit at least twice, most often first. */
  changesWith(files: readonly number[]): { path: string; commits: number; of: number }[] {
    const own = new Set(files);
    const commits = this.touching(files)
      .map((row) => rowOf(this.packed.touched, row))
      .filter(({ length }) => length <= WIDEST_TELLING_COMMIT);
    const counts = new Map<number, number>();
    for (const touched of commits)
      for (const other of touched) if (!own.has(other)) counts.set(other, (counts.get(other) ?? 0) + 1);
    return [...counts]
      .filter(([, times]) => times > 1)
      .toSorted((a, b) => b[1] - a[1])
      .map(([number, times]) => ({ path: this.paths[number] ?? "", commits: times, of: commits.length }));
  }
}
