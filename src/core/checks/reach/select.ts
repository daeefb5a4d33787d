/** Chooses the test files that a change can affect. A file is left out only on evidence, and any doubt runs them all. */

import type { Edit } from "./edit.ts";
import { isBlind, isOpen, Reach, type Evidence, type ReachEvidence, type Suite } from "./evidence.ts";
import { outgrownMocks } from "./mocks.ts";
import type { Module } from "./modules.ts";
import { isDoc, isRecord, isSealed, isSource, isToolSetting, snapshotOwner } from "./paths.ts";
import { BUNDLE } from "./proof.ts";
import { spreadEdits } from "./spread.ts";
import { addWitnesses } from "./witnesses.ts";

export interface Selection {
  /** Why each chosen file runs. */
  reasons: Map<string, string>;
  /** Set when one reason runs them all. */
  everything: string | null;
  /** The test files that may read more than they import. */
  open: ReadonlySet<string>;
}

export function selectAll(suite: Suite, why: string): Selection {
  return { reasons: new Map(suite.tests.map((test) => [test, why])), everything: why, open: new Set(suite.tests) };
}

/** The test files that may read more than they import. */
export const openTests = (evidence: ReachEvidence): Set<string> =>
  new Set(new Reach(evidence).through((module) => isOpen(module)).keys());

/** A change that every test file may feel, or that nothing accounts for. */
export function reasonForAll(evidence: Evidence, reach = new Reach(evidence)): string | null {
  const { suite, code, changes, proof, stale, variables, isKnownElsewhere } = evidence;
  const config = reach.below(suite.config);
  const configModules = [...config].map((path) => code.module(path));
  const shared = new Set(proof?.shared);
  if (proof?.unseen) return `the runner ${proof.unseen}`;
  if (!proof && suite.foreign) return `${suite.foreign} may link files unseen, and there is no proof`;
  const configIsOpen = configModules.some((module) => isOpen(module, proof ? isRecordedInConfig : isKnownPlugin));
  if (configModules.some(isBlind) || (!proof && configIsOpen)) return "the runner's config may read anything";
  const variable = configModules.flatMap(({ env = [] }) => env).find((name) => variables.has(name));
  if (variable) return `the runner's config reads $${variable}, which differs from the trunk's`;
  const staleForAll = stale.find((path) => shared.has(path));
  if (staleForAll) return `${staleForAll} is not as it was on the trunk`;

  for (const [path, { status, isData, edit }] of changes) {
    // A compiler that checks types reads every source file, and the graph knows which test files need each.
    const isForTypes = suite.checksTypes && /\.[cm]?tsx?$/.test(path) && code.paths.has(path);
    if (isToolSetting(path) || config.has(path) || (shared.has(path) && !isForTypes))
      return `${path} is an input of the runner`;
    if (isDoc(path)) continue;
    if (suite.sharesNode && edit?.kind !== "comments" && code.paths.has(path) && code.module(path).patchesNode)
      return `${path} may alter Node itself for the test files that follow`;
    if (status !== "modified" && configIsOpen) return `the runner's config may look for ${path}`;
    if (suite.checksTypes && /\.[cm]?tsx?$/.test(path) && code.outline(path) === null)
      return `${path} may declare types for every file`;
    const isExplained =
      code.paths.has(path) ||
      (proof
        ? isSource(path) || (isData && !suite.foreign) || reach.readers(path).length + reach.recorded(path).length > 0
        : false) ||
      code.paths.has(snapshotOwner(path) ?? "") ||
      (isSource(path) && isKnownElsewhere(path));
    if (!isExplained) return `nothing explains ${path}`;
  }
  return null;
}

const usesUnknownPackage = ({ edges }: Module): boolean =>
  edges.some(({ kind, outside, specifier }) => kind !== "types" && outside === "package" && !isSealed(specifier));

const readsNatively = ({ edges }: Module): boolean =>
  edges.some(({ kind, specifier }) => kind !== "types" && /^(?:node:sqlite|(?:node:)?wasi)$/.test(specifier));

const isKnownPlugin = (specifier: string): boolean =>
  isSealed(specifier) || /^(?:vite|jest|ts-jest|vite-tsconfig-paths|@vitejs\/plugin-react(?:-swc)?)$/.test(specifier);

/** The trunk's record has all that a config asks `fs` itself. What a package looks for is lost among the runner's own search. */
const isRecordedInConfig = (specifier: string): boolean =>
  isKnownPlugin(specifier) || /^(?:(?:node:)?fs(?:\/promises)?|@vitest\/browser-\w+)$/.test(specifier);

