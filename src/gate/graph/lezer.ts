import type { Parser, SyntaxNode } from "@lezer/common";

/** Calls `visit` with each node of these kinds. It does not look inside them, nor inside the `skipped` kinds. */
export function eachNode(
  parser: Parser,
  text: string,
  kinds: readonly string[],
  skipped: readonly string[],
  visit: (node: SyntaxNode) => void,
): void {
  parser.parse(text).iterate({
    enter({ name, node }) {
      if (kinds.includes(name)) visit(node);
      return !kinds.includes(name) && !skipped.includes(name);
    },
  });
}

export const textOf = (text: string, node: SyntaxNode): string => text.slice(node.from, node.to);
