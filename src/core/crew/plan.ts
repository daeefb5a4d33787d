/** The plan stage's gate: a plan must name its files, and each must exist or be declared new. */

import { listed, unique } from "../text.ts";

export const PLAN_FORM =
  "Give each file that the work touches a line of its own: `- src/a.ts: what changes`, or `- src/b.ts (new): what it holds`.";

const BULLET = /^\s*(?:[-*+]|\d+[.)])\s+/;
/** A path in backticks or bare, then perhaps a line number, then perhaps the mark of a new file. */
const OPENER = /^\**(?:`([^`]+)`|([^\s:,*]+))\**(?::\d[\d-]*)?(:?\s*\(new(?: file)?\))?/i;
const LOOKS_LIKE_A_PATH = /^[^\s()]*(?:\/[^\s()]*|\.[A-Za-z]\w*)$/;

/** What is wrong with a plan for a commit that holds `files`, or null. */
export function planProblem(plan: string, files: readonly string[]): string | null {
  const real = new Set(files);
  for (const file of files)
    for (let end = file.indexOf("/"); end > 0; end = file.indexOf("/", end + 1)) real.add(file.slice(0, end));
  const named = plan.split("\n").flatMap((line) => {
    const [, quoted, bare, mark] = (BULLET.test(line) && OPENER.exec(line.replace(BULLET, ""))) || [];
    const word = quoted ?? bare ?? "";
    const path = word.replace(/^\.\/|\/$|:\d[\d-]*$/g, "");
    return real.has(path) || mark || LOOKS_LIKE_A_PATH.test(word) ? [{ path, isNew: Boolean(mark) }] : [];
  });
  if (named.length === 0) return `The plan names no file. ${PLAN_FORM}`;
  const outside = named.map(({ path }) => path).filter((path) => /^[/~]|(?:^|\/)\.\.(?:\/|$)/.test(path));
  if (outside.length > 0) return `The plan names ${listed(outside)}. Write each path from the repository's root.`;
  const declared = new Set(named.flatMap(({ path, isNew }) => (isNew ? path : [])));
  const unreal = unique(named.map(({ path }) => path)).filter((path) => !real.has(path) && !declared.has(path));
  return unreal.length > 0
    ? `The repository has no ${listed(unreal)}, and the plan does not say (new). ${PLAN_FORM}`
    : null;
}