/** The edits as this suite's compiler and its importers see them. */
function editsOf({ suite, code, changes }: Evidence): Map<string, Edit> {
  const edits = new Map<string, Edit>();
  const whole = (path: string): void => void edits.set(path, { kind: "whole" });
  for (const [path, { status, edit }] of changes) {
    // A new file matters only to those that now load it, and they have changed too, or are marked below.
    if (status !== "added" || suite.checksTypes) edits.set(path, edit && !suite.checksTypes ? edit : { kind: "whole" });
    // One test file cannot show that it still loads in every project.
    if (suite.mixed && edit?.kind === "parts" && edit.loads.length > 0) whole(path);
  }
  for (const [path, { status }] of changes) {
    for (const { path: importer, edge } of code.importers(path)) {
      if (edge.kind === "types") continue;
      const own = changes.get(importer);
      const isNewRequest =
        own?.status === "added" || (own?.edit?.kind === "parts" && own.edit.loads.includes(edge.specifier));
      if (edge.specifier.includes("?") || (status !== "modified" && !isNewRequest)) whole(importer);
    }
  }
  return edits;
}

export function selectTests(evidence: Evidence): Selection {
  const { suite, code, changes, proof, stale, variables } = evidence;
  const reach = new Reach(evidence);
  const forAll = reasonForAll(evidence, reach);
  if (forAll) return selectAll(suite, forAll);

  const tests = new Set(suite.tests);
  const reasons = new Map<string, string>();
  const choose = (test: string, why: string): void => {
    if (tests.has(test) && !reasons.has(test)) reasons.set(test, why);
  };
  const itself = (paths: Iterable<string>): Map<string, string> => new Map([...paths].map((path) => [path, path]));

  for (const path of changes.keys()) choose(path, "it changed");
  for (const path of changes.keys()) choose(snapshotOwner(path) ?? "", "its snapshot changed");
  const spread = spreadEdits(code, editsOf(evidence), proof !== null);
  for (const [test, cause] of reach.loaders(spread.whole)) choose(test, `it reaches ${cause}`);
  // The runner itself uses what a set-up file exports.
  const exportedToRunner = new Map([...spread.exporting].filter(([path]) => suite.setup.includes(path)));
  for (const [test, cause] of reach.above(exportedToRunner)) choose(test, `its set-up reaches ${cause}`);
  const isBundled = reach.recorded(BUNDLE).length > 0;
  for (const [path, functions] of spread.functions) {
    const importers = isBundled ? reach.above(itself([path])) : null;
    for (const { names, cause } of functions) {
      const why = `it ran ${names[0]} in ${path}${cause === path ? "" : `, which uses ${cause}`}`;
      for (const test of reach.recorded(path, names)) choose(test, why);
      for (const test of reach.recorded(BUNDLE, names)) if (importers?.has(test)) choose(test, why);
    }
  }
  const loadsChange = reach.loaders(itself(changes.keys()));
  for (const [test, path] of loadsChange)
    if (code.module(test).readsStacks) choose(test, `it loads ${path}, and may look at line numbers`);

  if (variables.size > 0)
    for (const [test, path] of reach.through(({ env }) => env?.some((name) => variables.has(name)) === true))
      choose(test, `${path} reads a variable that differs from the trunk's`);

  const open = reach.through((module) => isOpen(module));
  if (proof) {
    const recorded = new Map(proof.tests.map((test) => [test.file, test]));
    for (const test of suite.tests) {
      const unseen = recorded.has(test) ? recorded.get(test)?.unseen : "is not in the proof";
      if (unseen) choose(test, `it ${unseen}`);
    }
    // A test copied from another may take its port, its folder or its rows in a database.
    const rival = suite.tests.find(
      (test) => changes.has(test) && changes.get(test)?.edit?.kind !== "comments" && open.has(test),
    );
    for (const { file, calm } of rival ? proof.tests : [])
      if (!calm) choose(file, `it writes files or uses a socket, where ${rival} may get in its way`);
    for (const [test, path] of reach.through(readsNatively))
      choose(test, `${path} opens files where nothing can record it`);
    for (const path of [...changes.keys(), ...stale])
      for (const test of reach.readers(path)) choose(test, `it ${path.endsWith("/") ? "lists" : "reads"} ${path}`);
    for (const [test, path] of reach.loaders(itself(stale))) choose(test, `it loads ${path}, which differs`);

    for (const test of reach.readers(BUNDLE))
      if (loadsChange.has(test)) choose(test, "it looks at bundled code as text");
    const unknown = reach.through(
      (module) => isBlind(module) || module.edges.some(({ outside }) => outside === "ignored"),
    );
    for (const test of reach.recorded(BUNDLE))
      if (suite.foreign || unknown.has(test)) choose(test, "it loads a bundle whose sources are unknown");

    // A package may load the project's files by names that it is given, or that it looks for.
    const byName = [...reach.through(usesUnknownPackage)].filter(([test]) => !recorded.get(test)?.sealed);
    const blind = new Map([...byName, ...reach.through(isBlind)]);
    // A new record has a name that no code can guess, and the proof shows who lists its folder.
    const isNewRecord = (path: string): boolean => isRecord(path) && changes.get(path)?.status === "added";
    const record = [...changes.keys()].find(isNewRecord);
    for (const [test, path] of record ? reach.through(({ findsRecords }) => findsRecords === true) : [])
      choose(test, `${path} may find ${record}`);
    const moved = [...changes].find(([path, { status }]) => status !== "modified" && !isNewRecord(path))?.[0];
    const finds = reach.through(({ blind: computes }) => computes === true);
    if (moved) for (const [test, path] of finds) choose(test, `${path} may find ${moved} by a computed name`);
    const unresolved = [...changes].find(([path, { status }]) => status !== "modified" && !isDoc(path))?.[0];
    if (unresolved) for (const [test, path] of blind) choose(test, `${path} may resolve to ${unresolved}`);
    for (const [path, cause] of spread.exporting) {
      const seen = reach.above(itself([path]));
      for (const test of reach.recorded(path))
        if (suite.foreign || blind.has(test) || !seen.has(test)) choose(test, `it may use ${cause} unseen`);
    }
  } else {
    for (const [test, path] of open) choose(test, `${path === test ? "it" : path} may read more than it imports`);
  }

  for (const [test, why] of outgrownMocks(evidence, reach)) choose(test, why);
  addWitnesses(evidence, reach, reasons);
  const leaked = suite.shared ? addProcessMates(evidence, reach, reasons, loadsChange) : null;
  return leaked ? selectAll(suite, leaked) : { reasons, everything: null, open: new Set(open.keys()) };
}

