/** An edit that nothing runs can still fail to compile or to link, so a test file that surely loads it must run. */

import type { Evidence, Reach } from "./evidence.ts";

/** Test files that still load a path: by the proof's word, or by imports that no mock or compiler takes away. */
function sureLoaders(
  { code, changes }: Evidence,
  reach: Reach,
  path: string,
  above: ReadonlyMap<string, string>,
): string[] {
  const loading = new Set([path]);
  for (const loaded of loading) {
    const importers = code.importers(loaded).filter(({ edge }) => edge.kind === "static");
    const surelyLoads = ({ path: importer, edge }: (typeof importers)[number]): boolean =>
      code.outline(importer)?.loads.includes(edge.specifier) === true;
    const recorded = reach
      .recorded(loaded)
      .filter((test) => !changes.has(test) && (above.size === 0 || above.has(test)));
    const direct = importers
      .filter(({ path: test }) => above.has(test) && (recorded.length === 0 || changes.has(test)))
      .filter((one) => code.module(one.path).edges.every(({ kind }) => kind !== "dynamic") && surelyLoads(one));
    if (recorded.length + direct.length > 0) return [...recorded, ...direct.map(({ path: test }) => test)];
    for (const importer of importers)
      if (!above.has(importer.path) && surelyLoads(importer)) loading.add(importer.path);
  }
  return [];
}

export function addWitnesses(evidence: Evidence, reach: Reach, reasons: Map<string, string>): void {
  const { changes, proof } = evidence;
  const durations = new Map(proof?.tests.map(({ file, ms }) => [file, ms]));
  for (const [path, { edit }] of changes) {
    if (edit?.kind === "comments" || reasons.has(path)) continue;
    const above = reach.above(new Map([[path, path]]));
    const sure = sureLoaders(evidence, reach, path, above);
    if (sure.some((test) => reasons.has(test))) continue;
    const [quickest] = sure.toSorted((a, b) => (durations.get(a) ?? 0) - (durations.get(b) ?? 0));
    for (const test of quickest ? [quickest] : [...above.keys(), ...reach.recorded(path)])
      if (!reasons.has(test)) reasons.set(test, `it shows that ${path} still loads`);
  }
}
