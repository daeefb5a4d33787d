/** A mock has only the names that its test gave it. An import of any other fails that test, though nothing calls it. */

import type { Change, Evidence, Reach } from "./evidence.ts";
import type { Edge } from "./modules.ts";

/** What a mock and an import have in common when they mean the same module. */
const meanings = (specifier: string, targets: readonly string[]): string[] =>
  targets.length > 0 ? [...targets] : [specifier.replace(/^node:/, "")];

/** The imports that an edit made or altered, and those of the files that it has begun to load. */
function newImports({ code }: Evidence, reach: Reach, path: string, { edit }: Change): Edge[] {
  if (edit?.kind !== "parts") return [];
  const names = new Set([...edit.names, ...edit.exports]);
  const edges = code.module(path).edges.filter(({ kind }) => kind === "static");
  const begun = edges.filter(({ specifier }) => edit.loads.includes(specifier));
  return [
    ...begun,
    ...edges.filter(({ imports = [], passesOn = [] }) => [...imports, ...passesOn].some(([as]) => names.has(as))),
    ...[...reach.below(begun.flatMap(({ targets }) => targets))].flatMap((below) => code.module(below).edges),
  ];
}

/** The test files that load a changed file and mock a module that it now asks more of, each with the reason. */
export function outgrownMocks(evidence: Evidence, reach: Reach): Map<string, string> {
  const { code, changes } = evidence;
  const found = new Map<string, string>();
  const mockers = [...code.paths].filter((path) => code.module(path).mocks);
  for (const [path, change] of mockers.length > 0 ? changes : []) {
    const asked = new Set(
      newImports(evidence, reach, path, change).flatMap(({ specifier, targets }) => meanings(specifier, targets)),
    );
    if (asked.size === 0) continue;
    const outgrown = mockers.flatMap((mocker) =>
      (code.module(mocker).mocks ?? [])
        .filter((specifier) =>
          meanings(specifier, code.resolve(mocker, specifier).targets).some((one) => asked.has(one)),
        )
        .map((specifier): [string, string] => [mocker, specifier]),
    );
    const loaders = reach.loaders(new Map([[path, path]]));
    for (const [test, specifier] of reach.loaders(new Map(outgrown)))
      if (loaders.has(test)) found.set(test, `it mocks ${specifier}, from which ${path} may now import more`);
  }
  return found;
}
