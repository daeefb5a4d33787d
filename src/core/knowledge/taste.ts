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

const isNever = (title: string): boolean => /^never\b/i.test(title);

/** What follows the word in a Look section's title, or null for any other title, such as "Look and feel". */
function lookTitle(title: string): string | null {
  const found = /^look(?:\s*[:\u2013\u2014]|\s+-\s|\s+(?=\S+$|[`(]|\S*[/*])|$)(.*)/is.exec(title);
  return found && (found[1] ?? "").trim().replace(/^\(([^()]*)\)$/, "$1");
}

/** A lesser heading is part of its section, unless it or the one that it follows is a Never or a Look of its own. */
function sectionsOf(text: string): { title: string; body: string }[] {
  const headings: { title: string; depth: number; start: number; end: number }[] = [];
  for (const node of fromMarkdown(text).children) {
    if (node.type !== "heading") continue;
    const [start, end] = [node.position?.start.offset ?? 0, node.position?.end.offset ?? 0];
    const title = text
      .slice(start, end)
      .replace(/^#+\s*|\s+#+\s*$|\n[-=]+\s*$/g, "")
      .trim()
      .replace(/^\*\*(\w.*[\w:])\*\*$/, "$1");
    if (node.depth <= Math.max(2, headings.at(-1)?.depth ?? 0) || isNever(title) || lookTitle(title) !== null)
      headings.push({ title, depth: node.depth, start, end });
  }
  const rest = headings.map(({ title, end }, index) => ({
    title,
    body: text.slice(end, headings[index + 1]?.start).trim(),
  }));
  // A Look section with no words still calls the Critic to its paths.
  return [{ title: "Notes", body: text.slice(0, headings[0]?.start).trim() }, ...rest].filter(
    ({ title, body }) => body || lookTitle(title),
  );
}

const NAMED_RULE = /^[`*]*([\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)+)[`*]*\s*:[`*]*\s*(.+)$/su;

/** The first rule of a name stands, so a later file cannot reword one into nothing. */
function addRule(rules: Map<string, NeverRule>, item: string, from: TasteSource): void {
  const [, name, written = item] = NAMED_RULE.exec(item.normalize("NFC")) ?? [];
  const text = headline(written, 2000);
  const words = wordsOf(item);
  // A rule with no name is called by its first words, and by all of them when another rule starts the same way.
  const short = words.slice(0, 4).join("-") || "unnamed";
  const isTaken = rules.has(short) && rules.get(short)?.text !== text;
  const id = name?.toLowerCase() ?? (isTaken ? [...words, ...(words.length > 4 ? [] : ["too"])].join("-") : short);
  if (!rules.has(id)) rules.set(id, { id, text, from });
}

function pathsIn(list: string): string[] {
  const parts = list
    .trim()
    .replace(/^\[([^\]]*)\]$/, "$1")
    .split(/[;\n]|,(?![^{},]*(?:,[^{},]*){0,20}\})| and /)
    .map((part) => part.trim().replace(/^[-*+] /, ""));
  // A space may be inside a path, or between two.
  const apart = parts.flatMap((part) => (/^\S*\/\S*(?: \S*\/\S*)+$/.test(part) ? [part, ...part.split(" ")] : part));
  return apart
    .map((path) =>
      path
        .replace(/^[`"']+|[`"']+$/g, "")
        .replaceAll("\\", "/")
        .replace(/^\.?\/|\/\*{0,2}$/g, "")
        .replace(/^\.$/, "**")
        .normalize("NFC"),
    )
    .filter(Boolean);
}

/** A Look path is a file, a folder or a glob. A glob with no slash holds in every folder, as in .gitignore. */
function covers(place: string, path: string): boolean {
  const glob = place.includes("/") ? place : `**/${place}`;
  return isWithin(path, place) || (/[*{]/.test(place) && picomatch([glob, `${glob}/**`], { dot: true })(path));
}

export const isLookPath = ({ guidance }: Taste, path: string): boolean =>
  guidance.some(({ paths }) => paths.some((place) => covers(place, path)));

/** `inPlay` are the paths being worked on. With none, every Look section counts. */
export function tasteOf(files: readonly { text: string; from: TasteSource }[], inPlay: readonly string[]): Taste {
  const never = new Map(
    Object.entries(NEVER).map(([id, text]): [string, NeverRule] => [id, { id, text, from: "Wayari" }]),
  );
  const guidance: Guidance[] = [];
  for (const { text, from } of files) {
    for (const { title, body } of sectionsOf(text.replace(/\r\n?/g, "\n"))) {
      if (isNever(title)) {
        // A line that ends in a colon only leads into the rules.
        for (const item of ordersIn(body)) if (!item.text.endsWith(":")) addRule(never, item.text, from);
        continue;
      }
      const look = lookTitle(title);
      const [line = "", listed] = (look !== null && /^(?:- )?paths?:(\n+(?: *[-*+] .*\n?)+|.*)/im.exec(body)) || [];
      const paths = pathsIn(listed ?? look ?? "");
      const applies =
        paths.length === 0 ||
        inPlay.length === 0 ||
        paths.some((path) => inPlay.some((other) => covers(path, other) || isWithin(path, other)));
      if (applies) guidance.push({ title, paths, text: body.replace(line, "").trim(), from });
    }
  }
  return { never: [...never.values()], guidance };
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
