/** Turns the words of a command line into a verb's input. */

import { parseArgs } from "node:util";
import { didYouMean } from "../core/nearest.ts";
import { wrongCall } from "../core/refusal.ts";
import type { Verb } from "../verbs/verb.ts";
import { fieldsOf, type Field } from "./fields.ts";

/** No argument can hold a NUL, so it safely marks text that starts with a dash but could not be a flag. */
const NOT_A_FLAG = "\0";
const isDashedText = (word: string): boolean => /^-[^=]*\s/.test(word);
const unmarked = (word: string): string => word.replace(NOT_A_FLAG, "");

export function inputFrom(name: string, verb: Verb, words: readonly string[]): Record<string, unknown> {
  const fields = fieldsOf(verb);
  const usage = (problem: string): never => wrongCall("usage", problem, `wayari ${name} --help`);
  const { tokens } = parseArgs({
    args: words.map((word) => (isDashedText(word) ? NOT_A_FLAG + word : word)),
    options: Object.fromEntries(
      fields.map(({ flag, kind }) => [flag, { type: kind === "boolean" ? "boolean" : "string" }]),
    ),
    strict: false,
    tokens: true,
  });
  const input: Record<string, unknown> = {};
  const set = ({ key, flag, kind }: Field, value: string): void => {
    if (kind === "number" && (value.trim() === "" || Number.isNaN(Number(value))))
      usage(`--${flag} takes a number, not "${value}".`);
    if (kind === "list") input[key] = [...((input[key] as string[] | undefined) ?? []), value];
    else if (key in input) usage(`--${flag} is given twice.`);
    else input[key] = kind === "number" ? Number(value) : value;
  };

  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") positionals.push(unmarked(token.value));
    if (token.kind !== "option") continue;
    const field = fields.find(({ flag }) => flag === token.name.replaceAll("_", "-"));
    if (!field)
      return usage(
        `wayari ${name} has no ${token.rawName}.${didYouMean(
          token.name,
          fields.map(({ flag }) => flag),
          "--",
        )}`,
      );
    if (field.kind === "boolean")
      input[field.key] = token.value === undefined || usage(`${token.rawName} takes no value.`);
    else if (token.value === undefined || (!token.inlineValue && token.value.startsWith("--")))
      usage(`${token.rawName} needs a value.`);
    else set(field, unmarked(token.value));
  }

  const open = (verb.positionals ?? []).flatMap((key) =>
    fields.filter((field) => field.key === key && (field.kind === "list" || !(key in input))),
  );
  for (const field of open) {
    const takesRest = field === open.at(-1) && (field.kind === "list" || verb.takesSentence);
    const taken = positionals.splice(0, takesRest ? Infinity : 1);
    for (const value of field.kind === "list" || taken.length === 0 ? taken : [taken.join(" ")]) set(field, value);
  }
  if (positionals.length > 0)
    usage(
      `wayari ${name} does not take "${positionals.join(" ")}". To make a goal of the line, write: wayari start "<goal>"`,
    );
  return input;
}
