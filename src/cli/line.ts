/** Says which verb a command line means. A line whose first word is no verb is a goal, unless it looks like a slip. */

import { nearest } from "../core/nearest.ts";
import { wrongCall } from "../core/refusal.ts";
import { shellLine } from "../core/text.ts";
import { findVerb, verbNames } from "../verbs/table.ts";

export interface Line {
  verb: string;
  words: string[];
}

export function readLine(words: readonly string[], channelIds: () => string[]): Line {
  const [first, ...rest] = words;
  if (first === undefined) return { verb: "status", words: [] };
  if (findVerb(first)) return { verb: first, words: rest };
  if (/^-\S*$/.test(first)) wrongCall("usage", `The verb comes before ${first}.`, "wayari --help");

  const firstFlag = words.findIndex((word) => word.startsWith("--"));
  const sentence = words
    .slice(0, firstFlag === -1 ? undefined : firstFlag)
    .join(" ")
    .trim()
    .split(/\s+/);
  // Naming it as a verb gets the caller the suggestion.
  if (sentence.length < 2) return { verb: first, words: rest };

  const [opener = "", second = ""] = sentence;
  const meant = nearest(opener, verbNames(null));
  const named = second.replace(/^(?:#|channel\/)|\.\d+$/g, "");
  const isQuotedGoal = rest[0] !== undefined && /\s/.test(rest[0].trim());
  if (!meant && sentence.length === 2 && channelIds().includes(named)) {
    wrongCall(
      "unknown-verb",
      `"${opener}" is not a verb, and ${named} is a channel.`,
      "wayari --help",
      `wayari kill ${named}`,
    );
  }
  if (meant && (isQuotedGoal || channelIds().some((id) => id.startsWith(named)))) {
    const corrected = shellLine([
      "wayari",
      meant,
      ...(first === opener ? rest : [...sentence.slice(1), ...rest.filter((word) => word.startsWith("--"))]),
    ]);
    wrongCall(
      "unknown-verb",
      meant === opener ? `In quotes, ${meant} is not a verb.` : `"${opener}" is not a verb. Did you mean ${meant}?`,
      corrected,
      shellLine(["wayari", "start", sentence.join(" ")]),
    );
  }
  return { verb: "start", words: [...words] };
}
