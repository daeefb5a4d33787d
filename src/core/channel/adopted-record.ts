/** A channel's committed record, as another machine reads it. It came over the network, so every field is checked. */

import * as z from "zod/mini";
import { PIPELINES, type Pipeline } from "./pipeline.ts";
import { parseJsonFile } from "../json-file.ts";
import { validate } from "../validate.ts";

const numbered = <Item extends z.ZodMiniType>(item: Item): z.ZodMiniType<z.output<Item>[]> =>
  z.pipe(
    z.optional(z.record(z.string(), item)),
    z.transform((items) => Object.values(items ?? {})),
  );

const schema = z.object({
  format: z.literal(1, "is from a newer Wayari"),
  goal: z.string(),
  machine: z.string(),
  trunk: z.string(),
  base: z.string().check(z.regex(/^[0-9a-f]{40,64}$/)),
  pipeline: z.enum(Object.keys(PIPELINES) as Pipeline[]),
  stage: z.enum(["plan", "build", "harden", "ship"]),
  checks: numbered(z.string()),
  members: numbered(z.string().check(z.regex(/^[a-z][a-z0-9-]{0,40}$/))),
  roles: numbered(z.string()),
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
