import { expect, test } from "vitest";
import { CHECKS, openFactory } from "../support/factory.ts";

const SERVER = new URL(import.meta.resolve("@modelcontextprotocol/server")).href;
const STDIO = new URL(import.meta.resolve("@modelcontextprotocol/server/stdio")).href;

const program = ({ help, rows, tools }) => `#!/usr/bin/env node
const [word] = process.argv.slice(2);
if (word === "--help") console.log(${JSON.stringify(help)} + "\\nin " + process.cwd());
if (word === "list") console.log(JSON.stringify({ at: Date.now(), rows: ${JSON.stringify(rows)} }));
if (word === "mcp") {
  const [{ McpServer }, { serveStdio }] = [await import("${SERVER}"), await import("${STDIO}")];
  serveStdio(() => {
    const server = new McpServer({ name: "app", version: "1" });
    for (const name of ${JSON.stringify(tools)}) server.registerTool(name, { description: name }, () => ({ content: [] }));
    return server;
  });
}
`;
const BEFORE = { help: "Usage: app\n  --all", rows: [{ id: 1 }], tools: ["list"] };

test("the behaviour diff tells a changed surface from a changed value, and holds no ship", async () => {
  const config = {
    checks: { ...CHECKS, build: "cp source.mjs built.mjs", lint: "sh scripts/lint.sh" },
    behaviour: { json: "node built.mjs list", mcp: "node built.mjs mcp" },
  };
  await using factory = await openFactory({
    config,
    files: {
      ".gitignore": "built.mjs\n",
      "package.json": { bin: { app: "built.mjs" } },
      "source.mjs": program(BEFORE),
      "scripts/lint.sh": "test -f answer.txt\n",
      "old.test.js": "test('a', () => {});\n",
    },
  });
  const { id, checkout } = await factory.take("change the rows in source.mjs and parseRows");
  const surfacesAfter = async (files) => {
    factory.commit(files, checkout);
    await factory.ok(["ship", id]);
    return Object.fromEntries((await factory.ok(["review", id])).behaviour.map(({ name, ...rest }) => [name, rest]));
  };

  const same = await surfacesAfter({ "source.mjs": program({ ...BEFORE, rows: [{ id: 2 }, { id: 3 }] }) });
  expect(Object.values(same).map(({ state }) => state)).toEqual([
    "same",
    "same",
    "same",
    "same",
    "undeclared",
    "undeclared",
  ]);

  const changed = await surfacesAfter({
    "source.mjs": program({ help: "Usage: app\n  --every", rows: [{ id: "1" }], tools: ["list", "drop"] }),
    "scripts/lint.sh": "test -s answer.txt\n",
    ".claude/skills/new/SKILL.md": "Do it.\n",
    "old.test.js": null,
    "wayari.json": { ...config, behaviour: { help: [] } },
  });
  expect(changed).toMatchObject({
    help: { details: ["node ./built.mjs --help: changed", "-   --all", "+   --every"] },
    json: { details: [expect.any(String), "- $.rows[].id: number", "+ $.rows[].id: string"] },
    mcp: { details: ["tool drop: added"] },
    checks: { details: expect.arrayContaining(["+ scripts/lint.sh: test -s answer.txt"]) },
    skills: { details: ["new: added"] },
  });
  expect((await factory.wayari(["review", id])).message).toMatch(
    /names parseRows, which[^]*deletes the test file old\.test\.js/,
  );

  const broken = await surfacesAfter({ "source.mjs": "process.exit(3);\n" });
  expect([broken.help, broken.json, broken.mcp].map(({ state }) => state)).toEqual(["failed", "failed", "failed"]);
});
