/**
 * What git and the files say about a repository at one commit. Every field is a count, a path or a quotation.
 *
 * It is packed into a few strings and number arrays, so that a question about one path of 50,000 loads in milliseconds.
 */

export interface PastCommit {
  commit: string;
  author: string;
  at: number;
  subject: string;
  /** By today's names. */
  paths: string[];
}

export interface AtlasFacts {
  commit: string;
  paths: string[];
  imports: Map<string, readonly string[]>;
  /** Files with an import that names nothing yet, or that were read with uncommitted edits. They are read again. */
  unsettled: string[];
  /** Newest first. */
  history: PastCommit[];
  /** Today's name for each name that is gone. */
  renames: Record<string, string>;
}

/** Row `n` holds the numbers of `items` from `starts[n]` to `starts[n + 1]`. */
interface Rows {
  starts: Uint32Array;
  items: Uint32Array;
}

export interface PackedAtlas extends Pick<AtlasFacts, "commit" | "unsettled" | "renames"> {
  paths: string;
  imports: Rows;
  commits: string;
  touched: Rows;
}

function packRows(rows: readonly (readonly string[])[], numberOf: ReadonlyMap<string, number>): Rows {
  const starts = new Uint32Array(rows.length + 1);
  const items: number[] = [];
  for (const [index, row] of rows.entries()) {
    for (const path of row) {
      const number = numberOf.get(path);
      if (number !== undefined) items.push(number);
    }
    starts[index + 1] = items.length;
  }
  return { starts, items: Uint32Array.from(items) };
}

export function pack({ commit, paths, imports, unsettled, history, renames }: AtlasFacts): PackedAtlas {
  const numberOf = new Map(paths.map((path, number) => [path, number]));
  return {
    commit,
    unsettled,
    renames,
    paths: paths.join("\0"),
    imports: packRows(
      paths.map((path) => imports.get(path) ?? []),
      numberOf,
    ),
    commits: history.map(({ commit: id, author, at, subject }) => [id, author, at, subject].join("\n")).join("\0"),
    touched: packRows(
      history.map((past) => past.paths),
      numberOf,
    ),
  };
}

const rowOf = ({ starts, items }: Rows, row: number): Uint32Array => items.subarray(starts[row], starts[row + 1]);

/** The rows that hold each number. */
function transposed({ starts, items }: Rows, width: number): Rows {
  const result: Rows = { starts: new Uint32Array(width + 1), items: new Uint32Array(items.length) };
  const ends = result.starts;
  for (let index = 0; index < items.length; index += 1)
    ends[items[index] as number] = (ends[items[index] as number] as number) + 1;
  for (let number = 1; number <= width; number += 1)
    ends[number] = (ends[number] as number) + (ends[number - 1] as number);
  // Filled from the back, which leaves each end at its row's start.
  for (let index = items.length - 1, row = starts.length - 2; index >= 0; index -= 1) {
    while ((starts[row] as number) > index) row -= 1;
    const place = (ends[items[index] as number] as number) - 1;
    ends[items[index] as number] = place;
    result.items[place] = row;
  }
  return result;
}

const TEST_FILE =
  /[._](?:test|spec)\.\w+$|(?:^|\/)(?:test_[^/]*\.py|(?:tests?|__tests__)\/.*\.(?:[cm]?[jt]sx?|py|go|rs))$/;

export const isTestFile = (path: string): boolean => TEST_FILE.test(path);

/** A commit that touches more, such as a reformatting, says nothing about which files belong together. */
export const WIDEST_TELLING_COMMIT = 30;

export class Atlas {
  readonly paths: string[];
  private readonly commits: string[];
  private importers: Rows | undefined;
  private touchers: Rows | undefined;

  constructor(readonly packed: PackedAtlas) {
    this.paths = packed.paths ? packed.paths.split("\0") : [];
    this.commits = packed.commits ? packed.commits.split("\0") : [];
  }

  private named(numbers: Iterable<number>): string[] {
    return Array.from(numbers, (number) => this.paths[number] ?? "");
  }

  private pastCommit(row: number): PastCommit {
    const [commit = "", author = "", at, subject = ""] = this.commits[row]?.split("\n") ?? [];
    return { commit, author, at: Number(at), subject, paths: this.named(rowOf(this.packed.touched, row)) };
  }

  history(): PastCommit[] {
    return this.commits.map((_, row) => this.pastCommit(row));
  }

  unpack(): AtlasFacts {
    const { commit, unsettled, renames, imports } = this.packed;
    const rows = this.paths.map((path, number): [string, string[]] => [path, this.named(rowOf(imports, number))]);
    return { commit, paths: this.paths, imports: new Map(rows), unsettled, history: this.history(), renames };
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
    return Object.hasOwn(this.packed.renames, path) ? (this.packed.renames[path] ?? path) : path;
  }

  private across(rows: Rows, files: readonly number[]): string[] {
    const own = new Set(files);
    return this.named(new Set(files.flatMap((file) => [...rowOf(rows, file)]).filter((other) => !own.has(other))));
  }

  private get importerRows(): Rows {
    return (this.importers ??= transposed(this.packed.imports, this.paths.length));
  }

  imports(files: readonly number[]): string[] {
    return this.across(this.packed.imports, files);
  }

  importedBy(files: readonly number[]): string[] {
    return this.across(this.importerRows, files);
  }

  /** The test files that import these, however indirectly, nearest first. */
  testsReaching(files: readonly number[]): string[] {
    const { starts, items } = this.importerRows;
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
    const rows = (this.touchers ??= transposed(this.packed.touched, this.paths.length));
    return [...new Set(files.flatMap((file) => [...rowOf(rows, file)]))].toSorted((a, b) => a - b);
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
