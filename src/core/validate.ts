import * as z from "zod/mini";
import en from "zod/v4/locales/en.js";
import { didYouMean } from "./nearest.ts";
import { refuse } from "./refusal.ts";

z.config(en());

/** The keys that the object at `path` may have. */
function knownKeys(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [key, ...rest] = path;
  if (def.type === "optional" || def.type === "default") return knownKeys(def.innerType, path);
  if (def.type === "record") return knownKeys(def.valueType, rest);
  if (def.type === "array") return knownKeys(def.element, rest);
  if (def.type !== "object") return [];
  if (key === undefined) return Object.keys(def.shape);
  const inner = def.shape[String(key)];
  return inner ? knownKeys(inner, rest) : [];
}

/** One sentence on the first thing wrong with a value. */
export function firstProblem(schema: z.core.$ZodType, error: z.core.$ZodError, source: string): string {
  const [issue] = error.issues;
  if (!issue) return `${source} is not valid.`;
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    const known = knownKeys(schema, issue.path);
    const hint = didYouMean(key, known) || ` The known keys are ${known.join(", ")}.`;
    return `${source} has an unknown key, "${[...issue.path, key].join(".")}".${hint}`;
  }
  const where = issue.path.length > 0 ? `, at "${issue.path.join(".")}"` : "";
  return `${source} is not valid${where}: ${issue.message.replace(/^Invalid input: /, "")}.`;
}

/** Checks a file that a person wrote, and refuses with the place and the cause. */
export function validate<Schema extends z.core.$ZodType>(
  schema: Schema,
  value: unknown,
  source: string,
  reason: string,
  next: string,
): z.output<Schema> {
  const result = z.safeParse(schema, value);
  return result.success ? result.data : refuse(reason, firstProblem(schema, result.error, source), next);
}
