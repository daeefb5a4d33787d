/** Splits code into the named functions whose runs a proof can tell apart. */

import { FIELD, plainName, type Unit } from "../../core/checks/reach/modules.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { child, dotted, isFunction, isOnlyType, list, nameOf, uncast, walk, type Node } from "./syntax.ts";

const POSITIONS = new Set(["start", "end"]);
const TYPE_KEYS = new Set(["accessibility", "readonly", "override", "definite", "abstract"]);

/** A hash of a node as it runs, without the nodes in `omitted`. With `typed`, of the node as written. */
export function hashOf(root: Node, { typed = false, omitted = new Set<unknown>() } = {}): string {
  return fingerprint(
    JSON.stringify(root, function (this: Node, key: string, value: unknown) {
      if (POSITIONS.has(key)) return undefined;
      if (typeof value === "bigint") return String(value);
      if (typed) return value;
      if (TYPE_KEYS.has(key) || (key === "optional" && !/^(?:Member|Call)Expression$/.test(this.type)))
        return undefined;
      if (value === null || omitted.has(value)) return undefined;
      if (Array.isArray(value))
        return value.filter((item: Node | null) => !item?.type || !(isOnlyType(item) || omitted.has(item)));
      const node = value as Node;
      return typeof node?.type !== "string" ? value : isOnlyType(node) ? undefined : uncast(node);
    }),
  );
}

/** Scopes are ignored, so a local that shadows a name counts as mentioning it. `skip` leaves a node's children out. */
export function mentionsIn(root: Node, skip: (node: Node) => boolean = () => false): string[] {
  const names = new Set<string>();
  walk(root, (node, parent) => {
    if (isOnlyType(node) || skip(node)) return false;
    if (node.type.startsWith("TS") && parent?.typeAnnotation === node) return false;
    // JSX calls a factory that the file need not name.
    if (node.type === "JSXElement" || node.type === "JSXFragment" || node.name === "eval") names.add("*");
    if (node.type === "JSXIdentifier" && parent?.type !== "JSXAttribute") names.add(String(node.name));
    if (node.type !== "Identifier") return true;
    const isLabel = !parent?.computed && !parent?.shorthand && (parent?.key === node || parent?.property === node);
    if (isLabel || parent?.id === node) return true;
    names.add(parent?.object === node && !parent.computed ? dotted(parent) : String(node.name));
    return true;
  });
  return [...names];
}

/** The name that the engine will give a function. */
function functionName(node: Node, parent: Node | undefined, className: string): string {
  const own = nameOf(child(node, "id"));
  if (own || !parent || parent.computed) return own ?? "";
  if (parent.kind === "constructor") return className;
  if (parent.type === "VariableDeclarator") return nameOf(child(parent, "id")) ?? "";
  if (parent.type === "AssignmentExpression" && parent.operator === "=")
    return dotted(child(parent, "left")).replace(/.*\?$/, "");
  const key = parent.value === node ? (nameOf(child(parent, "key")) ?? "") : "";
  return key && (parent.kind === "get" || parent.kind === "set") ? `${parent.kind} ${key}` : key;
}

interface Named {
  name: string;
  /** The parts that do nothing until it is called. */
  parts: Node & { params: Node[]; body: Node };
}

/** Its `length`, which is all that shows of a function's parameters until it is called. */
function lengthOf(params: readonly Node[]): number {
  const real = params.map((param) => child(param, "parameter") ?? param).filter(({ name }) => name !== "this");
  const optional = real.findIndex(({ type }) => type === "AssignmentPattern" || type === "RestElement");
  return optional < 0 ? real.length : optional;
}

/** The outermost named functions below a node. */
function namedIn(root: Node, className = ""): Named[] {
  const found: Named[] = [];
  const afterComputedKey = new Set<unknown>();
  walk(root, (node, parent) => {
    if (isOnlyType(node)) return false;
    if (node.type === "ClassBody" && node !== root) {
      found.push(...namedIn(node, nameOf(child(parent, "id")) ?? ""));
      return false;
    }
    if (node.type === "ObjectExpression") {
      const properties = list(node, "properties");
      const at = properties.findIndex(({ computed }) => computed);
      // A compiler may set these by a call, which leaves their functions with no name.
      if (at >= 0) for (const property of properties.slice(at)) afterComputedKey.add(property);
    }
    const name =
      isFunction(node) && !afterComputedKey.has(parent) ? plainName(functionName(node, parent, className)) : "";
    const body = child(node, "body");
    const key = child(parent, "key") ?? child(child(parent, "left"), "property");
    const isField = parent?.type === "PropertyDefinition" || key?.type === "PrivateIdentifier";
    if (name && body)
      found.push({ name: isField ? FIELD + name : name, parts: { type: "Parts", params: list(node, "params"), body } });
    return !name;
  });
  return found;
}

/** A node's hash and mentions, without the parameters and bodies of the named functions in it, and those functions at every depth. */
export function split(
  node: Node,
  around: string[] = [],
  place = "",
): { hash: string; mentions: string[]; units: Unit[] } {
  const named = namedIn(node);
  const omitted = new Set<unknown>(named.flatMap(({ parts }) => [...parts.params, parts.body]));
  const hash = place + hashOf(node, { omitted }) + named.map(({ parts }) => lengthOf(parts.params)).join();
  const units = named.flatMap(({ name, parts }, index) => {
    const names = [name, ...around];
    const inner = split(parts, names, fingerprint(hash, String(index)));
    return [{ names, body: inner.hash, mentions: inner.mentions }, ...inner.units];
  });
  return { hash, mentions: mentionsIn(node, (inner) => omitted.has(inner)), units };
}
