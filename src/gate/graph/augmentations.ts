/** Finds what a TypeScript file adds to other modules, whose code tsc does not check again when that changes. */

import { child, list, parse, walk, type Node } from "./syntax.ts";

const AUGMENTS = /\bdeclare\s+module\b|\bexport\s+as\s+namespace\b/;
const NAMES_A_TYPE = /^(?:TS(?:TypeReference|TypeQuery|InterfaceHeritage|Import\w+|Export\w+)|(?:Import|Export)\w+)$/;

export interface Augmentations {
  /** Empty when there are none. */
  text: string;
  /** They name something, so their meaning can change while their text does not. */
  areOpen: boolean;
}

const isAugmentation = (node: Node): boolean =>
  node.type === "TSNamespaceExportDeclaration" ||
  (node.type === "TSModuleDeclaration" && child(node, "id")?.type === "Literal");

export function augmentationsIn(path: string, text: string): Augmentations {
  if (!/\.[cm]?tsx?$/.test(path) || !AUGMENTS.test(text)) return { text: "", areOpen: false };
  const parsed = parse(path, text);
  if (!parsed) return { text, areOpen: true };
  const found = list(parsed.program, "body").filter(isAugmentation);
  let areOpen = false;
  for (const one of found)
    walk(one, ({ type, computed, superClass, init, initializer }) => {
      areOpen ||= NAMES_A_TYPE.test(type) || Boolean(computed || superClass || init || initializer);
    });
  return { text: found.map(({ start, end }) => text.slice(Number(start), Number(end))).join("\n"), areOpen };
}
