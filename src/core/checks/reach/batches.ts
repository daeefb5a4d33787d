/** Orders the chosen test files: last time's failures, then those that need not wait for the build, then the rest. */

import { addTo } from "./modules.ts";

export interface Batch {
  files: string[];
  /** They may read what the build writes. */
  needsBuild?: boolean;
  /** They cannot get in each other's way, so this many may run at once unless the runner's config says otherwise. */
  workers?: number;
  failedLast?: boolean;
  /** They may take a port, a folder or a database that the same tests would want in another checkout. */
  contends?: boolean;
}

export interface BatchFacts {
  failedLast: ReadonlySet<string>;
  /** They may read more than they import. */
  open: ReadonlySet<string>;
  /** The trunk saw them write no file and use no socket. */
  calm: ReadonlySet<string>;
  cores: number;
}

export function batchesOf(files: readonly string[], { failedLast, open, calm, cores }: BatchFacts): Batch[] {
  const ranks = new Map<number, string[]>();
  for (const file of files) addTo(ranks, failedLast.has(file) ? 0 : !open.has(file) ? 1 : calm.has(file) ? 2 : 3, file);
  return [...ranks]
    .toSorted(([a], [b]) => a - b)
    .map(([rank, members]) => ({
      files: members,
      failedLast: rank === 0,
      contends: rank === 0 || rank === 3,
      needsBuild: members.some((file) => open.has(file)),
      ...((rank === 1 || rank === 2) && { workers: cores }),
    }));
}

/** For a runner that takes one list a call. Each call costs a start, so only last time's failures get their own. */
export function callsFor(batches: readonly Batch[], mostFiles = Infinity): Batch[][] {
  const calls: Batch[][] = [];
  for (const isFirst of [true, false]) {
    const part = batches.filter(({ failedLast = false }) => failedLast === isFirst);
    const files = part.flatMap((batch) => batch.files);
    const needsBuild = part.some((batch) => batch.needsBuild);
    for (let at = 0; at < files.length; at += mostFiles)
      calls.push([{ files: files.slice(at, at + mostFiles), needsBuild }]);
  }
  return calls;
}
