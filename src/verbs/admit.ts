/** The checks that every call passes, whichever face it came through. */

import * as z from "zod/mini";
import type { Seat } from "../core/channel/channel.ts";
import { didYouMean } from "../core/nearest.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { firstProblem } from "../core/validate.ts";
import { findVerb, mayCall, verbNames } from "./table.ts";
import type { Verb } from "./verb.ts";

export function loadVerb(name: string, seat: Seat | null): Promise<Verb> {
  const entry = findVerb(name);
  if (entry && mayCall(entry, seat)) return entry.load(seat);
  if (seat)
    refuse(
      "not-yours",
      `"${name}" is not a verb that a ${seat} may use. You have ${listed(verbNames(seat), Infinity)}.`,
      "wayari --help",
    );
  if (entry) wrongCall("not-in-a-shift", `"${name}" is for an agent, inside its shift.`, "wayari --help");
  return wrongCall(
    "unknown-verb",
    `"${name}" is not a verb, and one word is never a goal.${didYouMean(name, verbNames(null))}`,
    "wayari --help",
  );
}

export function checkedInput(name: string, verb: Verb, input: unknown): Record<string, unknown> {
  const schema = z.strictObject(verb.input);
  const result = z.safeParse(schema, input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const key = String(issue?.path[0] ?? "");
  const field = verb.positionals?.includes(key) ? `<${key}>` : `--${key.replaceAll("_", "-")}`;
  const isMissing = key !== "" && (input as Record<string, unknown>)[key] === undefined;
  const problem = isMissing
    ? `wayari ${name} needs ${field}.`
    : key
      ? `${field} is not valid: ${issue?.message}.`
      : firstProblem(schema, result.error, `The input of ${name}`);
  return wrongCall("usage", problem, `wayari ${name} --help`);
}
