/** A ticket as a page of markdown, written by Wayari and read back as people edit it. */

import { parse, stringify, type SchemaOptions } from "yaml";
import * as z from "zod/mini";
import { blocks } from "../markdown.ts";
import { messageOf, refuse } from "../refusal.ts";
import { validate } from "../validate.ts";
import { ticketSchema, type Ticket } from "./maps.ts";

const PAGE = /^(?:---+[ \t]*\n([^]*?)^---+[ \t]*$)?\s*(?:#+[ \t]+(.+))?([^]*)/m;
const namedTicket = z.omit(ticketSchema, { id: true });

/** "Add_switch.md" and "add switch" both name add-switch. */
export const idOf = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/\.md$/, "")
    .replace(/[\s_.]+/g, "-");

/** JSON is YAML too. */
export function parsedYaml(text: string, source: string, next: string, options: SchemaOptions = {}): unknown {
  try {
    return parse(text, { ...options, logLevel: "error" });
  } catch (error) {
    return refuse("bad-map", `${source} is not valid YAML: ${messageOf(error)}`, next);
  }
}

export function pageOf({ id: _id, title, body, after = [], ...crew }: Ticket): string {
  return `${blocks(`---\n${stringify({ after, ...crew })}---`, `# ${title}`, body)}\n`;
}

/** A builder would be given the damaged characters as its task. */
export function pageText(text: string, path: string, next: string): string {
  if (text.includes("\0") || text.includes("\uFFFD")) refuse("bad-map", `${path} must be saved as UTF-8.`, next);
  return text.replace(/\r\n?/g, "\n").replaceAll("\u00A0", " ").trim();
}

/** People leave out a list's brackets. */
const itemsOf = (value: unknown, tidy: (item: string) => string): unknown[] =>
  [value ?? []]
    .flat()
    .flatMap((item) => (typeof item === "string" ? item.split(",").filter(Boolean).map(tidy) : [item]));

/** Every refusal names `path`, as that is the file to mend. */
export function ticketIn(text: string, file: string, path: string, next: string): Ticket {
  const bad = (problem: string): never => refuse("bad-map", `${path} ${problem}`, next);
  const id = idOf(file);
  if (!z.safeParse(ticketSchema.shape.id, id).success)
    bad("needs a name of at most 60 letters a to z, digits and dashes.");
  const [, front, heading, body = ""] = PAGE.exec(pageText(text, path, next)) ?? [];
  if (front === undefined && !heading && body.startsWith("---")) bad('needs a "---" line to close its front matter.');
  // Read as text, or the ticket 01 would become 1.
  const source = `The front matter of ${path}`;
  const parsed = parsedYaml(front ?? "", source, next, { schema: "failsafe", customTags: ["null"] }) ?? {};
  if (typeof parsed !== "object" || Array.isArray(parsed)) bad('needs "key: value" lines in its front matter.');
  const entries = Object.entries(parsed).flatMap(([key, value]) =>
    value === null ? [] : [[key.toLowerCase(), value]],
  );
  const { id: _id, title, after, roles, members, ...unknown } = Object.fromEntries(entries) as Record<string, unknown>;
  if (!heading && !title) bad('needs a "# Title" line, first or after its front matter.');
  const fields = {
    ...unknown,
    title: heading ?? title,
    body,
    after: itemsOf(after, idOf),
    roles: itemsOf(roles, (role) => role.trim()),
    ...(members !== undefined && { members: Number(members) }),
  };
  return { id, ...validate(namedTicket, fields, path, "bad-map", next) };
}
