import { parse, type Command } from "unbash";

export interface ShellScript {
  /** The words of every simple command, wherever it stands, less wrappers such as `env` and `sh -c`. */
  commands: string[][];
  /** It holds only simple commands joined by `;`, `&&`, `||` and `|`, and it parsed. */
  plain: boolean;
}

const BRANCHING = new Set(["If", "For", "While", "Case", "TestCommand", "ArithmeticCommand", "Negation", "Function"]);

export const SHELLS = /^(?:(?:\/usr)?\/bin\/)?(?:ba|da|z)?sh$/;
const WRAPPERS =
  /^(?:env|cross-env|exec|time|timeout|nice|npx|bunx|c8|nyc|(?:uv|poetry|pipenv) run|(?:npm|pnpm|yarn|bundle) exec)$/;

/** The command that `env A=1 x`, `timeout 60 x` or `uv run x` stands for. */
function unwrapped(words: string[]): string[] {
  const length = [1, 2].find((count) => WRAPPERS.test(words.slice(0, count).join(" ")));
  const start = length
    ? words.findIndex((word, index) => index >= length && !/^(?:-|\w+=|[\d.]+[smh]?$)/.test(word))
    : -1;
  return start < 0 ? words : unwrapped(words.slice(start));
}

export function readShellScript(source: string): ShellScript {
  const tree = parse(source);
  const script: ShellScript = { commands: [], plain: !tree.errors?.length };
  // Serialising visits every node, the lazily parsed ones included.
  JSON.stringify(tree, function (this: Record<string, unknown>, key: string, value: unknown) {
    if (key !== "type") return value;
    if (BRANCHING.has(String(value))) script.plain = false;
    if (value !== "Command") return value;
    const words = unwrapped(wordsOf(this as unknown as Command));
    const inner = SHELLS.test(words[0] ?? "") && /^-[a-z]*c$/.test(words[1] ?? "") && readShellScript(words[2] ?? "");
    for (const command of inner ? inner.commands : [words]) script.commands.push(command);
    if (inner && !inner.plain) script.plain = false;
    return value;
  });
  return script;
}

function wordsOf({ name, suffix }: Command): string[] {
  return name ? [name.value, ...suffix.flatMap((part) => (part.type === "Word" ? [part.value] : []))] : [];
}
