import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CHECKS, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const verdicts = ({ checks }) => Object.fromEntries(checks.map(({ name, verdict }) => [name, verdict]));
const GREEN = { typecheck: "pass", build: "pass", tests: "pass" };

testWith("tmux")("a library with only a test script gets from init to a merge", async () => {
  await using factory = await openFactory({
    config: null,
    files: {
      "package.json": {
        name: "sum",
        version: "1.0.0",
        scripts: { test: "node --test", lint: "test -f index.js", "check:env": "cat .env; exit 1" },
      },
      "index.js": "exports.sum = (a, b) => a + b;\n",
      "sum.test.js": 'require("node:assert").equal(require("./index.js").sum(1, 2), 3);\n',
      ".gitignore": ".env\n",
      ".github/workflows/ci.yml":
        "on: push\njobs:\n  ci:\n    steps:\n      - run: npm run lint\n      - run: npm run check:env\n      - run: npm publish\n",
    },
    // Plain `node --check` passes a broken file that has an import in it.
    agent: `
      if [ $shift_number = 1 ]; then save "a b.js" 'import "x"; let = ;'; else save "a b.js" 'import "x";'; fi
      wayari done`,
  });
  writeFiles(factory.repo, { ".env": "DATABASE_URL=postgres://me:hunter22222@db/app\n" });
  expect(await factory.wayari(["start", "add a file"])).toMatchObject({ reason: "cannot-check" });

  const proposed = await factory.wayari(["init"]);
  expect(proposed).toMatchObject({ reason: "proposed", next: ["wayari init --accept"] });
  expect(verdicts(proposed.data)).toEqual({ ...GREEN, lint: "pass" });
  expect(proposed.message).toMatch(/\.env names a database[^]*Left out check:env/);
  expect(JSON.stringify(proposed)).not.toMatch(/hunter2|publish/);
  expect(await factory.wayari(["start", "add a file"])).toMatchObject({ reason: "cannot-check" });

  const { config } = await factory.ok(["init", "--accept"]);
  expect(factory.git(["status", "--porcelain"])).toBe("");
  expect(readdirSync(join(factory.root, "wt"))).toEqual([]);
  const { id } = await factory.start("add a file");
  await factory.until(id, "ready");
  expect(factory.events(id, "gated").map(({ run }) => verdicts(run).typecheck)).toEqual(["fail", "pass"]);
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:wayari.json"])).toBe(config.trim());
});

testWith("tmux", "python3")("a Python service gets from init to a merge", async () => {
  await using factory = await openFactory({
    config: null,
    files: {
      "requirements.txt": "# nothing yet\n",
      "service/app.py": "def health():\n    return 'ok'\n",
      "tests/test_app.py":
        "import unittest\nfrom service.app import health\n\nclass Health(unittest.TestCase):\n    def test_ok(self):\n        self.assertEqual(health(), 'ok')\n",
    },
    agent: `
      if [ $shift_number = 1 ]; then save service/extra.py 'def ('; else save service/extra.py 'READY = True'; fi
      wayari done`,
  });
  const accepted = await factory.ok(["init", "--accept"]);
  expect(accepted).toMatchObject({ accepted: true, notes: [] });
  expect(verdicts(accepted)).toEqual(GREEN);

  const { id, checkout } = await factory.start("add a flag");
  await factory.until(id, "ready");
  expect(factory.events(id, "gated").map(({ run }) => verdicts(run).build)).toEqual(["fail", "pass"]);
  expect(factory.git(["status", "--porcelain"], checkout)).toBe("");
  await factory.ok(["merge", id]);
  expect(factory.git(["show", "main:service/extra.py"])).toBe("READY = True");
  expect(await factory.wayari(["init"])).toMatchObject({ reason: "nothing-to-add" });
});

testWith("tmux")("a broken config, a missing check and a failing set-up each have a way on", async () => {
  await using factory = await openFactory({ config: null, files: { "wayari.json": '{\n"checks": ]' } });
  const init = (text) => {
    if (text) writeFiles(factory.repo, { "wayari.json": text });
    return factory.wayari(["init", "--accept"]);
  };
  const broken = await init();
  expect(broken).toMatchObject({ reason: "bad-config", message: expect.stringContaining("on the trunk, line 2") });
  expect(broken.next[0]).toContain(join(factory.repo, "wayari.json"));
  expect((await init({ cheks: {} })).message).toMatch(/in your checkout.*Did you mean checks/);
  expect(await init({ checks: { ...CHECKS, tests: "true" } })).toMatchObject({
    reason: "cannot-check",
    message: expect.stringContaining("tests has no real command"),
    data: { accepted: false },
  });
  expect(await init({ checks: CHECKS, setup: "echo no database; exit 3" })).toMatchObject({
    reason: "setup-failed",
    data: { accepted: false },
  });
  const red = await init({ checks: { ...CHECKS, tests: "grep -q right answer.txt" } });
  expect(red).toMatchObject({ reason: "check-failed", data: { accepted: true } });

  const { id, checkout } = await factory.take();
  factory.commit({ "answer.txt": "right\n" }, checkout);
  await factory.ok(["ship", id]);
  await factory.ok(["merge", id]);
  expect(factory.git(["status", "--porcelain"])).toBe("");
});
