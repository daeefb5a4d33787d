/** Outlines a JavaScript or TypeScript file: its top-level statements, its functions, and the names that each mentions. */

import { plainName, type Outline, type Statement, type Unit } from "../../core/checks/reach/modules.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { factsIn, staticRequest } from "./javascript.ts";
import {
  bound,
  child,
  dotted,
  isFunction,
  isOnlyType,
  list,
  nameOf,
  parse,
  uncast,
  walk,
  type Node,
} from "./syntax.ts";

const PRAGMA =
  /@(?:vitest|jest|jsx|flow|vite|module-tag|babel|preserve|license)|[@#]__|sourceMappingURL|preval|codegen/;
const POSITIONS = new Set(["start", "end"]);
const TYPE_KEYS = new Set(["accessibility", "readonly", "override", "definite", "abstract"]);
const SAFE_GLOBALS = /^(?:undefined|NaN|Infinity|(?:Type|Range|Syntax)?Error)$/;
const SAFE_MEMBERS =
  /^(?:Number|Math|Symbol)\.\w+$|^(?:Object|Array|Function)\.prototype(?:\.(?!caller|arguments)\w+)?$/;
const SAFE_CALLS = /^(?:Symbol(?:\.for)?|Map|Set|WeakMap|WeakSet)$/;

/** A hash of a node as it runs, without the nodes in `omitted`. With `typed`, of the node as written. */
function hashOf(root: Node, { typed = false, omitted = new Set<unknown>() } = {}): string {
  return fingerprint(
    JSON.stringify(root, function (this: Node, key: string, value: unknown) {
      if (POSITIONS.has(key)) return undefined;
      if (typeof value === "bigint") return String(value);
      if (typed) return value;
      if (TYPE_KEYS.has(key) || (key === "optional" && !/^(?:Member|Call)Expression$/.test(this.type)))
        return undefined;
      if (value === null || omitted.has(value)) return undefined;
      if (Array.isArray(value)) return value.filter((item: Node | null) => !item?.type || !isOnlyType(item));
      const node = value as Node;
      return typeof node?.type !== "string" ? value : isOnlyType(node) ? undefined : uncast(node);
    }),
  );
}

/** Scopes are ignored, so a local that shadows a name counts as mentioning it. `skip` leaves a node's children out. */
function mentionsIn(root: Node, skip: (node: Node) => boolean = () => false): string[] {
  const names = new Set<string>();
  walk(root, (node, parent) => {
    if (isOnlyType(node) || skip(node)) return false;
    if (node.type.startsWith("TS") && parent?.typeAnnotation === node) return false;
    // JSX calls a factory that the file need not name.
    if (node.type === "JSXElement" || node.type === "JSXFragment" || node.name === "eval") names.add("*");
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
  if (parent.type === "AssignmentExpression") return dotted(child(parent, "left")).replace(/.*\?$/, "");
  const key = parent.value === node ? (nameOf(child(parent, "key")) ?? "") : "";
  return key && (parent.kind === "get" || parent.kind === "set") ? `${parent.kind} ${key}` : key;
}

function unitsIn(root: Node, className = ""): { name: string; body: Node }[] {
  const units: { name: string; body: Node }[] = [];
  walk(root, (node, parent) => {
    if (isOnlyType(node)) return false;
    if (node.type === "ClassBody" && node !== root) {
      units.push(...unitsIn(node, nameOf(child(parent, "id")) ?? ""));
      return false;
    }
    const name = isFunction(node) ? plainName(functionName(node, parent, className)) : "";
    const body = child(node, "body");
    if (name && body) units.push({ name, body });
    return !name;
  });
  return units;
}

/** Whether evaluating a node only makes a value: it calls nothing, and cannot throw once the names in it are set. */
function isInert(given: Node | undefined, isDeclared: (name: string) => boolean): boolean {
  if (!given || isOnlyType(given)) return true;
  const node = uncast(given);
  const inert = (inner: Node | undefined): boolean => isInert(inner, isDeclared);
  const isGlobal = (name: string): boolean => !isDeclared(name.split(".")[0] ?? "");
  const isPrimitive = (inner: Node | undefined): boolean =>
    (inner?.type === "Literal" && !inner.bigint) ||
    (/^(?:Unary|Binary)Expression$/.test(inner?.type ?? "") && inert(inner));
  switch (node.type) {
    case "Literal":
    case "EmptyStatement":
    case "FunctionDeclaration":
    case "FunctionExpression":
    case "ArrowFunctionExpression":
      return true;
    case "Identifier":
      return isDeclared(String(node.name)) || SAFE_GLOBALS.test(String(node.name));
    case "TemplateLiteral":
      return list(node, "expressions").length === 0;
    case "UnaryExpression":
      return isPrimitive(child(node, "argument"));
    case "BinaryExpression":
      return (
        !String(node.operator).startsWith("in") && isPrimitive(child(node, "left")) && isPrimitive(child(node, "right"))
      );
    case "MemberExpression":
      return (
        SAFE_MEMBERS.test(dotted(node)) && isGlobal(dotted(node)) && child(node, "object")?.type !== "CallExpression"
      );
    case "CallExpression":
    case "NewExpression": {
      const name = dotted(node.callee as Node);
      const isSymbol = name.startsWith("Symbol");
      const fits = isSymbol ? list(node, "arguments").every(isPrimitive) : list(node, "arguments").length === 0;
      return SAFE_CALLS.test(name) && isGlobal(name) && fits && isSymbol === (node.type === "CallExpression");
    }
    case "ArrayExpression":
      return list(node, "elements").every(inert);
    case "ObjectExpression":
      return list(node, "properties").every(inert);
    case "Property":
    case "MethodDefinition":
    case "PropertyDefinition": {
      const key = child(node, "key");
      const keyIsSafe = !node.computed || (key?.type === "MemberExpression" && inert(key));
      return keyIsSafe && ((node.type === "PropertyDefinition" && !node.static) || inert(child(node, "value")));
    }
    case "ClassDeclaration":
    case "ClassExpression": {
      const base = dotted(child(node, "superClass"));
      const baseIsSafe = !node.superClass || (base.endsWith("Error") && SAFE_GLOBALS.test(base) && isGlobal(base));
      return baseIsSafe && list(child(node, "body"), "body").every(inert);
    }
    case "VariableDeclaration":
      return (
        !String(node.kind).includes("using") &&
        list(node, "declarations").every((one) => child(one, "id")?.type === "Identifier" && inert(child(one, "init")))
      );
    default:
      return false;
  }
}

const declaredBy = (node: Node): string[] =>
  (node.type === "VariableDeclaration" ? list(node, "declarations") : [node]).flatMap((one) => bound(child(one, "id")));

/** Null for a file that does not parse, or whose types may have an effect: decorators and global declarations. */
export function javascriptOutline(path: string, text: string): Outline | null {
  const parsed = /\.d\.[cm]?ts$/.test(path) ? null : parse(path, text);
  if (!parsed) return null;
  const { program, comments } = parsed;
  let isDecorated = false;
  walk(program, ({ type }) => void (isDecorated ||= type === "Decorator"));
  if (isDecorated || /\bdeclare\s+(?:global|module)\b/.test(text)) return null;

  const [imports, exports] = [new Map<string, string>(), new Map<string, string>()];
  const bodies: { node: Node; declares: string[] }[] = [];
  const requests = list(program, "body").flatMap((node) => staticRequest(node) ?? []);
  for (const node of list(program, "body")) {
    const request = staticRequest(node);
    for (const [as, name] of request?.imports ?? []) imports.set(as, `${request?.specifier}\0${name}`);
    for (const [as, name] of request?.passesOn ?? []) if (as !== "*") exports.set(as, `${request?.specifier}\0${name}`);
    if (request || isOnlyType(node)) continue;
    for (const name of list(node, "specifiers"))
      if (!isOnlyType(name)) exports.set(nameOf(child(name, "exported")) ?? "", nameOf(child(name, "local")) ?? "");
    const inner = /^Export(?:Named|Default)/.test(node.type) ? child(node, "declaration") : node;
    if (!inner) continue;
    const declares = declaredBy(inner);
    if (node.type === "ExportDefaultDeclaration") {
      declares.push("default");
      exports.set("default", "default");
    } else if (inner !== node) for (const name of declares) exports.set(name, name);
    bodies.push({ node: inner, declares });
  }

  const declared = new Set([...imports.keys(), ...bodies.flatMap(({ declares }) => declares)]);
  const repeats = new Map<string, number>();
  const statements = bodies.map(({ node, declares }): Statement => {
    const found = unitsIn(node);
    const omitted = new Set<unknown>(found.map(({ body }) => body));
    const hash = `${declares.join()}:${hashOf(node, { omitted })}`;
    repeats.set(hash, (repeats.get(hash) ?? 0) + 1);
    return {
      declares,
      shape: `${hash}:${repeats.get(hash)}`,
      effect: !isInert(node, (name) => declared.has(name)),
      readsImport: mentionsIn(node, isFunction).some((name) => imports.has(name.split(".")[0] ?? "")),
      mentions: mentionsIn(node, (inner) => omitted.has(inner)),
      units: found.map(({ name, body }): Unit => ({ name, body: hashOf(body), mentions: mentionsIn(body) })),
    };
  });

  const mentions = statements.flatMap((statement) => [statement, ...statement.units].flatMap((part) => part.mentions));
  const used = new Set([...mentions.map((name) => name.split(".")[0]), ...exports.values()]);
  const facts = factsIn(program, text);
  const running = requests.filter(({ kind }) => kind === "static");
  const isBare = (specifier: string): boolean =>
    list(program, "body").some(
      (node) =>
        nameOf(child(node, "source")) === specifier && !isOnlyType(node) && list(node, "specifiers").length === 0,
    );
  return {
    typed: hashOf(program, { typed: true }),
    header: JSON.stringify([
      program.sourceType,
      child(program, "hashbang")?.value,
      comments.filter(({ value }) => PRAGMA.test(value)).map(({ value }) => value),
      facts.requests.filter(({ kind }) => kind === "dynamic"),
      list(program, "body").flatMap((node) => list(node, "attributes").map((attribute) => hashOf(attribute))),
      [facts.blind, facts.jsx],
    ]),
    statements,
    imports,
    exports,
    loads: [
      ...new Set(
        running.map(({ specifier, imports: names = [], passesOn = [] }) =>
          passesOn.length > 0 || names.some(([as]) => used.has(as)) || isBare(specifier) ? specifier : `${specifier}\0`,
        ),
      ),
    ],
    stars: running.filter(({ passesOn }) => passesOn?.[0]?.[0] === "*").map(({ specifier }) => specifier),
  };
}
