/** Drafts a skill from a channel's record. No model writes any of it. */

import type { Channel } from "../channel/channel.ts";
import { brief } from "../excerpt.ts";
import { blocks, codeSpan, fenced } from "../markdown.ts";
import { builderNotes } from "../ship/receipts.ts";
import { headline } from "../text.ts";
import { failedChecks } from "../checks/verdict.ts";

export function draftSkill(channel: Channel, name: string): string {
  const under = (heading: string, parts: readonly string[]): string =>
    blocks(`## ${heading}`, ...(parts.length > 0 ? parts : ["None."]));
  const reds = channel.gates.flatMap(failedChecks).slice(-5);
  const paths = channel.changes[channel.head]?.files.slice(0, 20).map(({ path }) => `- ${codeSpan(path)}`) ?? [];
  const task = [...channel.words, ...builderNotes(channel, "summary")].map(({ text }) => fenced(text));
  return `${blocks(
    `---\nname: ${name}\ndescription: ${JSON.stringify(`What was learned from: ${headline(channel.goal, 150)}`)}\n---`,
    `# ${name}`,
    under("The goal", [fenced(channel.goal)]),
    under("The task", [...task, paths.join("\n")].filter(Boolean)),
    under(
      "The builder's doubts",
      builderNotes(channel, "doubt").map(({ text }) => fenced(text)),
    ),
    under(
      "The red checks",
      reds.map(({ name: check, output }) => blocks(`### ${check}`, fenced(brief(output)))),
    ),
    "## Do this next time",
  )}\n`;
}
