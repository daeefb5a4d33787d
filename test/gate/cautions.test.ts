import { expect, test } from "vitest";
import { CHECKS, openFactory, writeFiles } from "../support/factory.ts";

const declaring = (name, body = "") => `import test from "node:test";\ntest("${name}", (t) => { ${body} });\n`;

test("a test that leaves the runner's sight or skips itself is a loss, and one that only moves is not", async () => {
  const files = Object.fromEntries(["hidden", "skipped", "moved"].map((name) => [`${name}.test.mjs`, declaring(name)]));
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests: "node --test" } }, files });
  writeFiles(factory.repo, {
    "hidden.test.mjs": null,
    "hidden.spec.mjs": declaring("hidden"),
    "skipped.test.mjs": declaring("skipped", 'return t.skip("later");'),
    "moved.test.mjs": null,
    "renamed.test.mjs": declaring("moved"),
  });
  expect((await factory.ok(["gate"])).testLosses).toEqual([
    "It deletes the test file hidden.test.mjs.",
    'It skips "skipped" in skipped.test.mjs.',
  ]);
});
