/** What a ship found out about its commit with no model: how behaviour differs, and whether the goal's names are in the diff. */

import { clipped, unique } from "../text.ts";

interface Sides {
  before: string | null;
  after: string | null;
}

export interface Surface {
  name: "help" | "json" | "checks" | "skills" | "mcp" | "screens";
  state: "same" | "changed" | "undeclared" | "failed";
  /** What differs, or why the capture failed. */
  details: string[];
  /** Of each screen that differs, as paths in the data directory. */
  pictures?: (Sides & {
    key: string;
    /** Their addresses on a hosted forge. */
    onForge?: Sides;
    /** The page shows something that must stay on this machine. */
    withheld?: true;
  })[];
}

export interface Inspection {
  /** The commit that it is measured from. */
  base: string;
  surfaces: Surface[];
  /** What the goal named and the diff lacks. */
  missing: string[];
  /** The files in which it deletes or skips tests, beyond those that the gate reads. */
  weakened: string[];
  /** Names the channel's own change, wherever in its files that sits. */
  patch: string;
}

export const SURFACE_TITLES: Record<Surface["name"], string> = {
  help: "help text",
  json: "JSON shapes",
  checks: "declared checks",
  skills: "skills",
  mcp: "MCP tools",
  screens: "screens",
};

/** A capture that failed is not clean. */
export const uncleanSurfaces = ({ surfaces }: Inspection): Surface[] =>
  surfaces.filter(({ state }) => state === "changed" || state === "failed");

/** The lines of each thing on one surface, by its name. */
export type Capture = Record<string, string[]>;

const MOST_DETAILS = 40;

export function compareSurface(name: Surface["name"], base: Capture, head: Capture): Surface {
  const [before, after] = [new Map(Object.entries(base)), new Map(Object.entries(head))];
  const keys = unique([...before.keys(), ...after.keys()]);
  const details = keys.flatMap((key) => {
    const [old, now] = [before.get(key), after.get(key)];
    if (!old || !now) return [`${key}: ${old ? "removed" : "added"}`];
    if (old.join("\n") === now.join("\n")) return [];
    const [had, has] = [new Set(old), new Set(now)];
    return [
      `${key}: changed`,
      ...old.filter((line) => !has.has(line)).map((line) => `- ${clipped(line, 300)}`),
      ...now.filter((line) => !had.has(line)).map((line) => `+ ${clipped(line, 300)}`),
    ];
  });
  const more = details.length > MOST_DETAILS ? [`and ${details.length - MOST_DETAILS} more lines`] : [];
  const state = details.length > 0 ? "changed" : keys.length > 0 ? "same" : "undeclared";
  return { name, state, details: [...details.slice(0, MOST_DETAILS), ...more] };
}

/** Each path into a JSON value with its type, and none of its values. */
export function shapeOf(value: unknown, path = "$"): string[] {
  if (Array.isArray(value))
    return unique([`${path}: array`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))]).toSorted();
  if (value === null || typeof value !== "object") return [`${path}: ${value === null ? "null" : typeof value}`];
  const members = Object.entries(value).flatMap(([key, member]) => shapeOf(member, `${path}.${key}`));
  return [`${path}: object`, ...members].toSorted();
}

const CODE_LIKE = [
  /^(?![A-Z][a-z]+\.js$)(?:[\w.@-]+\/)*[\w-]{2,}(?:\.[\w-]+)*\.[a-z][a-z\d]{0,4}$/,
  /^(?:[\w.@-]+\/)+$|^(?:[\w.@-]+\/){2,}[\w.-]*[a-z][\w.-]*$/,
  /^[a-z]{2,}[A-Z][a-z]\w*$/,
  /^[A-Za-z]\w*_\w+$/,
  /^--[a-z][\w-]+$/,
];

/** The paths and code-like names in a goal. */
export function namesInGoal(goal: string): string[] {
  const prose = goal.replace(/```[^]*?```|\b\w+:\/\/\S+/g, " ");
  const marked = [...prose.matchAll(/`([\w./@-]{2,200})(?:\(\))?`|\b(\w{2,200})\(\)/g)].map(
    ([, quoted, called]) => quoted ?? called ?? "",
  );
  const bare = prose
    .split(/[^\w./@-]+/)
    .filter((word) => word.length <= 200)
    .map((word) => word.replace(/\.+$/, "").replace(/^\.\//, ""))
    .filter((word) => CODE_LIKE.some((pattern) => pattern.test(word)));
  return unique([...marked.map((name) => name.replace(/^\.\//, "")), ...bare]);
}
