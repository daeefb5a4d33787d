import { expect, test } from "vitest";
import { verbHelp } from "../src/cli/help.ts";
import { VERBS } from "../src/verbs/table.ts";

const CALLERS = { person: "you, and an MCP client", terminal: "you alone" };

test("the verb reference is the verbs' own help (npm test -- reference --update writes it)", async () => {
  const parts = [
    "# Verbs",
    "Every verb takes `--json` and `--help`. This page is made from the verb table by `test/reference.test.ts`.",
  ];
  for (const group of new Set(Object.values(VERBS).map((entry) => entry.group))) {
    parts.push(`## ${group}`);
    for (const [name, { callers, load }] of Object.entries(VERBS).filter(([, entry]) => entry.group === group)) {
      const { message } = await verbHelp(name, await load(null));
      parts.push(
        `### ${name}`,
        `\`\`\`text\n${message}\n\`\`\``,
        `Called by: ${callers.map((caller) => CALLERS[caller] ?? caller).join("; ")}.`,
      );
    }
  }
  await expect(`${parts.join("\n\n")}\n`).toMatchFileSnapshot("../docs/verbs.md");
});
