/** Finds every reason word that the source can refuse or hold with. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseSync } from "oxc-parser";

const SOURCE = join(import.meta.dirname, "../../src");
/** These take the reason of an answer that is `ok`. */
const SUCCEEDS = /^(?:ok|onceMoving|\w*answer)$/i;

function* nodesIn(node) {
  if (typeof node !== "object" || node === null) return;
  if (node.type) yield node;
  for (const child of Object.values(node)) yield* nodesIn(child);
}

/** A file's constants, and the place of each function's `reason` among its parameters. */
function declarationsIn(nodes) {
  const found = new Map();
  for (const node of nodes) {
    const value = node.init ?? node.value ?? node;
    const name = (node.id ?? node.key)?.name;
    const place = value.params?.findIndex?.((parameter) => parameter.name === "reason") ?? -1;
    if (name && place !== -1) found.set(name, { place });
    else if (node.type === "VariableDeclarator" && /^(?:[A-Z_]+|reason)$/.test(name)) found.set(name, { value });
  }
  return found;
}

export function reasonWords() {
  const files = readdirSync(SOURCE, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => [...nodesIn(parseSync(path, readFileSync(join(SOURCE, path), "utf8")).program)]);
  const everywhere = declarationsIn(files.flat());
  const words = files.flatMap((nodes) => {
    const own = declarationsIn(nodes);
    const imported = new Set(nodes.flatMap((node) => (node.type === "ImportSpecifier" ? node.local.name : [])));
    const declared = (name) => own.get(name) ?? (imported.has(name) ? everywhere.get(name) : undefined);
    const wordsOf = (node) => {
      if (!node) return [];
      if (node.type === "Identifier") return wordsOf(declared(node.name)?.value);
      const branches = [node.consequent, node.alternate, node.left, node.right];
      return typeof node.value === "string" ? [node.value] : branches.flatMap(wordsOf);
    };
    return nodes.flatMap((node) => {
      if (node.type === "Property") return node.key.name === "reason" ? wordsOf(node.value) : [];
      const name = node.callee?.name ?? node.callee?.property?.name;
      if (node.type !== "CallExpression" || SUCCEEDS.test(name)) return [];
      if (name === "requireProgram") return wordsOf(node.arguments[0]).map((program) => `no-${program}`);
      if (name === "requireVersion")
        return wordsOf(node.arguments[0]).flatMap((program) => [
          `no-${program}`,
          `old-${program}`,
          `${program}-failed`,
        ]);
      return wordsOf(node.arguments[declared(name)?.place]);
    });
  });
  return [...new Set(words)].filter((word) => word !== "ok").toSorted();
}
