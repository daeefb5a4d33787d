/** Standing orders are a markdown file that a person also edits by hand, so a change touches only its own lines. */

import { fromMarkdown } from "mdast-util-from-markdown";

export interface Order {
  text: string;
  /** Where it stands in the file. */
  start: number;
  end: number;
}

/** Each item of a list is an order, and so is each paragraph outside one. */
export function ordersIn(file: string): Order[] {
  // The parser skips a byte-order mark without counting it.
  const shift = file.startsWith("\uFEFF") ? 1 : 0;
  // A list copied from a web page has no-break spaces, which the parser does not take for the gap after a bullet.
  return fromMarkdown(file.slice(shift).replaceAll("\u00A0", " "))
    .children.flatMap((node) =>
      (node.type === "list" ? node.children : node.type === "paragraph" ? [node] : []).map(({ position }) => position),
    )
    .map((position) => {
      const [start, end] = [(position?.start.offset ?? 0) + shift, (position?.end.offset ?? 0) + shift];
      const text = file
        .slice(start, end)
        .replaceAll("\u00A0", " ")
        .replace(/^(?:[-*+]|\d+[.)])(?:\s+|$)/, "")
        .split(/\r\n?|\n/)
        .map((line) => line.trim())
        .join("\n")
        .trim();
      return { text, start, end };
    })
    .filter(({ text }) => text);
}

export function withOrder(file: string, text: string): string {
  const newline = file.includes("\r\n") ? "\r\n" : "\n";
  const before = file.trimEnd();
  const last = ordersIn(file).at(-1);
  const continuesList = last !== undefined && last.end >= before.length && file.startsWith("- ", last.start);
  const gap = before === "" ? "" : newline.repeat(continuesList ? 1 : 2);
  return `${before}${gap}- ${text.trim().split(/\r?\n/).join(`${newline}  `)}${newline}`;
}

export function withoutOrder(file: string, { start, end }: Order): string {
  return file.slice(0, start).replace(/[ \t]+$/, "") + file.slice(end).replace(/^[ \t]*(?:\r\n?|\n)/, "");
}
