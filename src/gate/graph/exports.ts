/** Lists a module's exports by where each comes from. */

import { child, declaredBy, list, nameOf, parse } from "./syntax.ts";

export interface Export {
  /** `*` for all of another module's. */
  name: string;
  /** A specifier, or empty for the module's own. */
  from: string;
}

/** Each under a key that changes when it may mean something else. */
export function exportsOf(path: string, text: string): Map<string, Export> {
  const statements = list(parse(path, text)?.program, "body");
  const imports = new Map<string | undefined, [string, string | undefined]>();
  for (const node of statements.filter(({ type }) => type === "ImportDeclaration"))
    for (const one of list(node, "specifiers"))
      imports.set(nameOf(child(one, "local")), [nameOf(child(node, "source")) ?? "", nameOf(child(one, "imported"))]);

  const found = new Map<string, Export>();
  const add = (name: string, from = "", original?: string): void =>
    void found.set(JSON.stringify([name, from, original]), { name, from });
  for (const node of statements.filter(({ type }) => type.startsWith("Export"))) {
    const [source, declaration] = [nameOf(child(node, "source")), child(node, "declaration")];
    if (node.type === "ExportAllDeclaration") add(nameOf(child(node, "exported")) ?? "*", source);
    for (const name of declaration ? declaredBy(declaration) : []) add(name);
    for (const one of list(node, "specifiers")) {
      const local = nameOf(child(one, "local"));
      const [from, original] = (source === undefined && imports.get(local)) || [source, local];
      add(nameOf(child(one, "exported")) ?? "", from, original);
    }
  }
  return found;
}
