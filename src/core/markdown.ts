/** Markdown that keeps other people's text as text: nothing inside renders, links or pings. */

function backticksBeyond(text: string, least: number): string {
  let longest = least - 1;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return "`".repeat(longest + 1);
}

export function fenced(text: string): string {
  const fence = backticksBeyond(text, 3);
  return `${fence}text\n${text.replace(/\n+$/, "")}\n${fence}`;
}

export function codeSpan(text: string): string {
  // A lone space is left alone, so that plain text is not built again word by word.
  const line = text.replace(/\s{2,}|[^\S ]/g, " ").trim();
  if (!line.includes("`")) return `\`${line}\``;
  const ticks = backticksBeyond(line, 1);
  return `${ticks} ${line} ${ticks}`;
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => (cell.includes("|") ? cell.replaceAll("|", "\\|") : cell)).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

/** Joins the blocks that are present. */
export function blocks(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A heading and its blocks, or nothing when no block is present. */
export function section(heading: string, ...parts: readonly (string | false | null | undefined)[]): string {
  const body = blocks(...parts);
  return body && `${heading}\n\n${body}`;
}

/** For titles and commit messages, where a fence protects nothing: `@name` pings nobody and `fix #12` closes nothing. */
export function inert(text: string): string {
  return text.replace(/(?<!\w)@(?=\w)|[#!](?=\d)|\bGH-(?=\d)|\/(?:issues|pulls?)\/(?=\d)/gi, "$&\u2060");
}
