/** The hunter's seat: one pass over the trunk, whose output is findings. */

import type { Channel } from "../core/channel/channel.ts";
import { pathAndLine } from "../core/knowledge/findings.ts";
import { isRewording, newIn, sightingsIn, type Pass, type Sighting } from "../core/dispatch/hunts.ts";
import { blocks, fenced, section } from "../core/markdown.ts";
import { rolesSection } from "../core/crew/roles.ts";
import { headline } from "../core/text.ts";
import { pinFinding } from "../knowledge/findings.ts";
import type { Home } from "../store/home.ts";

export function hunterTask({ goal, words, roles = [], passes, sighted }: Channel): string {
  const known = [...newIn(passes), ...sighted].map((found) => `${pathAndLine(found)} ${headline(found.text, 300)}`);
  return blocks(
    "# Task for hunter",
    rolesSection(roles),
    section("## What to hunt for", fenced(goal)),
    section("## What the person said", ...words.map(({ text }) => fenced(text))),
    known.length > 0 && section("## Found already", "Do not file these again.", fenced(known.join("\n"))),
    section(
      "## What to hand in",
      "Read the code, and file each fault that you can point to, with the case that triggers it and the harm. The severity is blocking, should-fix or note. Finding nothing is a sound result, so invent nothing.",
      fenced(
        "wayari finding <path>:<line> '<the case and the harm>' --severity should-fix\nwayari done --summary '<where you looked>'",
      ),
    ),
  );
}

/** Pins it to the repository, unless it only rewords what an earlier pass pinned. */
export function pinSighting(
  home: Home,
  channel: Channel,
  sighting: Sighting,
  by: Pass["by"],
  commit: string | null,
): void {
  if (sightingsIn(channel.passes).some((old) => isRewording(old, sighting))) return;
  pinFinding(home, channel.repository, { ...sighting, by, channel: channel.id, commit });
}
