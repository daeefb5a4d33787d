/** Finds what a TypeScript file adds to other modules, whose code tsc does not check again when that changes. */

import { child, declaredBy, list, nameOf, parse, walk, type Node } from "./syntax.ts";

const AUGMENTS = /\bdeclare\s+module\b|\bexport\s+as\s+namespace\b/;
const LINKS = /^(?:TS)?(?:Import|Export)/;

export interface Augmentations {
  /** Empty when there are none. */
  text: string;
  /** They name what their file declares or imports, so their meaning can change while their text does not. */
  namesOwn?: boolean;
  /** They name what may be an export of the module that they add to. */
  namesOther?: boolean;
}

const isAugmentation = (node: Node): boolean =>
  node.type === "TSNamespaceExportDeclaration" ||
  (node.type === "TSModuleDeclaration" && child(node, "id")?.type === "Literal");

const namesBoundBy = (node: Node): string[] => [
  ...declaredBy(child(node, "declaration") ?? node),
  ...list(node, "specifiers").flatMap((one) => nameOf(child(one, "local")) ?? []),
];

export function augmentationsIn(path: string, text: string): Augmentations {
  if (!/\.[cm]?tsx?$/.test(path) || !AUGMENTS.test(text)) return { text: "" };
  const parsed = parse(path, text);
  if (!parsed) return { text, namesOther: true };
  const found = list(parsed.program, "body").filter(isAugmentation);
  const own = new Set(list(parsed.program, "body").flatMap(namesBoundBy));
  const named = new Set<string>();
  let namesOther = false;
  for (const one of found)
    walk(one, (node, parent) => {
      if (LINKS.test(node.type)) named.add(node.type);
      if (node.type !== "Identifier" || (parent?.key === node && !parent.computed) || parent?.id === node) return;
      const name = String(node.name);
      const isParameter = Boolean(node.typeAnnotation);
      if (own.has(name)) named.add(name);
      else namesOther ||= !isParameter && !(name in globalThis);
    });
  const texts = found.map(({ start, end }) => text.slice(Number(start), Number(end)));
  return { text: [...texts, ...named].join("\n"), namesOwn: named.size > 0, namesOther };
}
