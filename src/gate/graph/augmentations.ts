/** Finds what a file adds to other modules or to the globals, whose users tsc does not check again when that changes. */

import { child, declaredBy, dotted, list, nameOf, parse, walk, type Node } from "./syntax.ts";

const AUGMENTS = /\bdeclare\s+module\b|\bexport\s+as\s+namespace\b/;
const COMMENTS = /\/\*[^]*?\*\/|\/\/.*/g;
const LINKS = /^(?:TS)?(?:Import|Export)/;

export interface Augmentations {
  /** Empty when there are none. */
  text: string;
  /** They name what their file declares or imports, so their meaning can change while their text does not. */
  namesOwn?: boolean;
  /** They name what may be an export of the module that they add to. */
  namesOther?: boolean;
  /** The names that they declare. */
  adds?: string[];
}

const isAugmentation = (node: Node): boolean =>
  node.type === "TSNamespaceExportDeclaration" ||
  (node.type === "TSModuleDeclaration" && child(node, "id")?.type === "Literal");

const namesBoundBy = (node: Node): string[] => [
  ...declaredBy(child(node, "declaration") ?? node),
  ...list(node, "specifiers").flatMap((one) => nameOf(child(one, "local")) ?? []),
];

/** In JavaScript, tsc takes `App.name = ...` at the top of a file for a declaration, though `App` is a global. */
function declaresGlobals(path: string, text: string): boolean {
  const statements = list(parse(path, text)?.program, "body");
  const own = new Set(["exports", "module", ...statements.flatMap(namesBoundBy)]);
  return statements.some((node) => {
    const isDefinition = (one?: Node): boolean =>
      one?.type === "CallExpression" && dotted(one) === "Object.defineProperty";
    const expression = child(node, "expression");
    const target = isDefinition(expression)
      ? list(expression, "arguments")[0]
      : expression?.type === "MemberExpression"
        ? expression
        : child(expression, "left");
    return target !== undefined && !own.has(dotted(target).replace(/\..*/s, ""));
  });
}

/** `text` is null for a file that is not there. */
export function augmentationsIn(path: string, text: string | null): Augmentations {
  if (text === null) return { text: "" };
  const isJavascript = /\.[cm]?jsx?$/.test(path);
  // tsc notes no importer of a file with no statements, and a `@typedef` in one is global.
  if (text.replace(COMMENTS, "").trim() === "") return { text: `\n${text}`, namesOther: isJavascript };
  if (isJavascript && declaresGlobals(path, text)) return { text, namesOther: true };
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
  // `export as namespace` makes a global of all that the file exports.
  if (found.some(({ type }) => type === "TSNamespaceExportDeclaration"))
    return { text, namesOwn: true, namesOther: found.length > 1 };
  if (found.length === 0) return { text: "" };
  // In a file that is no module, the same words declare a module and add to none.
  const isModule = list(parsed.program, "body").some(({ type }) => LINKS.test(type));
  const adds = found.flatMap((one) => list(child(one, "body"), "body").flatMap(namesBoundBy));
  const texts = found.map(({ start, end }) => text.slice(Number(start), Number(end)));
  return { text: [isModule, ...texts, ...named].join("\n"), namesOwn: named.size > 0, namesOther, adds };
}
