import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";
import { stateOf } from "../../src/gate/proof.ts";
import { CHECKS, openFactory, writeFiles } from "../support/factory.ts";

const declaring = (name, body = "") => `import test from "node:test";\ntest("${name}", (t) => { ${body} });\n`;
const renamed = (text) => text.replace(/test(?= from|\()/g, "check");

test("a test that leaves the runner's sight or skips itself is a loss, and one that only moves is not", async () => {
  const files = Object.fromEntries(["hidden", "skipped", "moved"].map((name) => [`${name}.test.mjs`, declaring(name)]));
  const asserting = "expect(1).toEqual(expect.any(Number)); assert.ok(1); a.should.be.ok;";
  files["weak.test.mjs"] = renamed(declaring("weak", `if (!t) { ${asserting} }`));
  files["test_weak.py"] = "def test_weak():\n    assert 1\n    assert 2\n";
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests: "node --test" } }, files });
  writeFiles(factory.repo, {
    "weak.test.mjs": renamed(declaring("weak")),
    "test_weak.py": "def test_weak():\n    assert 1\n",
    "hidden.test.mjs": null,
    "hidden.spec.mjs": declaring("hidden"),
    "skipped.test.mjs": declaring("skipped", 'return t.skip("later");'),
    "moved.test.mjs": null,
    "renamed.test.mjs": declaring("moved"),
  });
  expect((await factory.ok(["gate"])).testLosses).toEqual([
    "It deletes the test file hidden.test.mjs.",
    'It skips "skipped" in skipped.test.mjs.',
    'It removes 1 assertion from "test_weak" in test_weak.py.',
    'It removes 3 assertions from "weak" in weak.test.mjs.',
  ]);
});

test("rows that leave a table are a loss, and so are files that package.json leaves out", async () => {
  const sandbox = new Sandbox("jest");
  onTestFinished(() => sandbox.remove());
  const tables = (rows) =>
    `const rows = [${rows}]; test.each(rows)("named %i", () => {}); test.each([${rows}])("inline %i", () => {});
    test.each\`\nn\n${rows.map((n) => `\${${n}}\n`).join("")}\`("drawn $n", () => {}); test.each([...rows])("spread %i", () => {});`;
  sandbox.generate({ files: { "test/rows.test.js": tables([1, 2, 3]), "test/out.test.js": `test("a", () => {});` } });
  const manifest = JSON.parse(readFileSync(join(sandbox.repo, "package.json"), "utf8"));
  sandbox.write({
    "test/rows.test.js": tables([1]),
    "package.json": { ...manifest, jest: { ...manifest.jest, testPathIgnorePatterns: ["out.test"] } },
  });
  expect((await sandbox.gate()).data.testLosses).toEqual([
    ...["named %i", "inline %i", "drawn $n"].map((name) => `It deletes 2 rows of "${name}" in test/rows.test.js.`),
    "Its settings leave out test/out.test.js, which ran before.",
  ]);
});

test("turbo and nx are told to replay nothing, and pnpm's time of install is no input", async () => {
  const tests = 'test "$TURBO_FORCE $NX_SKIP_NX_CACHE" = "true true" && mkdir "$TURBO_CACHE_DIR"';
  await using factory = await openFactory({ config: { checks: { ...CHECKS, tests } } });
  await factory.ok(["gate"]);
  const replays = "printf ' Tasks:    1 successful, 1 total\\nCached:    1 cached, 1 total\\n' && test -d .";
  writeFiles(factory.repo, { "wayari.json": JSON.stringify({ checks: { ...CHECKS, tests, replays } }) });
  const { checks } = (await factory.wayari(["gate"])).data;
  expect(checks.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass", "cannot-check"]);
  const path = "node_modules/.modules.yaml";
  const stateWith = (prunedAt, virtualStoreDir) => {
    writeFiles(factory.repo, { [path]: JSON.stringify({ prunedAt, virtualStoreDir }, null, 2) });
    return stateOf(factory.repo, path);
  };
  expect(stateWith("Monday", ".pnpm")).toBe(stateWith("Friday", ".pnpm"));
  expect(stateWith("Monday", ".pnpm")).not.toBe(stateWith("Monday", "../store"));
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
