/** Every reader of text that we wrote, each as a function of one string. */

import { valuesIn } from "../../src/checkout/copied-files.ts";
import { inputFrom } from "../../src/cli/arguments.ts";
import { readLine } from "../../src/cli/line.ts";
import { readRecord, wordsInTask } from "../../src/core/channel/adopted-record.ts";
import { readShellScript } from "../../src/core/checks/shell-script.ts";
import { readChain } from "../../src/core/checks/steps/chain.ts";
import { planProblem } from "../../src/core/crew/plan.ts";
import { brief, firstFailure } from "../../src/core/excerpt.ts";
import { parseDistribution } from "../../src/core/install/distribution.ts";
import { historyFrom } from "../../src/core/knowledge/atlas/history.ts";
import { termsOf } from "../../src/core/knowledge/atlas/ranking.ts";
import { conventionsIn } from "../../src/core/knowledge/conventions.ts";
import { readSkill } from "../../src/core/knowledge/skill.ts";
import { ordersIn } from "../../src/core/knowledge/standing.ts";
import { referencesOf, tasteOf } from "../../src/core/knowledge/taste.ts";
import { secretsByShape } from "../../src/core/secrets.ts";
import { namesInGoal } from "../../src/core/ship/inspection.ts";
import { filePatches } from "../../src/core/ship/patch.ts";
import { withoutMeasurements } from "../../src/core/ship/sanitizer.ts";
import { readPatch } from "../../src/dock/page/patch.ts";
import { parseRemoteUrl } from "../../src/forge/remote-url.ts";
import { declarationsOf } from "../../src/store/declarations.ts";
import { start } from "../../src/verbs/start.ts";

/** These read a file that a person writes, so they answer the same however its lines end. */
export const OF_PEOPLES_FILES = {
  "wayari.json": (text) => declarationsOf(null, text, ""),
  "package.json": (text) => declarationsOf(text, null, ""),
  "SKILL.md": (text) => ({ ...readSkill("name", text), text: null }),
  "standing.md": (text) => ordersIn(text).map((order) => order.text),
  "taste.md": (text) => referencesOf(tasteOf([{ text, from: "you" }], ["src/a.css"])),
  ".env": (text) => valuesIn(text),
};

export const PARSERS = {
  ...OF_PEOPLES_FILES,
  "a command line": (text) => inputFrom("start", start, readLine(text.split(" "), () => ["fix-1"]).words),
  "a channel's record": (text) => readRecord(text, "record.json", "wayari status"),
  "a task file": wordsInTask,
  "a shell script": readShellScript,
  "a chain of commands": readChain,
  "a plan": (text) => planProblem(text, ["src/a.css"]),
  "a check's output": (text) => [brief(text), firstFailure(text)],
  "distribution.json": (text) => parseDistribution(text, "distribution.json"),
  "git log": historyFrom,
  "a goal": (text) => [termsOf(text), namesInGoal(text)],
  "tsconfig.json": (text) => conventionsIn("tsconfig.json", text),
  ".editorconfig": (text) => conventionsIn(".editorconfig", text),
  "text with secrets": secretsByShape,
  "a diff": (text) => [filePatches(text), readPatch(text)],
  "a model's prose": withoutMeasurements,
  "a remote's URL": parseRemoteUrl,
};

/** What those texts are made of. */
// oxfmt-ignore
export const FRAGMENTS = [
  " ", "  ", "\t", "\n", "\n\n", "a", "src/a.css", "1", "é", "😀", "\u00A0", "\\", "/", ".", ",", ":", ": ", "=", "*", "**", "_",
  '"', "'", "`", "```\n", "{", "}", "[", "]", "(", ")", "<", "> ", "#", "# ", "## Never\n", "## Look: ", "- ", "1. ", "---\n",
  "null", '"checks"', '"scripts"', '"wayari"', '"tests"', '"__proto__"', '"compilerOptions"', "paths: ", "description: ", "//",
  "&&", "|", ";", "$(", "${", "npm run ", "start", "--hours", "--", "-", "diff --git a/a b/a\n", "@@ -1 +1,2 @@\n", "+",
  "https://", "git@", "@", ".git", "ghp_", "PASSWORD=", "-----BEGIN ", "took ", "Error", "\u0001", "\0",
];
