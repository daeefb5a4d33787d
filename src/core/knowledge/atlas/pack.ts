/** Packs what was newly read of a commit, together with what an earlier atlas holds of the rest. */

import type { Atlas, PackedAtlas } from "./atlas.ts";
import { MOST_COMMITS, type Past } from "./history.ts";
import { NO_FILE, packRows, transposed, type Rows } from "./rows.ts";

export interface News extends Past, Pick<PackedAtlas, "commit" | "edited" | "dangling"> {
  paths: string[];
  /** Only for the files that were read. */
  imports: ReadonlyMap<string, readonly string[]>;
  /** The history is only what came after the earlier atlas's. */
  continues: boolean;
}

const NO_ROWS: Rows = { starts: new Uint32Array(1), items: new Uint32Array(0) };

export function pack({ commit, paths, edited, dangling, ...news }: News, earlier: Atlas | null): PackedAtlas {
  const numbers = new Map<string, number>();
  for (const path of paths) numbers.set(path, numbers.size);
  const numberOf = (path: string): number => numbers.get(path) ?? NO_FILE;
  const nameNow = (path: string): string => news.renamed.get(path) ?? path;
  const oldPaths = earlier?.paths ?? [];
  const renumbered = new Int32Array(oldPaths.map(numberOf));

  const importRows: (number[] | number)[] = paths.map(() => []);
  renumbered.forEach((number, row) => number !== NO_FILE && (importRows[number] = row));
  for (const [path, targets] of news.imports) importRows[numberOf(path)] = targets.map(numberOf);
  const imports = packRows(importRows, earlier?.packed.imports ?? NO_ROWS, renumbered);

  const past = news.continues ? earlier : null;
  const older = past?.commits.slice(0, MOST_COMMITS - news.history.length) ?? [];
  const touched = packRows(
    [...news.history.map((change) => change.paths.map(numberOf)), ...older.keys()],
    past?.packed.touched ?? NO_ROWS,
    news.renamed.size > 0 ? new Int32Array(oldPaths.map((path) => numberOf(nameNow(path)))) : renumbered,
  );
  const newer = news.history.map(({ commit: id, author, at, subject }) => [id, author, at, subject].join("\n"));
  const renames = [...(past?.renames() ?? []).map(([from, to]) => [from, nameNow(to)] as const), ...news.renamed];
  return {
    commit,
    edited,
    dangling,
    paths: paths.join("\0"),
    commits: [...newer, ...older].join("\0"),
    renames: JSON.stringify([...new Map(renames)].filter(([from, to]) => !numbers.has(from) && numbers.has(to))),
    imports,
    importers: transposed(imports, paths.length),
    touched,
    touchers: transposed(touched, paths.length),
  };
}