/** A package keeps its settings, such as a locale, for the whole process. `leaks` shows what is done to those left out here. */
const packagesWithState = ({ edges }: Module): string[] =>
  edges
    .filter(({ kind, outside }) => kind !== "types" && outside === "package")
    .map(({ specifier }) => specifier.replace(/\/.*/, ""))
    .filter((name) => !/^(?:vitest|mocha|chai|expect|expect-type|tslib)$/.test(name));

/** In one process, test files also meet in the modules and the globals that they share. Gives a reason to run them all. */
function addProcessMates(
  { suite, code, changes }: Evidence,
  reach: Reach,
  reasons: Map<string, string>,
  loadsChange: ReadonlyMap<string, string>,
): string | null {
  if (reasons.size === 0) return null;
  const giver = [...changes].find(
    ([path, { status, mayHaveShared }]) =>
      status === "modified" && mayHaveShared !== false && isSource(path) && code.paths.has(path),
  );
  if (giver) return `the test files share a process, and others may need what ${giver[0]} did to it`;
  const leaking = reach.through((module) => module.leaks === true || isOpen(module));
  const leaker = [...leaking].find(([test]) => reasons.has(test) || loadsChange.has(test));
  if (leaker) return `the test files share a process, and ${leaker[1]} may change it for the others`;
  for (const [test, path] of leaking) reasons.set(test, `${path} may set up the process that all share`);
  for (let size = 0; size < reasons.size;) {
    size = reasons.size;
    const loaded = [...reach.below([...reasons.keys(), ...suite.setup])];
    const modules = loaded.filter((path) => !code.module(path).stateless);
    const packages = new Set(loaded.flatMap((path) => packagesWithState(code.module(path))));
    for (const [test, path] of reach.through((module) => packagesWithState(module).some((name) => packages.has(name))))
      if (!reasons.has(test))
        reasons.set(test, `it shares a process, and a package that ${path} uses, with a file that runs`);
    for (const [test, path] of reach.above(new Map(modules.map((module) => [module, module]))))
      if (!reasons.has(test)) reasons.set(test, `it shares a process, and ${path}, with a file that runs`);
  }
  return null;
}
