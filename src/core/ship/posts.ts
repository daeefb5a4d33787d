/** What Wayari writes in a pull request's conversation. Other people's words stand only inside fences and code spans. */

import { findingText } from "./attention.ts";
import type { Channel } from "../channel/channel.ts";
import type { ChannelEvent, Stamped } from "../channel/events.ts";
import { pathAndLine } from "../knowledge/findings.ts";
import { blocks, codeSpan, fenced } from "../markdown.ts";
import { type Finding, type Review } from "./review.ts";
import { count, short } from "../text.ts";
import { threadEntries } from "../knowledge/thread.ts";

export interface ReviewPost {
  /** Names it, so that it is posted once. */
  key: string;
  head: string;
  summary: string;
  inline: { path: string; line: number; text: string }[];
  /** All of it as one text, for a forge that refuses a line. */
  whole: string;
}

export function reviewPost(
  { head, seat, shift, findings }: Review,
  isInDiff: (finding: Finding) => boolean,
): ReviewPost {
  const weighty = findings.filter(({ severity }) => severity !== "note");
  const textOf = (finding: Finding): string =>
    blocks(`**${finding.severity}** on ${codeSpan(pathAndLine(finding))}`, fenced(findingText(finding)));
  const opener = `Wayari's ${seat === "critic" ? "Critic looked at" : "reviewer read"} ${short(head)}, and filed ${count(weighty.length, "finding")} to act on.`;
  return {
    key: `${head} ${shift}`,
    head,
    summary: blocks(opener, ...weighty.filter((finding) => !isInDiff(finding)).map(textOf)),
    inline: weighty
      .filter(isInDiff)
      .map((finding) => ({ path: finding.path, line: finding.line, text: textOf(finding) })),
    whole: blocks(opener, ...weighty.map(textOf)),
  };
}

const MOST_ENTRIES = 120;

export function whatHappened(channel: Channel, events: readonly Stamped<ChannelEvent>[]): string {
  const entries = threadEntries(channel, events);
  const lines = entries
    .slice(-MOST_ENTRIES)
    .map(({ at, text }) => `${new Date(at).toISOString().slice(0, 16).replace("T", " ")}  ${text.slice(0, 400)}`);
  return blocks(
    "## What happened",
    `From the channel's record, in UTC${entries.length > MOST_ENTRIES ? `: the last ${MOST_ENTRIES} entries` : ""}.`,
    fenced(lines.join("\n")),
  );
}
