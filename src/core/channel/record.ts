/** The half of a channel that is committed to the repository. It informs readers; it is never evidence. */

import { planOf, type Channel } from "./channel.ts";
import { SHIPPED_ROLES } from "../crew/roles.ts";
import { builderNotes } from "../ship/receipts.ts";
import { baseName } from "../trunk.ts";

/** Lists are keyed objects, because formatters disagree on how to lay out a short array. */
function numbered(items: readonly string[]): Record<string, string> {
  return Object.fromEntries(items.map((item, index) => [index + 1, item]));
}

export function recordOf(channel: Channel): object {
  const notes = (kind: "summary" | "doubt"): string[] => builderNotes(channel, kind).map(({ text }) => text);
  const { after, blocker, noFollow, pinnedModel, staffing, shifts } = channel;
  const agent = staffing?.agent ?? shifts.at(-1)?.agent;
  const { roles = [] } = channel;
  // Another machine has the shipped roles, and not the person's roles.json.
  const own = roles.filter(({ name }) => !SHIPPED_ROLES.some((role) => role.name === name));
  return {
    format: 1,
    id: channel.id,
    goal: channel.goal,
    opened: new Date(channel.openedAt).toISOString(),
    machine: channel.machine,
    trunk: baseName(channel.trunk),
    base: channel.base,
    pipeline: channel.pipeline,
    stage: channel.stage,
    ...(after && { after: { channel: after, head: blocker?.head ?? channel.base } }),
    ...(noFollow && { noFollow }),
    ...(pinnedModel && agent && { pinned: { agent, model: pinnedModel } }),
    checks: numbered(channel.pinnedChecks),
    members: numbered(channel.members.map(({ name }) => name)),
    roles: numbered(roles.map(({ name }) => name)),
    ...(own.length > 0 && { ownRoles: Object.fromEntries(own.map(({ name, text }) => [name, text])) }),
    memory: {
      plan: planOf(channel),
      acts: numbered(
        channel.requests.flatMap(({ act, answer, signedBy }) => (signedBy ? `${signedBy} ${answer}: ${act}` : [])),
      ),
      summaries: numbered(notes("summary")),
      doubts: numbered(notes("doubt")),
      words: numbered(channel.words.map(({ text }) => text)),
    },
  };
}

const LINE_WIDTH = 80;

/** JSON as common formatters would leave it: the repository's own indent, and short arrays on one line. */
export function formattedJson(value: object, indent: string): string {
  const text = JSON.stringify(value, null, indent).replace(
    /^(.*)\[\n((?:\s*"(?:[^"\\]|\\.)*",?\n)+)\s*\](,?)$/gm,
    (whole, before: string, items: string, comma: string) => {
      const line = `${before}[${items.trim().split(/\n\s*/).join(" ")}]${comma}`;
      return line.length <= LINE_WIDTH ? line : whole;
    },
  );
  return `${text}\n`;
}
