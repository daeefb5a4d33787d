import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";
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

test("a test is missed wherever it lived, whatever its title, and when only the config drops it", async () => {
  const sandbox = new Sandbox("mocha");
  onTestFinished(() => sandbox.remove());
  const titled = (call) => `${call}(Map.name, () => { it("holds", () => {}); });`;
  sandbox.generate({
    scripts: { test: "mocha --recursive" },
    files: {
      "test/unit/gone.js": `it("goes", () => {});`,
      "test/unit/helper.js": "export const n = 1;",
      "test/unit/titled.js": titled("describe"),
      "test/unit/ignored.js": `it("stays", () => {});`,
    },
  });
  sandbox.write({
    "test/unit/gone.js": null,
    "test/unit/helper.js": null,
    "test/unit/titled.js": titled("describe.skip"),
    ".mocharc.json": { ignore: "test/unit/ignored.js" },
  });
  expect((await sandbox.gate()).data.testLosses).toEqual([
    "It deletes the test file test/unit/gone.js.",
    'It skips "Map.name" in test/unit/titled.js.',
    "Its settings leave out test/unit/ignored.js, which ran before.",
  ]);
});
