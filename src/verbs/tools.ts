/** The verbs that an agent in the person's own window may call, as MCP describes tools. */

import * as z from "zod/mini";
import { VERBS } from "./table.ts";

export const TOOL_PREFIX = "wayari_";

const READS = new Set([
  "atlas",
  "cost",
  "diff",
  "findings",
  "graph",
  "logs",
  "open",
  "review",
  "role",
  "roles",
  "skill",
  "skills",
  "status",
  "taste",
  "thread",
  "wayspace",
]);
const DESTROYS = new Set(["archive", "clean", "kill", "merge"]);

/** The agent's claim that the person asked for this very act. The verb never sees it. */
export const CONFIRMATION = "confirmed_by_person";

/** The act that each such verb leaves to the person. */
const CONFIRMED: Record<string, string> = { merge: "merge", propose: "approval" };

export const needsConfirmation = (verb: string, { approve }: Record<string, unknown>): boolean =>
  verb === "merge" || (verb === "propose" && Boolean(approve));

/** The server's instructions explain these once, as every client pays for the tool list on every turn. */
const EXPLAINED_ONCE = new Set(["channel", "repo"]);
/** A tool has no standard input and no screen. */
const ABOUT_STANDARD_INPUT = /,? or - to read it from standard input/;
const OFF_A_TERMINAL: Record<string, string> = { open: "Show a channel and its agents' panes, as they are now." };
const NOISE = ["$schema", "maxLength", "pattern", "maximum", "minItems"];

export interface Tool {
  name: string;
  description: string;
  inputSchema: { type: "object"; properties: Record<string, Record<string, never>>; required?: string[] };
  annotations: { readOnlyHint: true } | { destructiveHint: boolean };
}

export const toolVerbs = (): string[] => Object.keys(VERBS).filter((name) => VERBS[name]?.callers.includes("person"));

export function allTools(): Promise<Tool[]> {
  const entries = Object.entries(VERBS).filter(([name]) => toolVerbs().includes(name));
  return Promise.all(
    entries.map(async ([name, { summary, load }]) => {
      const confirmation = z
        .optional(z.boolean())
        .check(z.describe(`True only if the person named it and asked for the ${CONFIRMED[name]}.`));
      const shape = { ...(await load(null)).input, ...(name in CONFIRMED && { [CONFIRMATION]: confirmation }) };
      const schema = z.toJSONSchema(z.object(shape), { io: "input" });
      const inputSchema = JSON.parse(JSON.stringify(schema), (key, value: { description?: string }) => {
        if (EXPLAINED_ONCE.has(key)) delete value.description;
        if (key === "description" && typeof value === "string")
          return String(value).replace(ABOUT_STANDARD_INPUT, "") || undefined;
        return NOISE.includes(key) ? undefined : value;
      }) as Tool["inputSchema"];
      const annotations = READS.has(name) ? { readOnlyHint: true as const } : { destructiveHint: DESTROYS.has(name) };
      return { name: TOOL_PREFIX + name, description: OFF_A_TERMINAL[name] ?? summary, inputSchema, annotations };
    }),
  );
}
