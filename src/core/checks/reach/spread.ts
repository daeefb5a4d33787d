/**
 * Follows edits from name to name through a repository.
 *
 * Code can notice a changed name only by mentioning it. A mention at a file's top level spreads to all that load the file.
 * A mention inside a function spreads to the tests that ran that function or, with no record of that, to the function's name.
 */

import type { Edit } from "./edit.ts";
import { addTo, closure, type Edge, type Module, type Outline } from "./modules.ts";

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
  functions: Map<string, { name: string; cause: string }[]>;
  /** Files with a changed export, which code that the graph cannot see may use. */
  exporting: Map<string, string>;
}

function mentionsAny(mentions: readonly string[], name: string): boolean {
  return mentions.some(
    (mention) =>
      mention === "*" || mention === name || mention.startsWith(`${name}.`) || name.startsWith(`${mention}.`),
  );
}

/** Whether loading these files, or not, changes nothing but the names that they bind. */
function loadsQuietly(code: Code, from: string, specifier: string): boolean {
  const state = new Map<string, "open" | "quiet">([[from, "open"]]);
  const isQuiet = ({ targets, outside }: Pick<Edge, "targets" | "outside">): boolean =>
    (!outside || outside === "builtin") &&
    targets.every((path) => {
      // In a cycle, the order of loading decides what is defined.
      if (state.has(path)) return state.get(path) === "quiet";
      state.set(path, "open");
      const quiet =
        code.outline(path)?.statements.every(({ effect }) => !effect) === true &&
        code.module(path).edges.every((edge) => edge.kind !== "static" || isQuiet(edge));
      if (quiet) state.set(path, "quiet");
      return quiet;
    });
  return isQuiet(code.resolve(from, specifier));
}

function namesPassedOn(code: Code, from: string, specifier: string): string[] {
  const behind = closure(code.resolve(from, specifier).targets, (path) =>
    (code.outline(path)?.stars ?? []).flatMap((star) => code.resolve(path, star).targets),
  );
  return [...behind].flatMap((path) => [...(code.outline(path)?.exports.keys() ?? [])]);
}

export function spreadEdits(code: Code, edits: ReadonlyMap<string, Edit>, knowsWhatRan: boolean): Spread {
  const spread: Spread = { whole: new Map(), functions: new Map(), exporting: new Map() };
  const seen = new Set<string>();
  const queue: (() => void)[] = [];
  const once = (key: string[], work: () => void): void => {
    if (seen.size < seen.add(key.join("\0")).size) queue.push(work);
  };
  const whole = (path: string, cause: string): void => void (spread.whole.has(path) || spread.whole.set(path, cause));

  function body(path: string, name: string, declares: readonly string[], cause: string): void {
    if (knowsWhatRan) return addTo(spread.functions, path, { name, cause });
    // A statement with an effect may have called the function, or handed it to anything.
    const statements = code.outline(path)?.statements ?? [];
    if (statements.some(({ effect, units }) => effect && units.some((unit) => unit.name === name))) whole(path, cause);
    for (const declared of declares) local(path, declared, cause);
  }

  function local(path: string, name: string, cause: string): void {
    once(["local", path, name], () => {
      if (spread.whole.has(path)) return;
      const outline = code.outline(path);
      if (!outline) return whole(path, cause);
      for (const { declares, effect, mentions, units } of outline.statements) {
        if (mentionsAny(mentions, name)) {
          if (effect) return whole(path, cause);
          for (const declared of declares) local(path, declared, cause);
        }
        if (!effect && declares.some((declared) => seen.has(["local", path, declared].join("\0")))) continue;
        for (const unit of units) if (mentionsAny(unit.mentions, name)) body(path, unit.name, declares, cause);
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
        const own = edits.get(importer);
        // An importer whose own edit made the link is loaded to show that it holds. Any other may have been left behind.
        const remade = own?.kind === "parts" ? [...own.names, ...own.exports] : [];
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
    if (edit.kind === "comments") continue;
    if (edit.kind === "whole" || !edit.loads.every((specifier) => loadsQuietly(code, path, specifier))) {
      whole(path, path);
      continue;
    }
    for (const name of edit.names) local(path, name, path);
    for (const { name, declares } of edit.bodies) body(path, name, declares, path);
    const passedOn = edit.stars.flatMap((specifier) => namesPassedOn(code, path, specifier));
    for (const name of [...edit.exports, ...passedOn]) exported(path, name, path, true);
  }
  for (const work of queue) work();
  return spread;
}
