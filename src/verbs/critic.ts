/** What the Critic may call from its seat: the reviewer's verbs, once it has looked, and with a citation for a severity. */

import * as z from "zod/mini";
import { refuse } from "../core/refusal.ts";
import { USUAL_WIDTHS } from "../core/screens.ts";
import { lastReviewBy } from "../core/ship/review.ts";
import { listed } from "../core/text.ts";
import { fileFinding, findingFields, reviewSummary, signOff } from "./reviewer.ts";
import { liveShiftOf } from "./sitting.ts";
import { defineVerb, described, optionalText, type DaemonCall } from "./verb.ts";

function requireLooked(call: DaemonCall): void {
  const seen = lastReviewBy(liveShiftOf(call).channel, "critic")?.widthsSeen ?? [];
  const unseen = USUAL_WIDTHS.filter((width) => !seen.includes(width));
  if (unseen.length > 0)
    refuse("not-looked", `You have not looked at ${listed(unseen.map(String))} wide yet. Look first.`, "wayari look");
}

export const finding = defineVerb({
  runsIn: "daemon",
  input: {
    ...findingFields,
    severity: described(z.optional(findingFields.severity), "Not needed: the citation sets it."),
    cites: optionalText(
      "A Never rule, which makes it blocking, or a reference in the taste, which makes it should-fix.",
    ),
  },
  positionals: ["place", "text"],
  takesSentence: true,
  async run({ place, text, cites = "" }, call) {
    requireLooked(call);
    const { channel, shift } = liveShiftOf(call);
    // The shim loads this file too, and has no use for git or markdown.
    const [{ tasteFor }, { referencesOf, weighCitation }] = await Promise.all([
      import("../review/critic.ts"),
      import("../core/knowledge/taste.ts"),
    ]);
    const taste = await tasteFor(call.factory.context(channel.id, call.signal), shift.startCommit);
    const citation = weighCitation(taste, cites);
    if (!citation) {
      const names = [...taste.never.map(({ id }) => id), ...referencesOf(taste)].map((name) => `"${name}"`);
      refuse(
        "no-citation",
        `Not filed: it cites neither a Never rule nor a reference. Quote the taste, or cite one of ${listed(names, 30)}.`,
        "wayari finding <path>:<line> '<text>' --cites '<rule or reference>'",
      );
    }
    return fileFinding(call, { place, text, ...citation });
  },
});

export const done = defineVerb({
  runsIn: "daemon",
  input: { summary: reviewSummary },
  run({ summary = null }, call) {
    requireLooked(call);
    return signOff(call, summary);
  },
});
