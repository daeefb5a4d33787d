/** What a green trunk run saw each test file do. Test files are named by their place in `tests`. */

import { addTo, FIELD, plainName } from "./modules.ts";
import { isInstalled } from "./paths.ts";

/** Stands for all that a runner bundled ahead of time. Only the import graph can say which files went into it. */
export const BUNDLE = "<bundle>";

/** What one process, or one test file in a process, reports. Paths are relative to the checkout. */
export interface Trace {
  id: string;
  /** A test file's path, or null for the runner itself and for children. */
  test: string | null;
  parent: string | null;
  /** For each script that it loaded, the functions that ran and those that did not. */
  scripts: Record<string, { ran: string[]; idle: string[] }>;
  /** Read or looked for. A listed folder ends in `/`. */
  reads: string[];
  /** Read by the module loader, which is a plain read unless the file then ran as a script. */
  fetched: string[];
  /** Read by tools that remember it for later test files. */
  shared: string[];
  /** The names of functions whose text it took. */
  printed: string[];
  children: number;
  /** It loaded code from outside the checkout, other than the runner's. */
  strays?: true;
  /** It wrote a file or used a socket. */
  contends?: true;
  /** What it did that cannot be followed. */
  unseen: string | null;
}

export interface SuiteProof {
  /**
   * `sealed`: none of the packages that it loaded can load a file by a computed name.
   * `calm`: it wrote no file, used no socket and started nothing, so it cannot get in another's way.
   */
  tests: { file: string; ms: number; unseen?: string; sealed?: true; calm?: true }[];
  /** For each script, the test files that loaded it, grouped by the functions that they never ran. */
  loads: Record<string, { idle: string[]; tests: number[] }[]>;
  reads: Record<string, number[]>;
  /** Inputs of every test file. */
  shared: string[];
  /** What the runner itself did that cannot be followed. */
  unseen: string | null;
}

function idleIn({ ran, idle }: Trace["scripts"][string]): string[] {
  const called = new Set(ran.map(plainName));
  // A compiler may turn `get size` into a function named `get`.
  const mayHaveRun = (name: string): boolean => called.has(name) || called.has(/^([gs]et) /.exec(name)?.[1] ?? name);
  const names = [...new Set(idle.map(plainName))].filter((name) => name && !mayHaveRun(name)).toSorted();
  // The engine has this function only where the compiler left a class's fields as they were written.
  return [...ran, ...idle].includes("<instance_members_initializer>") ? [FIELD, ...names] : names;
}

/** Whether a script's `idle` list shows that a function never ran. */
export const isIdle = (idle: readonly string[], name: string): boolean =>
  name.startsWith(FIELD) ? idle.includes(FIELD) && idle.includes(name.slice(FIELD.length)) : idle.includes(name);

/** The scripts whose text a test may have seen. */
function printedScripts({ printed, scripts }: Trace): string[] {
  const paths = Object.keys(scripts);
  return printed.flatMap((name) => {
    const holders = Object.entries(scripts).filter(([, { ran, idle }]) => ran.includes(name) || idle.includes(name));
    return name && holders.length > 0 ? holders.map(([path]) => path) : paths;
  });
}

export interface Inspector {
  /** It was written while the tests ran, so that one test may have fed another. */
  isFresh: (path: string) => boolean;
  /** This installed file can load another by a computed name. */
  loadsByName: (path: string) => boolean;
}

export function proofFrom(
  traces: readonly Trace[],
  results: readonly { file: string; ms: number; runs: number }[],
  { isFresh, loadsByName }: Inspector,
): SuiteProof {
  const [byTest, byParent] = [new Map<string, Trace[]>(), new Map<string, Trace[]>()];
  for (const trace of traces) {
    if (trace.test) addTo(byTest, trace.test, trace);
    else if (trace.parent) addTo(byParent, trace.parent, trace);
  }
  const shared = new Set(traces.flatMap((trace) => trace.shared));
  const loads = new Map<string, Map<string, number[]>>();
  const reads = new Map<string, number[]>();

  const tests = results.map(({ file, ms, runs }, index): SuiteProof["tests"][number] => {
    const own = byTest.get(file) ?? [];
    let unseen = own.length < runs || own.some(({ scripts }) => !scripts[file]) ? "left no record" : null;
    const read = new Set<string>();
    const family = [...own];
    for (const trace of family) {
      const children = byParent.get(trace.id) ?? [];
      family.push(...children);
      unseen ??= trace.unseen ?? (children.length === trace.children ? null : "started a process that left no record");
      const asData = [...trace.reads, ...trace.fetched.filter((path) => !trace.scripts[path])];
      for (const path of [...asData, ...printedScripts(trace)]) read.add(path);
      for (const [path, functions] of Object.entries(trace.scripts)) {
        if (!trace.test || isInstalled(path)) read.add(path);
        else {
          const groups = loads.get(path) ?? new Map<string, number[]>();
          addTo(groups, idleIn(functions).join("\n"), index);
          loads.set(path, groups);
        }
      }
    }
    for (const path of read) {
      if (isInstalled(path)) shared.add(path);
      else addTo(reads, path, index);
      if (isFresh(path)) unseen ??= `read ${path}, which changed as the tests ran`;
    }
    const isSealed = !family.some(({ strays }) => strays) && ![...read].filter(isInstalled).some(loadsByName);
    const isCalm = !unseen && !family.some(({ contends }) => contends);
    return { file, ms, ...(unseen && { unseen }), ...(isSealed && { sealed: true }), ...(isCalm && { calm: true }) };
  });

  const runners = traces.filter(({ test, parent }) => !test && !parent);
  for (const { fetched } of runners) {
    // A style sheet may be loaded by one test and folded into what another loads.
    for (const path of fetched) if (!loads.has(path) || !/\.(?:[cm]?[jt]sx?|json)$/.test(path)) shared.add(path);
  }
  return {
    tests,
    loads: Object.fromEntries(
      [...loads].map(([path, groups]) => [
        path,
        [...groups].map(([idle, members]) => ({ idle: idle.split("\n"), tests: members })),
      ]),
    ),
    reads: Object.fromEntries(reads),
    shared: [...shared],
    unseen: runners.find(({ unseen }) => unseen)?.unseen ?? null,
  };
}
