/**
 * Follows edits from name to name through a repository.
 *
 * Code can notice a changed name only by mentioning it. A mention at a file's top level spreads to all that load the file.
 * A mention inside a function spreads to the tests that ran that function or, with no record of that, to the function's name.
 */

import type { Edit } from "./edit.ts";
import { addTo, closure, type Edge, type Module, type Outline, type Statement } from "./modules.ts";

export interface Code {
  module(path: string): Module;
  outline(path: string): Outline | null;
  importers(path: string): readonly { path: string; edge: Edge }[];
  /** Every file that a specifier may mean from a file, whether or not the file still asks for it. */
  resolve(path: string, specifier: string): Pick<Edge, "targets" | "outside">;
}

/** Each entry carries the changed path that it started from. */
export interface Spread {
  /** Files that anything loading them may find changed. */
  whole: Map<string, string>;
  /** Functions that act differently when they run. */
  functions: Map<string, { names: string[]; cause: string }[]>;
  /** Files with a changed export, which code that the graph cannot see may use. */
  exporting: Map<string, string>;
}

function mentionsAny(mentions: readonly string[], name: string): boolean {
  return mentions.some(
    (mention) =>
      mention === "*" || mention === name || mention.startsWith(`${name}.`) || name.startsWith(`${mention}.`),
  );
}

type Edits = ReadonlyMap<string, Edit>;

const partsOf = (edits: Edits, path: string): Extract<Edit, { kind: "parts" }> | null => {
  const edit = edits.get(path);
  return edit?.kind === "parts" ? edit : null;
};

/** Whether loading these files, or not, changes nothing but the names that they bind, before the edits and after. */
function loadsQuietly(code: Code, edits: Edits, from: string, specifier: string): boolean {
  const loadsOf = (path: string): Pick<Edge, "targets" | "outside">[] => [
    ...code.module(path).edges.filter(({ kind }) => kind === "static"),
    ...(partsOf(edits, path)?.loads ?? []).map((other) => code.resolve(path, other)),
  ];
  const targetsOf = (path: string): string[] => loadsOf(path).flatMap(({ targets }) => targets);
  const isOwn = ({ outside }: Pick<Edge, "outside">): boolean => !outside || outside === "builtin";
  const isQuiet = (path: string): boolean => {
    const outline = code.outline(path);
    if (!outline || edits.get(path)?.kind === "whole" || !loadsOf(path).every(isOwn)) return false;
    if (outline.statements.some(({ effect }) => effect)) return false;
    // In a cycle, the order of loading decides what a file finds defined as it loads.
    const looksEarly = outline.stars.length > 0 || outline.statements.some(({ readsImport }) => readsImport);
    return !looksEarly || !closure(targetsOf(path), targetsOf).has(path);
  };
  const first = code.resolve(from, specifier);
  return isOwn(first) && [...closure(first.targets, targetsOf)].every(isQuiet);
}

/** The names behind the `export *` that a file gained or lost, before the edits or after. Null when they are not known. */
function namesPassedOn(code: Code, edits: Edits, from: string): string[] | null {
  let isKnown = true;
  const behind = (path: string, stars: readonly string[] = []): string[] =>
    [...stars, ...(partsOf(edits, path)?.stars ?? [])].flatMap((star) => {
      const { targets, outside } = code.resolve(path, star);
      isKnown &&= !outside && targets.every((target) => code.outline(target) && edits.get(target)?.kind !== "whole");
      return targets;
    });
  const names = [...closure(behind(from), (path) => behind(path, code.outline(path)?.stars))].flatMap((path) => [
    ...(code.outline(path)?.exports.keys() ?? []),
    ...(partsOf(edits, path)?.exports ?? []),
  ]);
  return isKnown ? names : null;
}

export function spreadEdits(code: Code, edits: Edits, knowsWhatRan: boolean): Spread {
  const spread: Spread = { whole: new Map(), functions: new Map(), exporting: new Map() };
  const seen = new Set<string>();
  const queue: (() => void)[] = [];
  const once = (key: string[], work: () => void): void => {
    if (seen.size < seen.add(key.join("\0")).size) queue.push(work);
  };
  const whole = (path: string, cause: string): void => void (spread.whole.has(path) || spread.whole.set(path, cause));

  function statement(path: string, { declares, effect }: Pick<Statement, "declares" | "effect">, cause: string): void {
    // A statement with an effect may have called its functions, or handed them to anything.
    if (effect) whole(path, cause);
    for (const declared of declares) local(path, declared, cause);
  }

  function local(path: string, name: string, cause: string): void {
    once(["local", path, name], () => {
      if (spread.whole.has(path)) return;
      const outline = code.outline(path);
      if (!outline) return whole(path, cause);
      for (const one of outline.statements) {
        const units = one.units.filter(({ mentions }) => mentionsAny(mentions, name));
        if (mentionsAny(one.mentions, name) || (units.length > 0 && !knowsWhatRan)) statement(path, one, cause);
        else for (const { names } of units) addTo(spread.functions, path, { names, cause });
      }
      for (const [as, source] of outline.exports) if (source === name.split(".")[0]) exported(path, as, cause, false);
    });
  }

  /** `relinked`: the name came, went or moved, so a file that merely imports it may no longer load. */
  function exported(path: string, name: string, cause: string, relinked: boolean): void {
    once(["export", path, name, String(relinked)], () => {
      if (!spread.exporting.has(path)) spread.exporting.set(path, cause);
      for (const { path: importer, edge } of code.importers(path)) {
        if (edge.kind === "types") continue;
        const { imports = [], passesOn = [] } = edge;
        const own = partsOf(edits, importer);
        // An importer whose own edit made the link is loaded to show that it holds. Any other may have been left behind.
        const remade = own ? [...own.names, ...own.exports] : [];
        const isLeft = [...imports, ...passesOn].some(([as, source]) => source === name && !remade.includes(as));
        if (edge.kind === "dynamic" || (isLeft && relinked)) whole(importer, cause);
        for (const [as, source] of imports) {
          if (source === name) local(importer, as, cause);
          // Interop can make a default import stand for the namespace.
          else if (source === "*" || (source === "default" && !code.outline(path)?.exports.has("default")))
            local(importer, `${as}.${name}`, cause);
        }
        for (const [as, source] of passesOn) {
          if (as === "*") exported(importer, name, cause, relinked);
          else if (source === name || source === "*") exported(importer, as, cause, false);
        }
      }
    });
  }

  for (const [path, edit] of edits) {
    // A proof also knows who took a function's text.
    if (edit.kind !== "whole" && !knowsWhatRan) for (const one of edit.reworded) statement(path, one, path);
    if (edit.kind === "comments") continue;
    const passedOn = namesPassedOn(code, edits, path);
    if (edit.kind === "whole" || !passedOn || !edit.loads.every((one) => loadsQuietly(code, edits, path, one))) {
      whole(path, path);
      continue;
    }
    for (const name of edit.names) local(path, name, path);
    if (knowsWhatRan) for (const names of edit.bodies) addTo(spread.functions, path, { names, cause: path });
    for (const name of [...edit.exports, ...passedOn]) exported(path, name, path, true);
  }
  for (const work of queue) work();
  return spread;
}
