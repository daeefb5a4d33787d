/** Reads a shell line that is nothing but plain commands joined by `&&`. */

import { parse, type Command, type Word } from "unbash";
import type { Env } from "../../environment.ts";

export interface Link {
  env: Env;
  words: string[];
  /** The same words as written, with their quotes and globs. */
  written: string[];
}

const LITERAL_PARTS = new Set(["Word", "Literal", "SingleQuoted", "DoubleQuoted", "Glob"]);

function isLiteral(word: Word): boolean {
  let literal = !word.text.startsWith("~");
  JSON.stringify(word, (key, value: unknown) => {
    if (key === "type" && !LITERAL_PARTS.has(String(value))) literal = false;
    return value;
  });
  return literal;
}

function linkOf({ name, prefix, suffix }: Command): Link | null {
  const words = [name, ...suffix].filter((part): part is Word => part?.type === "Word" && isLiteral(part));
  if (words.length !== suffix.length + 1) return null;
  const env: Env = {};
  for (const part of prefix) {
    if (part.type !== "Assignment" || !part.name || part.value?.type !== "Word" || !isLiteral(part.value)) return null;
    if (!part.text.startsWith(`${part.name}=`)) return null;
    env[part.name] = part.value.value;
  }
  return { env, words: words.map(({ value }) => value), written: words.map(({ text }) => text) };
}

/** Null for anything more: a pipe, a redirection, an expansion, `||`, `;`. */
export function readChain(line: string): Link[] | null {
  const { commands: statements, errors } = parse(line);
  const [statement] = statements;
  if (errors?.length || statements.length !== 1 || statement?.type !== "Statement" || statement.background) return null;
  const { command } = statement;
  if (command.type === "AndOr" && command.operators.some((operator) => operator !== "&&")) return null;
  const links = (command.type === "AndOr" ? command.commands : [command]).map((one) =>
    one.type === "Command" ? linkOf(one) : null,
  );
  return links.every((link) => link !== null) ? links : null;
}
