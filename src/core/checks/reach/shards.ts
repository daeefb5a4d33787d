export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

/**
 * One machine's part: longest first, each to the shard with the least so far. Equal input gives equal parts anywhere.
 * `loads` is what each shard has from earlier suites, and is added to.
 */
export function shareOf(
  files: readonly string[],
  durations: ReadonlyMap<string, number>,
  shard: Shard,
  loads: number[] = [],
): string[] {
  const known = [...durations.values()];
  const usual = known.length > 0 ? known.reduce((sum, ms) => sum + ms, 0) / known.length : 0;
  // Starting a file costs something too, however short its tests.
  const cost = (file: string): number => (durations.get(file) ?? usual) + 100;
  while (loads.length < shard.count) loads.push(0);
  return files
    .toSorted((a, b) => cost(b) - cost(a) || (a < b ? -1 : 1))
    .filter((file) => {
      const least = loads.indexOf(Math.min(...loads));
      loads[least] = (loads[least] ?? 0) + cost(file);
      return least === shard.index - 1;
    });
}
