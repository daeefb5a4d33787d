/** What a design is judged by: Wayari's Never rules, and what a person or a repository adds. Nothing takes one away. */

import { fromMarkdown } from "mdast-util-from-markdown";
import picomatch from "picomatch";
import { blocks } from "../markdown.ts";
import { isWithin } from "../paths.ts";
import { ordersIn } from "./standing.ts";
import { headline, unique } from "../text.ts";

export type TasteSource = "Wayari" | "you" | "the repository";

export interface NeverRule {
  id: string;
  text: string;
  from: TasteSource;
}

export interface Guidance {
  title: string;
  /** Empty when it holds everywhere. */
  paths: string[];
  text: string;
  from: TasteSource;
}

export interface Taste {
  never: NeverRule[];
  guidance: Guidance[];
}

const NEVER: Record<string, string> = {
  "no-em-dash": "No em dash in any text that a visitor reads. Write two sentences, or use a comma.",
  "no-eyebrow": "No small label above a headline. If the words matter, they belong in the headline.",
  "headline-two-lines": "A page's headline takes two lines at most, at every width.",
  "no-mascot-slop":
    "No mascot, emoji or stock illustration that stands in for the product. Show the real thing, or nothing.",
  "no-landing-slop":
    "None of the generated landing page: glowing gradients, three icon cards, made-up figures, logos or praise.",
};

function sectionsOf(text: string): { title: string; body: string }[] {
  const headings = fromMarkdown(text).children.flatMap((node) =>
    node.type === "heading" && node.depth <= 2 && node.position ? [node.position] : [],
  );
  const rest = headings.map(({ start, end }, index) => ({
    title: text
      .slice(start.offset, end.offset)
      .replace(/^#+\s*|\s+#+\s*$|\n[-=]+\s*$/g, "")
      .trim(),
    body: text.slice(end.offset, headings[index + 1]?.start.offset).trim(),
  }));
  return [{ title: "Notes", body: text.slice(0, headings[0]?.start.offset).trim() }, ...rest].filter(
    ({ body }) => body,
  );
}

function ruleOf(item: string, from: TasteSource): NeverRule {
  const [, id, text = item] = /^[`*]*([a-z0-9]+(?:-[a-z0-9]+)+)[`*]*\s*:[`*]*\s*(.+)$/s.exec(item) ?? [];
  const slug = item
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.slice(0, 4)
    .join("-");
  return { id: id ?? slug ?? "unnamed", text: headline(text, 2000), from };
}

const pathsIn = (list: string): string[] =>
  list
    .split(",")
    .map((path) =>
      path
        .trim()
        .replace(/^[[`"']+|[\]`"']+$/g, "")
        .replace(/^\.?\/|\/?\*+$/g, "")
        .normalize("NFC"),
    )
    .filter(Boolean);

/** A Look path is a file, a folder or a glob. */
const covers = (place: string, path: string): boolean =>
  isWithin(path, place) || (place.includes("*") && picomatch([place, `${place}/**`], { dot: true })(path));

export const isLookPath = ({ guidance }: Taste, path: string): boolean =>
  guidance.some(({ paths }) => paths.some((place) => covers(place, path)));

/** `inPlay` are the paths being worked on. With none, every Look section counts. */
export function tasteOf(files: readonly { text: string; from: TasteSource }[], inPlay: readonly string[]): Taste {
  const never = Object.entries(NEVER).map(([id, text]): NeverRule => ({ id, text, from: "Wayari" }));
  const guidance: Guidance[] = [];
  for (const { text, from } of files) {
    for (const { title, body } of sectionsOf(text.replace(/\r\n?/g, "\n"))) {
      if (/^never\b/i.test(title)) {
        // The first rule of a name stands, so a later file cannot reword one into nothing.
        for (const rule of ordersIn(body).map((item) => ruleOf(item.text, from)))
          if (!never.some(({ id }) => id === rule.id)) never.push(rule);
        continue;
      }
      const look = /^look(?:\s*:|\s|$)(.*)/is.exec(title);
      const [line = "", listed] = (look && /^(?:- )?paths?:(.*)$/im.exec(body)) || [];
      const paths = pathsIn(listed ?? look?.[1] ?? "");
      const applies =
        paths.length === 0 ||
        inPlay.length === 0 ||
        paths.some((path) => inPlay.some((other) => covers(path, other) || isWithin(path, other)));
      if (applies) guidance.push({ title, paths, text: body.replace(line, "").trim(), from });
    }
  }
  return { never, guidance };
}

export function tasteMarkdown({ never, guidance }: Taste): string {
  return blocks(
    "## Never",
    never.map(({ id, text, from }) => `- ${id}: ${text}${from === "Wayari" ? "" : ` (from ${from})`}`).join("\n"),
    ...guidance.map(({ title, text, from }) => `## ${title} (from ${from})\n\n${text}`),
  );
}

/** What a finding may cite by name: a section, its paths, an address in it, or the name that starts one of its items. */
export function referencesOf({ guidance }: Taste): string[] {
  const names = guidance.flatMap(({ title, paths, text }) => [
    title,
    ...paths,
    ...(text.match(/https?:\/\/[^\s<>)]*[^\s<>).,;:]/g) ?? []),
    ...[...text.matchAll(/^\s*(?:[-*+]|\d+[.)])\s+[[`*]*(?!https?:)([^\n:,([\]`*]{2,60})(?=[:,(\]`*]|$)/gm)].map(
      ([, name = ""]) => name.trim(),
    ),
  ]);
  return unique(names);
}

const wordsOf = (text: string): string[] =>
  text
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** Fewer words than this could be found in any text. */
const SHORTEST_QUOTE = 3;

export interface Citation {
  cites: string;
  severity: "blocking" | "should-fix";
}

/** What a design finding weighs by what it cites. Null when that is nothing in the taste. */
export function weighCitation(taste: Taste, given: string): Citation | null {
  const spelled = (text: string): string => wordsOf(text).join(" ");
  const bare = given.trim().replace(/^(?:never|look|ref(?:erence)?)\s*:\s*/i, "");
  const isNamed = (name: string): boolean =>
    spelled(name) !== "" && [given, bare].some((one) => spelled(one) === spelled(name));
  const isQuoted = (text: string): boolean =>
    wordsOf(bare).length >= SHORTEST_QUOTE && ` ${spelled(text)} `.includes(` ${spelled(bare)} `);
  const rule = taste.never.find(({ id, text }) => isNamed(id) || isNamed(text) || isNamed(`${id} ${text}`));
  if (rule) return { cites: rule.id, severity: "blocking" };
  const reference = referencesOf(taste).find(isNamed) ?? (taste.guidance.some(({ text }) => isQuoted(text)) && bare);
  return reference ? { cites: reference, severity: "should-fix" } : null;
}
