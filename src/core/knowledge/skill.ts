/** Reads a SKILL.md as people write one. */

import { parse } from "yaml";
import { headline } from "../text.ts";

export interface Skill {
  name: string;
  description: string;
  /** Prefixes or globs of the changes that it applies to. Empty for all. */
  paths: string[];
  /** The file, whole. */
  text: string;
  /** Its instructions, without the front matter. */
  body: string;
  /** What is wrong with it, if anything. */
  problem: string | null;
}

const FRONT_MATTER = /^\s*---[ \t]*\n(?:([^]*?)\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;

const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/, "$2");

/** Everyday front matter is not always YAML: `description: Use when: x`, `paths: *.ts`. */
function byLines(source: string): Record<string, string> {
  const fields: Record<string, string> = {};
  let key = "";
  for (const line of source.split("\n")) {
    const [, name, value = ""] = /^([\w-]+)\s*:\s*(.*)$/.exec(line) ?? [];
    if (name) fields[(key = name)] = /^[>|][+-]?$/.test(value) ? "" : value;
    else if (key && !/^\s*#/.test(line)) fields[key] += `\n${line.replace(/^\s*-\s+/, "")}`;
  }
  return fields;
}

function fieldsOf(source: string): Record<string, unknown> {
  try {
    const fields: unknown = parse(source, { logLevel: "error" });
    return typeof fields === "object" && fields !== null ? (fields as Record<string, unknown>) : byLines(source);
  } catch {
    return byLines(source);
  }
}

function pathsOf(value: unknown): string[] | null {
  const items = [value ?? []].flat();
  if (items.some((item) => typeof item === "object")) return null;
  // A comma inside braces belongs to a glob.
  const split = items.flatMap((item) =>
    String(item)
      .trim()
      .replace(/^\[(.*)\]$/s, "$1")
      .split(/\n|,(?![^{]*\})/),
  );
  return split
    .map((path) =>
      unquoted(path)
        .replace(/^\.?\//, "")
        .normalize("NFC"),
    )
    .filter(Boolean);
}

/** `name` is its folder's, which is what it is asked for by. */
export function readSkill(name: string, text: string): Skill {
  const lines = text.replace(/\r\n?/g, "\n");
  const [front = "", source = ""] = FRONT_MATTER.exec(lines) ?? [];
  const fields = fieldsOf(source.replaceAll("\u00A0", " "));
  const body = lines.slice(front.length).trim();
  const paths = pathsOf(fields.paths);
  const firstLine =
    body
      .split("\n")
      .find((line) => /\p{L}/u.test(line))
      ?.replace(/^#+\s*/, "") ?? "";
  const description = headline(
    unquoted(typeof fields.description === "string" ? fields.description : "") || firstLine,
    200,
  );
  const problems = [
    text.includes("\0") && "it is not saved as UTF-8",
    !front && /^\s*---[ \t]*\n[\w-]+:/.test(lines) && "its front matter has no closing ---",
    paths === null && "its paths must be a string or a list of strings",
    !body && "it has no instructions",
  ];
  return {
    name,
    description,
    paths: paths ?? [],
    text,
    body,
    problem: problems.find((problem) => problem !== false) ?? null,
  };
}
