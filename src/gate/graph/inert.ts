/** Tells the statements that only bind names from those that can do more. */

import { child, dotted, isOnlyType, list, uncast, type Node } from "./syntax.ts";

const SAFE_GLOBALS = /^(?:undefined|NaN|Infinity|(?:Type|Range|Syntax)?Error)$/;
const SAFE_MEMBERS =
  /^(?:Number|Math|Symbol)\.\w+$|^(?:Object|Array|Function)\.prototype(?:\.(?!caller|arguments)\w+)?$/;

export interface Scope {
  declared: ReadonlySet<string>;
  /** The constants that hold a string, a number or the like, so that converting one runs no code. */
  primitives: ReadonlySet<string>;
}

function isPrimitive(given: Node | undefined, scope: Scope): boolean {
  const node = given && uncast(given);
  const all = (nodes: (Node | undefined)[]): boolean => nodes.every((inner) => isPrimitive(inner, scope));
  switch (node?.type) {
    case "Literal":
      return !node.bigint && !node.regex;
    case "Identifier":
      return scope.primitives.has(String(node.name));
    case "TemplateLiteral":
      return all(list(node, "expressions"));
    case "UnaryExpression":
      return all([child(node, "argument")]);
    case "BinaryExpression":
      return !String(node.operator).startsWith("in") && all([child(node, "left"), child(node, "right")]);
    case "CallExpression": {
      const items = child(child(node, "callee"), "object");
      const joins = items?.type === "ArrayExpression" && dotted(node) === "?.join";
      return joins && all([...list(items, "elements"), ...list(node, "arguments")]);
    }
    default:
      return false;
  }
}

export function scopeOf(statements: readonly Node[], declared: ReadonlySet<string>): Scope {
  const scope = { declared, primitives: new Set<string>() };
  for (const one of statements.filter(({ kind }) => kind === "const").flatMap((node) => list(node, "declarations")))
    if (child(one, "id")?.type === "Identifier" && isPrimitive(child(one, "init"), scope))
      scope.primitives.add(dotted(child(one, "id")));
  return scope;
}

/** A call of a built-in that only makes a value from what it is given. */
function isInertCall(node: Node, scope: Scope): boolean {
  const name = dotted(child(node, "callee"));
  const given = list(node, "arguments").map(uncast);
  const [first] = given;
  const isNew = node.type === "NewExpression";
  const isLiteral = (inner: Node | undefined, type: RegExp): boolean =>
    type.test(inner?.type ?? "") && isInert(inner, scope);
  if (
    scope.declared.has(name.split(".")[0] ?? "") ||
    !/^(?:Identifier|MemberExpression)$/.test(child(node, "callee")?.type ?? "")
  )
    return false;
  if (name === "RegExp" || (/^Symbol(?:\.for)?$/.test(name) && !isNew))
    return given.every((one) => isPrimitive(one, scope));
  if (given.length > 1) return false;
  if (name === "Object.freeze") return !isNew && isLiteral(first, /^(?:Object|Array)Expression$/);
  if (!isNew || !/^(?:Weak)?(?:Map|Set)$/.test(name)) return false;
  const isPair = (item: Node): boolean => item.type === "ArrayExpression";
  return (
    !first ||
    (isLiteral(first, /^ArrayExpression$/) &&
      (name === "Set" || (name === "Map" && list(first, "elements").every(isPair))))
  );
}

/** Whether evaluating a node only makes a value: it runs none of the project's code, and if it throws, it does so for all. */
export function isInert(given: Node | undefined, scope: Scope): boolean {
  if (!given || isOnlyType(given)) return true;
  const node = uncast(given);
  const inert = (inner: Node | undefined): boolean => isInert(inner, scope);
  const isGlobal = (name: string): boolean => !scope.declared.has(name.split(".")[0] ?? "");
  if (isPrimitive(node, scope)) return true;
  switch (node.type) {
    case "Literal":
    case "EmptyStatement":
    case "FunctionDeclaration":
    case "FunctionExpression":
    case "ArrowFunctionExpression":
      return true;
    case "Identifier":
      return scope.declared.has(String(node.name)) || SAFE_GLOBALS.test(String(node.name));
    case "MemberExpression":
      return (
        SAFE_MEMBERS.test(dotted(node)) && isGlobal(dotted(node)) && child(node, "object")?.type !== "CallExpression"
      );
    case "CallExpression":
    case "NewExpression":
      return isInertCall(node, scope);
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
