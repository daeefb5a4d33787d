/** Compares two versions of a source file, and says how far the difference can be seen. */

import type { Outline, Statement } from "./modules.ts";

/** The statements that stayed, but that read differently, if only in a comment. */
type Reworded = Pick<Statement, "declares" | "effect">[];

export type Edit =
  /** Whatever loads the file may notice. */
  | { kind: "whole" }
  | { kind: "comments"; reworded: Reworded }
  | {
      kind: "parts";
      reworded: Reworded;
      /** Top-level names that now mean something else. */
      names: string[];
      /** The `names` of each function whose parameters or body alone differ. */
      bodies: string[][];
      /** Exports that now come from elsewhere, or that came or went. */
      exports: string[];
      /** Specifiers that it has begun or ceased to load. */
      loads: string[];
      /** Specifiers whose every export it has begun or ceased to pass on. */
      stars: string[];
    };

const WHOLE: Edit = { kind: "whole" };

const differing = (before: Map<string, string>, after: Map<string, string>): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));

const without = (items: readonly string[], others: readonly string[]): string[] => {
  const excluded = new Set(others);
  return items.filter((item) => !excluded.has(item));
};

/** What only one list holds, or null when what both hold is in another order. */
function cameOrWent(before: readonly string[], after: readonly string[]): string[] | null {
  const odd = [...without(before, after), ...without(after, before)];
  return without(before, odd).join("\n") === without(after, odd).join("\n") ? odd : null;
}

/** Null stands for a version that does not parse. */
export function compareOutlines(before: Outline | null, after: Outline | null): Edit {
  if (!before || !after || before.header !== after.header) return WHOLE;
  const old = new Map(before.statements.map((statement) => [statement.shape, statement]));
  const reworded = after.statements.filter(({ shape, text }) => (old.get(shape)?.text ?? text) !== text);
  if (before.typed === after.typed) return { kind: "comments", reworded };
  const shapes = ({ statements }: Outline): string[] => statements.map(({ shape }) => shape);
  const odd = cameOrWent(shapes(before), shapes(after));
  const loads = cameOrWent(before.loads, after.loads);
  const stars = cameOrWent(before.stars, after.stars);
  if (!odd || !loads || !stars) return WHOLE;

  const oddShapes = new Set(odd);
  const isOdd = ({ shape }: Statement): boolean => oddShapes.has(shape);
  const rewritten = [...before.statements, ...after.statements].filter(isOdd);
  if (rewritten.some(({ effect, readsImport }) => effect || readsImport)) return WHOLE;

  const bodies = reworded.flatMap(({ units, shape }) => {
    const known = new Set(old.get(shape)?.units.map(({ body }) => body));
    return units.filter(({ body }) => !known.has(body)).map(({ names }) => names);
  });
  return {
    kind: "parts",
    reworded,
    names: [...rewritten.flatMap(({ declares }) => declares), ...differing(before.imports, after.imports)],
    bodies,
    exports: differing(before.exports, after.exports),
    loads: loads.map((specifier) => specifier.replace(/\0$/, "")),
    stars,
  };
}
