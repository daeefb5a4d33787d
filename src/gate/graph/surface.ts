/** Fingerprints all of a TypeScript module that can bear on how another file typechecks. */

import { fingerprint } from "../../system/fingerprint.ts";
import { child, declaredBy, dotted, isFunction, list, nameOf, parse, walk, type Node } from "./syntax.ts";

const DIRECTIVE = /^\/\s*<|@jsx/;
const ASSIGNS = /^(?:(?:Assignment|Update)Expression|For(?:In|Of)Statement)$/;
const NAMED =
  /^(?:(?:Variable|Function|Class|TS(?:Interface|TypeAlias|Enum|Module|ImportEquals))Declaration|TSDeclareFunction)$/;

/**
 * Whether a function's type would be the same with any other body of which this holds. With no `return` at all, a
 * declaration or a class's method is `void`, but an expression that always throws is `never`.
 */
function saysItsType(node: Node, isExpression = false): boolean {
  if (node.returnType) return true;
  const returned: unknown[] = [];
  walk(node, (inner) => {
    if (inner.type === "ReturnStatement") returned.push(inner.argument);
    return inner === node || !isFunction(inner);
  });
  return !node.generator && returned.every((value) => value === null) && (!isExpression || returned.length > 0);
}

function sealedInClass(members: readonly Node[]): unknown[] {
  // A field with neither a type nor a value takes its type from the constructor.
  const infersField = members.some(
    ({ type, typeAnnotation, value }) => type.includes("Property") && !typeAnnotation && !value,
  );
  return members.flatMap((member) => {
    const value = child(member, "value");
    if (member.type === "PropertyDefinition" && member.typeAnnotation) return [value];
    if (member.type !== "MethodDefinition" || !value) return sealedInValue(value);
    return (member.kind === "constructor" ? !infersField : saysItsType(value)) ? [value.body] : [];
  });
}

/** It stops at a call, as what a generic function infers from an argument can depend on any part of that. */
function sealedInValue(value: Node | undefined): unknown[] {
  if (value?.type === "ObjectExpression")
    return list(value, "properties").flatMap((property) => sealedInValue(child(property, "value")));
  if (value?.type === "TSAsExpression")
    return nameOf(child(child(value, "typeAnnotation"), "typeName")) === "const" ? [] : [value.expression];
  if (!value || !isFunction(value)) return [];
  const body = child(value, "body");
  const isCast = body?.type === "TSAsExpression";
  return saysItsType(value, true) ? [body] : isCast ? sealedInValue(body) : [];
}

/** The parts of a statement that no type outside them depends on. In its own file, a variable's value narrows its type. */
function sealedIn(node: Node, isUsedHere: boolean): unknown[] {
  if (node.type === "FunctionDeclaration") return saysItsType(node) ? [node.body] : [];
  if (node.type === "ClassDeclaration") return sealedInClass(list(child(node, "body"), "body"));
  return list(node, "declarations").flatMap((one) =>
    child(one, "id")?.typeAnnotation && !isUsedHere ? [one.init] : sealedInValue(child(one, "init")),
  );
}

/** The names that code may assign to, at any depth. */
function assignedIn(root: Node): string[] {
  const names: string[] = [];
  walk(root, (node) => {
    const target = ASSIGNS.test(node.type) && (child(node, "left") ?? child(node, "argument"));
    if (target && target.type !== "MemberExpression")
      walk(target, ({ name }) => void (typeof name === "string" && names.push(name)));
  });
  return names;
}

const unbracketed = (node: Node | undefined): Node | undefined =>
  node?.type === "ParenthesizedExpression" ? unbracketed(child(node, "expression")) : node;

/** Whether running a statement can narrow, widen or extend what the statements after it see. */
function steersTypes(root: Node): boolean {
  let steers = false;
  walk(root, (node) => {
    const callee = unbracketed(child(node, "callee"));
    steers ||=
      ASSIGNS.test(node.type) ||
      /^(?:SequenceExpression|StaticBlock)$/.test(node.type) ||
      node.operator === "delete" ||
      (callee !== undefined && (isFunction(callee) || /\.(?:push|unshift)$/.test(dotted(callee))));
    return !isFunction(node);
  });
  return steers;
}

interface Part {
  node: Node;
  declares: string[];
  /** It counts whether or not anything mentions it. */
  isRoot: boolean;
}

const declarationOf = (node: Node): Node => child(node, "declaration") ?? node;

function partsOf(node: Node): Part[] {
  if (node.type === "ImportDeclaration" && list(node, "specifiers").length > 0)
    return list(node, "specifiers").map((one) => ({
      node: { ...node, specifiers: [one] },
      declares: [String(child(one, "local")?.name)],
      isRoot: false,
    }));
  const declares = NAMED.test(declarationOf(node).type) ? declaredBy(declarationOf(node)) : [];
  return [{ node, declares, isRoot: node.type.startsWith("Export") || node.global === true || declares.length === 0 }];
}

/** Null for anything but a TypeScript module that parses. */
export function surfaceOf(path: string, text: string): string | null {
  const isPlain = /\.[cm]?tsx?$/.test(path) && !/\.d\.[^/]+$/.test(path);
  // Brackets count: `export default (A)` exports no type, and `(assert(a))` narrows nothing.
  const parsed = isPlain ? parse(path, text, true) : null;
  const statements = list(parsed?.program, "body");
  if (!parsed || !statements.some(({ type }) => /^(?:Import|Export)/.test(type))) return null;

  const parts = statements.flatMap(partsOf);
  const steering = new Set(parts.filter(({ node }) => steersTypes(node)));
  const mentioned = new Set<string>();
  const isUsed = (part: Part): boolean =>
    steering.has(part) || mentioned.has("*") || part.declares.some((name) => mentioned.has(name));
  const print = (part: Part): string => {
    const declaration = declarationOf(part.node);
    const isBare = steering.has(part) && declaration.type === "VariableDeclaration";
    const sealed = new Set(isBare ? [] : sealedIn(declaration, isUsed(part)));
    const own = new Set([declaration, ...list(declaration, "declarations")].map((one) => child(one, "id")));
    return JSON.stringify(part.node, (key, value: Node | null | bigint) => {
      if (key === "start" || key === "end") return undefined;
      if (typeof value === "bigint") return String(value);
      if (value && sealed.has(value)) return "sealed";
      if (value?.type === "Identifier" && !own.has(value)) mentioned.add(String(value.name));
      // JSX calls a factory that the file need not name.
      if (value?.type === "JSXElement" || value?.type === "JSXFragment") mentioned.add("*");
      return value;
    });
  };

  const printed = new Map<Part, string>();
  const used = new Set<Part>();
  for (let left = parts.filter((part) => part.isRoot || isUsed(part)); left.length > 0;) {
    for (const part of left) {
      if (isUsed(part)) used.add(part);
      printed.set(part, print(part));
    }
    left = parts.filter((part) => !used.has(part) && isUsed(part));
  }
  const variables = new Set(
    [...used].filter(({ node }) => node.kind === "let" || node.kind === "var").flatMap(({ declares }) => declares),
  );
  return fingerprint(
    ...parsed.comments.map(({ value }) => value).filter((comment) => DIRECTIVE.test(comment)),
    ...parts.flatMap((part) => printed.get(part) ?? []),
    // One more assignment anywhere can undo the narrowing that a closure saw.
    ...statements
      .filter((node) => assignedIn(node).some((name) => variables.has(name)))
      .map(({ start, end }) => text.slice(Number(start), Number(end))),
  );
}
