/** The names that Wayari gives to channels, branches and the files it keeps in a repository. */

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

export const channelBranch = (id: string): string => `channel/${id}`;
export const memberBranch = (id: string, member: string): string => `agent/${id}/${member}`;
export const checkpointBranch = (id: string, member: string): string => `${memberBranch(id, member)}-checkpoint`;
export const recordPath = (id: string): string => `${RECORDS_FOLDER}/${id}.json`;
export const taskPath = (member: string): string => `${TASKS_FOLDER}/${member}.md`;
export const sessionName = (id: string, shift: { member: string; number: number }): string =>
  `${id}_${shift.member}_${shift.number}`;
