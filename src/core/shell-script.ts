import { parse, type Command } from "unbash";

export interface ShellScript {
  /** The words of every simple command, wherever it stands. */
  commands: string[][];
  /** It holds only simple commands joined by `;`, `&&`, `||` and `|`, and it parsed. */
  plain: boolean;
}

const BRANCHING = new Set(["If", "For", "While", "Case", "TestCommand", "ArithmeticCommand", "Negation", "Function"]);

export function readShellScript(source: string): ShellScript {
  const tree = parse(source);
  const script: ShellScript = { commands: [], plain: !tree.errors?.length };
  // Serialising visits every node, the lazily parsed ones included.
  JSON.stringify(tree, function (this: Record<string, unknown>, key: string, value: unknown) {
    if (key !== "type") return value;
    if (BRANCHING.has(String(value))) script.plain = false;
    if (value === "Command") script.commands.push(wordsOf(this as unknown as Command));
    return value;
  });
  return script;
}

function wordsOf({ name, suffix }: Command): string[] {
  return name ? [name.value, ...suffix.flatMap((part) => (part.type === "Word" ? [part.value] : []))] : [];
}
