/** Parses JavaScript and TypeScript, and walks what is left of them at run time. */

import { parseSync, type Comment } from "oxc-parser";

/** Loosely typed, as the walks treat every kind of node alike. */
export interface Node {
  type: string;
  [key: string]: unknown;
}

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === "string";

export const child = (node: Node | undefined, key: string): Node | undefined =>
  isNode(node?.[key]) ? node[key] : undefined;

export const list = (node: Node | undefined, key: string): Node[] =>
  Array.isArray(node?.[key]) ? node[key].filter(isNode) : [];

/** Null when the text does not parse. */
export function parse(
  path: string,
  text: string,
  preserveParens = false,
): { program: Node; comments: Comment[] } | null {
  const lang = /\.[cm]?js$/.test(path) ? "jsx" : undefined;
  for (const sourceType of ["unambiguous", "commonjs"] as const) {
    const parsed = parseSync(path, text, { lang, sourceType, preserveParens, showSemanticErrors: true });
    if (parsed.errors.length === 0) return { program: parsed.program as unknown as Node, comments: parsed.comments };
  }
  return null;
}

const TYPE_NODES =
  /^TS(?:InterfaceDeclaration|TypeAliasDeclaration|DeclareFunction|IndexSignature|AbstractMethodDefinition|TypeAnnotation|TypeParameter\w*|ClassImplements)$/;
const CASTS = /^TS(?:As|Satisfies|NonNull|Instantiation)Expression$|^TSTypeAssertion$/;

export function isOnlyType(node: Node): boolean {
  return (
    (node.type.startsWith("TS") && TYPE_NODES.test(node.type)) ||
    node.declare === true ||
    node.importKind === "type" ||
    node.exportKind === "type" ||
    (node.type === "MethodDefinition" && child(node, "value")?.type === "TSEmptyBodyFunctionExpression") ||
    (node.type.startsWith("Export") && isNode(node.declaration) && isOnlyType(node.declaration))
  );
}

export function uncast(node: Node): Node {
  return node.type.startsWith("TS") && CASTS.test(node.type) ? uncast(node.expression as Node) : node;
}

/** Visits parents before their children, and skips the children of a node for which `visit` gives false. */
export function walk(node: Node, visit: (node: Node, parent?: Node) => boolean | void, parent?: Node): void {
  if (visit(node, parent) === false) return;
  for (const key in node) {
    const value = node[key];
    if (typeof value !== "object" || value === null) continue;
    if (!Array.isArray(value)) {
      if (isNode(value)) walk(value, visit, node);
    } else for (const item of value) if (isNode(item)) walk(item, visit, node);
  }
}

/** An identifier's name or a string's value. */
export function nameOf(node: Node | undefined): string | undefined {
  return typeof node?.name === "string" ? node.name : stringOf(node);
}

export function stringOf(node: Node | undefined): string | undefined {
  if (node?.type === "TemplateLiteral" && list(node, "expressions").length === 0)
    return (list(node, "quasis")[0]?.value as { cooked?: string } | undefined)?.cooked;
  return node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
}

/** `a.b.c` for a chain of plain members, through any calls in it. */
export function dotted(node: Node | undefined): string {
  if (node?.type === "MemberExpression")
    return `${dotted(child(node, "object"))}.${node.computed ? (stringOf(child(node, "property")) ?? "?") : nameOf(child(node, "property"))}`;
  if (node?.type === "MetaProperty") return "import.meta";
  if (node?.type === "CallExpression") return dotted(child(node, "callee"));
  if (node?.type === "TaggedTemplateExpression") return dotted(child(node, "tag"));
  if (node && uncast(node) !== node) return dotted(uncast(node));
  return node?.type === "Identifier" ? String(node.name) : node?.type === "ThisExpression" ? "this" : "?";
}

export const isFunction = ({ type }: Node): boolean =>
  type === "FunctionDeclaration" || type === "FunctionExpression" || type === "ArrowFunctionExpression";

/** The names that a pattern binds. */
export function bound(pattern: Node | undefined): string[] {
  if (!pattern) return [];
  if (pattern.type === "Identifier") return [String(pattern.name)];
  const inner = [...list(pattern, "properties"), ...list(pattern, "elements")];
  const single = ["value", "left", "argument", "parameter"].map((key) => child(pattern, key)).find(Boolean);
  return [...inner.flatMap(bound), ...bound(single)];
}

export const declaredBy = (node: Node): string[] =>
  (node.type === "VariableDeclaration" ? list(node, "declarations") : [node]).flatMap((one) => bound(child(one, "id")));
