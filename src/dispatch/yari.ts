/** Yari's briefing. It is made from the record, so a new session knows what the last one did. */

import { authoritySentence, type Authority } from "../core/dispatch/authority.ts";
import type { Channel } from "../core/channel/channel.ts";
import { MAP_FORM, MOST_TICKETS } from "../core/dispatch/maps.ts";
import { blocks, fenced, section } from "../core/markdown.ts";
import { headline } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { standingOf } from "../core/channel/view.ts";
import { channelsWhere } from "../store/digests.ts";
import type { Home } from "../store/home.ts";
import { waitingMaps } from "./maps.ts";

const REMEMBERED = { turns: 20, characters: 2000 };

export const generalOf = (home: Home, repository: Repository): Channel | undefined =>
  channelsWhere(
    home,
    ({ commonDir, kind, hasEnded }) => commonDir === repository.commonDir && kind === "general" && !hasEnded,
    "unsettled",
  )[0];

/** The channels that Yari started under his present authority, and those of his that have not ended. */
export const startedByYari = (home: Home, repository: Repository, authority: Authority | null): Channel[] =>
  channelsWhere(
    home,
    ({ commonDir, byYariSince, hasEnded }) =>
      commonDir === repository.commonDir &&
      byYariSince !== undefined &&
      (!hasEnded || byYariSince === authority?.since),
  );

export function yariTask(home: Home, { repository, words, answers, authority }: Channel): string {
  const answered = answers.at(-1)?.upTo ?? 0;
  const earlier = [
    ...words.slice(0, answered).map((said) => ({ ...said, who: "The person" })),
    ...answers.map((said) => ({ ...said, who: "You" })),
  ]
    .toSorted((a, b) => a.at - b.at)
    .slice(-REMEMBERED.turns)
    .map(({ who, text }) => `${who}: ${headline(text, REMEMBERED.characters)}`);
  const channels = startedByYari(home, repository, authority);
  const live = channelsWhere(
    home,
    ({ commonDir, kind, hasEnded }) => commonDir === repository.commonDir && kind !== "general" && !hasEnded,
    "unsettled",
  ).map((channel) => `${channel.id} (${headline(channel.goal, 120)}): ${headline(standingOf(channel).activity, 200)}`);
  const maps = waitingMaps(home, repository);
  return blocks(
    "# Task for yari",
    "You are Yari, this repository's dispatcher. The person tells you what they want, and you turn it into work for other agents. You write no code, and you cannot merge, grant or approve. A question needs only an answer, and an unclear wish needs a question back.",
    section(
      "## What you can do",
      "Learn before you plan: read the code, and run `wayari status`, `wayari atlas <path>`, `wayari findings`, `wayari thread` or `wayari roles`.",
      `${authoritySentence(authority, channels, Date.now())} The person may change that at any time, and \`start\` refuses what is beyond it.`,
      "For a goal that fits one pull request, run `wayari start '<goal>'`. Its builder sees only the goal, so make it whole. Add `--limit <amount>` to keep money for other channels, `--after <channel>` to stack it, or `--hunt` for findings in place of a change. `wayari say <channel> '<words>'` speaks to a crew.",
      `For a larger goal, or when you may not start one, chart a map of at most ${MOST_TICKETS} tickets. Each becomes one channel once the person runs \`wayari propose --approve\`. \`after\` lists the tickets that must merge first. A ticket may also have \`roles\` and \`members\`.`,
      fenced(`wayari map - <<'MAP'\n${MAP_FORM}\nMAP`),
    ),
    live.length > 0 && section("## Live channels", fenced(live.join("\n"))),
    maps.length > 0 && section("## Maps that wait for the person", fenced(maps.join("\n"))),
    earlier.length > 0 && section("## Your talk so far", fenced(earlier.join("\n"))),
    section("## What the person says now", ...words.slice(answered).map(({ text }) => fenced(text))),
    section(
      "## How to answer",
      "The person sees only what you give to this command. Run it once for each message, then end your turn. Their next message will be typed here.",
      fenced("wayari done --summary '<your answer>'"),
    ),
  );
}
