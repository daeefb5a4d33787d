/** A channel's record and its limits, as another machine reads them. They came over the network, so every field is checked. */

import * as z from "zod/mini";
import type { Allowance } from "../money/allowance.ts";
import { PIPELINES, type Pipeline } from "./pipeline.ts";
import { parseJsonFile } from "../json-file.ts";
import { validate } from "../validate.ts";

const numbered = <Item extends z.ZodMiniType>(item: Item): z.ZodMiniType<z.output<Item>[]> =>
  z.pipe(
    z.optional(z.record(z.string(), item)),
    z.transform((items) => Object.values(items ?? {})),
  );

const commit = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));

const schema = z.object({
  format: z.literal(1, "is from a newer Wayari"),
  goal: z.string(),
  machine: z.string(),
  trunk: z.string(),
  base: commit,
  pipeline: z.enum(Object.keys(PIPELINES) as Pipeline[]),
  stage: z.enum(["plan", "build", "harden", "ship"]),
  after: z.optional(z.object({ channel: z.string().check(z.regex(/^[a-z0-9][a-z0-9-]*$/)), head: commit })),
  noFollow: z.optional(z.literal(true)),
  pinned: z.optional(z.object({ agent: z.string(), model: z.string() })),
  checks: numbered(z.string()),
  members: numbered(z.string().check(z.regex(/^[a-z][a-z0-9-]{0,40}$/))),
  roles: numbered(z.string()),
  ownRoles: z.pipe(
    z.optional(z.record(z.string(), z.string())),
    z.transform((texts) => new Map(Object.entries(texts ?? {}))),
  ),
  memory: z.object({
    plan: z.nullish(z.string()),
    summaries: numbered(z.string()),
    doubts: numbered(z.string()),
    words: numbered(z.string()),
  }),
});

export type AdoptedRecord = z.output<typeof schema>;

export function readRecord(text: string, path: string, next: string): AdoptedRecord {
  return validate(schema, parseJsonFile(text, path, "bad-record", next), path, "bad-record", next);
}

const limitsSchema = z.object({
  since: z.number(),
  until: z.nullable(z.number()),
  cap: z.nullable(z.object({ unit: z.enum(["dollars", "share"]), amount: z.number() })),
});

/** A clock and a cap, without what was spent against them. */
export type Limits = z.output<typeof limitsSchema>;

export function limitsOf(allowance: Allowance | null): Limits {
  const { since = 0, until = null, cap = null } = allowance ?? {};
  return { since, until, cap: cap && { unit: cap.unit, amount: cap.amount } };
}

export function readLimits(text: string, path: string, next: string): Limits {
  return validate(limitsSchema, parseJsonFile(text, path, "bad-record", next), path, "bad-record", next);
}

/**
 * What an adopted channel may spend. Whichever of the clock and the cap the person did not give anew stays as it was.
 * A cap that stays cannot be kept, as only the other machine knows what is left of it, so the crew then waits for `arm`.
 */
export function allowanceAfterAdoption(
  given: Allowance | null,
  carried: Limits | null,
): { allowance: Allowance | null; mayArm: boolean } {
  const clock = given?.until ? given : carried?.until ? carried : given;
  const cap = given?.cap ?? (carried?.cap ? { ...carried.cap, fromShift: 1, spentBefore: 0 } : null);
  const { since = carried?.since ?? 0, until = null } = clock ?? {};
  return { allowance: until || cap ? { since, until, cap } : null, mayArm: !cap || cap === given?.cap };
}

/** The person's words in a task file. Those said since the last assembly have reached the remote nowhere else. */
export function wordsInTask(task: string): string[] {
  const parts = task.matchAll(/^## (.+)$|^(`{3,})\w*\n([^]*?)\n\2$/gm);
  const words = { earlier: [] as string[], since: [] as string[] };
  let into: string[] | null = null;
  for (const [, heading, , text = ""] of parts) {
    if (heading === undefined) into?.push(text);
    else if (!heading.startsWith("What the person said")) into = null;
    else into = heading.endsWith("earlier") ? words.earlier : words.since;
  }
  return [...words.earlier, ...words.since];
}
