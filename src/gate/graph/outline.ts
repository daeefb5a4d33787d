/** Outlines a JavaScript or TypeScript file: its top-level statements, its functions, and the names that each mentions. */

import type { Outline, Statement } from "../../core/checks/reach/modules.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { isInert, scopeOf } from "./inert.ts";
import { factsIn, staticRequest } from "./javascript.ts";
import { child, declaredBy, dotted, isFunction, isOnlyType, list, nameOf, parse, walk, type Node } from "./syntax.ts";
import { hashOf, mentionsIn, split } from "./units.ts";

const PRAGMA =
  /@(?:vitest|jest|jsx|flow|vite|module-tag|babel|preserve|license)|[@#]__|sourceMappingURL|preval|codegen/;
const HOISTED = /^(?:vi|vitest|jest)\.(?:(?:un)?mock|hoisted|\w+Automock)$|^import\.meta\.glob/;

/** Null for a file that does not parse, or whose types may have an effect: decorators and global declarations. */
export function javascriptOutline(path: string, text: string): Outline | null {
  const parsed = /\.d\.[cm]?ts$/.test(path) ? null : parse(path, text);
  if (!parsed) return null;
  const { program, comments } = parsed;
  let isDecorated = false;
  const hoisted: string[] = [];
  walk(program, (node) => {
    isDecorated ||= node.type === "Decorator";
    // These run as the file loads, even from a function that never does.
    if (node.type === "CallExpression" && HOISTED.test(dotted(node))) hoisted.push(hashOf(node));
  });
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
  const scope = scopeOf(
    bodies.map(({ node }) => node),
    declared,
  );
  const repeats = new Map<string, number>();
  const statements = bodies.map(({ node, declares }): Statement => {
    const { hash, mentions, units } = split(node, [], `${declares.join()}:`);
    repeats.set(hash, (repeats.get(hash) ?? 0) + 1);
    return {
      declares,
      shape: `${hash}:${repeats.get(hash)}`,
      text: fingerprint(text.slice(Number(node.start), Number(node.end))),
      effect: !isInert(node, scope),
      readsImport: mentionsIn(node, isFunction).some((name) => imports.has(name.split(".")[0] ?? "")),
      mentions,
      units,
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
      hoisted,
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
