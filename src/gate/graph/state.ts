/** Tells whether a module is only functions and constants, so that files which share it cannot meet in it. */

import { child, dotted, isFunction, isOnlyType, list, uncast, walk, type Node } from "./syntax.ts";

function isFixed(given: Node | undefined): boolean {
  const node = given && uncast(given);
  if (!node) return false;
  if (node.type === "Literal") return !node.regex;
  if (node.type === "CallExpression") return child(node, "callee")?.name === "require";
  return isFunction(node) || node.type === "Identifier";
}

function holdsNothing(node: Node): boolean {
  if (isOnlyType(node) || isFixed(node) || /^(?:Import|ExportAll)Declaration$/.test(node.type)) return true;
  if (node.type.startsWith("Export")) return !node.declaration || holdsNothing(node.declaration as Node);
  if (node.type === "VariableDeclaration")
    return node.kind === "const" && list(node, "declarations").every((one) => isFixed(child(one, "init")));
  const assignment = child(node, "expression");
  const value = child(assignment, "right");
  const target = dotted(child(assignment, "left"));
  const isTable =
    value?.type === "ObjectExpression" && list(value, "properties").every((one) => isFixed(child(one, "value")));
  return "directive" in node && node.directive !== null
    ? true
    : (target === "module.exports" && isTable) || (/^(?:module\.)?exports\b/.test(target) && isFixed(value));
}

export function isStateless(program: Node): boolean {
  const statements = list(program, "body");
  if (!statements.every(holdsNothing)) return false;
  // A function is an object too, and so are a module's exports.
  const topLevel = new Set<unknown>(statements.map((statement) => statement.expression));
  let storesSomething = false;
  walk(program, (node) => {
    const stored =
      node.type === "UpdateExpression"
        ? child(node, "argument")
        : node.type === "AssignmentExpression"
          ? child(node, "left")
          : null;
    storesSomething ||= stored?.type === "MemberExpression" && !topLevel.has(node);
  });
  return !storesSomething;
}
