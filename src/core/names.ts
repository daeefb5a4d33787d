/** The names that Wayari gives to channels, branches and the files it keeps in a repository. */

import { didYouMean } from "./nearest.ts";
import { wrongCall } from "./refusal.ts";
import { listed } from "./text.ts";

export const TASKS_FOLDER = ".wayari/tasks";
export const RECORDS_FOLDER = ".wayari/channels";
export const CONFIG_FILE = "wayari.json";

const SLUG_LENGTH = 32;

export function channelId(goal: string, randomPart: string): string {
  const words =
    goal
      .slice(0, 400)
      .normalize("NFKD")
      .replace(/[\p{M}'’]/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const joined = words.join("-");
  const slug = joined.length > SLUG_LENGTH ? joined.slice(0, SLUG_LENGTH + 1).replace(/-[^-]*$/, "") : joined;
  return `${slug.slice(0, SLUG_LENGTH) || "goal"}-${randomPart}`;
}

/** The one of `ids` that a person's word names: an id, or any prefix that only one has. `none` opens the refusal. */
export function idNamed(word: string, ids: readonly string[], none: string, next: string): string {
  const prefix = word.replace(/^(?:#|channel\/)/, "");
  if (ids.includes(prefix)) return prefix;
  const [only, ...others] = prefix ? ids.filter((id) => id.startsWith(prefix)) : [];
  if (!only) wrongCall("no-channel", `${none} named "${word}".${didYouMean(prefix, ids)}`, next);
  if (others.length > 0) wrongCall("ambiguous-channel", `"${word}" could be ${listed([only, ...others])}.`, next);
  return only;
}

export const channelBranch = (id: string): string => `channel/${id}`;
export const memberBranch = (id: string, member: string): string => `agent/${id}/${member}`;
export const checkpointBranch = (id: string, member: string): string => `${memberBranch(id, member)}-checkpoint`;
export const limitsBranch = (id: string): string => memberBranch(id, "limits");
export const ownerBranch = (id: string): string => memberBranch(id, "owner");
export const recordPath = (id: string): string => `${RECORDS_FOLDER}/${id}.json`;
export const taskPath = (member: string): string => `${TASKS_FOLDER}/${member}.md`;
export const sessionName = (id: string, shift: { member: string; number: number }): string =>
  `${id}_${shift.member}_${shift.number}`;
