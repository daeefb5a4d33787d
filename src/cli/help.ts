import type { Seat } from "../core/channel/channel.ts";
import { columns } from "../core/columns.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { indented, unique } from "../core/text.ts";
import { findVerb, mayCall, VERBS } from "../verbs/table.ts";
import type { Verb } from "../verbs/verb.ts";

export function overview(seat: Seat | null): Envelope {
  const verbs = Object.entries(VERBS).filter(([, entry]) => mayCall(entry, seat));
  const width = Math.max(...verbs.map(([name]) => name.length));
  const groups = unique(verbs.map(([, { group }]) => group)).map((group) => {
    const rows = verbs
      .filter(([, entry]) => entry.group === group)
      .map(([name, { summary }]) => `  ${name.padEnd(width)}  ${summary}`);
    return [group, ...rows].join("\n");
  });
  const usage = seat
    ? "Usage: wayari <verb> [options]"
    : "Usage: wayari <verb> [options]\n       wayari <a goal of two or more words>";
  const message = [usage, ...groups, "Every verb takes --json and --help."].join("\n\n");
  return ok("help", message, { verbs: verbs.map(([name, { summary }]) => ({ name, summary })) });
}

export async function verbHelp(name: string, verb: Verb): Promise<Envelope> {
  const fields = (await import("./fields.ts")).fieldsOf(verb);
  const positionals = (verb.positionals ?? []).flatMap((key) => fields.filter((field) => field.key === key));
  const flags = fields.filter((field) => !positionals.includes(field));
  const slots = positionals.map(
    ({ flag, kind, required }) => `${required ? `<${flag}>` : `[${flag}]`}${kind === "list" ? "..." : ""}`,
  );
  const rows = [
    ...positionals.map(({ flag, description }) => [`<${flag}>`, description]),
    ...flags.map(({ flag, kind, description }) => [
      `--${flag}${kind === "boolean" ? "" : kind === "number" ? " <number>" : " <text>"}`,
      description,
    ]),
  ];
  const usage = ["Usage: wayari", name, ...slots, ...(flags.length > 0 ? ["[options]"] : [])].join(" ");
  return ok("help", [usage, findVerb(name)?.summary, indented(columns(rows))].filter(Boolean).join("\n\n"), {
    verb: name,
    fields,
  });
}
