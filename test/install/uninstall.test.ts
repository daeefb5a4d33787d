import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home } from "../../src/store/home.ts";
import { eventually, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

testWith("claude", "codex")("uninstall takes Wayari out of both agents, and leaves their other servers", async () => {
  const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1", DISABLE_AUTOUPDATER: "1" };
  await using factory = await openFactory({ agents: ["claude", "codex"], env });
  const files = {
    ".claude.json": { mcpServers: { other: { command: "other-server" } } },
    ".codex/config.toml": '[mcp_servers.other]\ncommand = "other-server"\n',
  };
  writeFiles(factory.home, files);
  const settings = () => Object.keys(files).map((path) => readFileSync(join(factory.home, path), "utf8"));
  await factory.ok(["connect"]);
  for (const text of settings()) expect(text).toContain("wayari.js");
  const { pid } = await factory.ok(["serve", "--detach"]);

  expect((await factory.ok(["uninstall"])).removed).toEqual(["the MCP server in claude", "the MCP server in codex"]);
  for (const text of settings()) {
    expect(text).not.toContain("wayari.js");
    expect(text).toContain("other-server");
  }
  await eventually(() => !isRunning(pid));
  expect(existsSync(join(factory.data, "settings.json"))).toBe(true);
  expect((await factory.ok(["uninstall"])).removed).toEqual([]);
});

test("--data waits for unmerged work, and removes only what is Wayari's from a folder that holds more", async () => {
  // The trunk's gate is still at work when the directory goes, in a checkout that git can no longer remove.
  const setup = 'case "$PWD" in */trunk.*) rm .git; sleep 600;; esac';
  await using factory = await openFactory({ config: { setup } });
  const shared = join(factory.root, "documents");
  writeFiles(shared, { "thesis.txt": "mine" });
  factory.env.WAYARI_HOME = shared;
  const [merged, left] = [await factory.take("one to merge"), await factory.take("one to leave")];
  factory.commit({ "answer.txt": "right" }, merged.checkout);
  const commit = factory.commit({ "idea.txt": "half of it" }, left.checkout);
  writeFiles(left.checkout, { "unsaved.txt": "the other half" });
  await factory.ok(["ship", merged.id]);

  const refusal = await factory.wayari(["uninstall", "--data"]);
  expect(refusal.reason).toBe("unmerged-work");
  expect(refusal.next).toEqual([
    `wayari merge ${merged.id}`,
    `wayari archive ${merged.id}`,
    `wayari archive ${left.id}`,
  ]);
  await factory.ok(["archive", left.id]);
  await factory.ok(["merge", merged.id]);
  await eventually(() => /\/trunk\..*\(detached HEAD\) prunable/.test(factory.git(["worktree", "list"])));

  const { kept } = await factory.ok(["uninstall", "--data"]);
  expect(readdirSync(shared)).toEqual(["thesis.txt"]);
  expect(kept).toContain(left.checkout);
  expect(factory.git(["worktree", "list"])).not.toContain("/trunk.");
  expect(factory.git(["rev-parse", left.branch])).toBe(commit);
  expect(existsSync(join(left.checkout, "unsaved.txt"))).toBe(true);
});

const THEIRS = [
  "cache/thumbnails/one.png",
  "channels/general/log.txt",
  "channels/team-facade/log.txt",
  "dock/notes.txt",
  "repositories/project/.git/HEAD",
  ".git/HEAD",
  "slots/monday.txt",
  "stopped/why.txt",
  "thesis.txt",
];

test.each([
  ["WAYARI_HOME names and Wayari never used", "named", false],
  ["WAYARI_HOME names", "named", true],
  ["~/.wayari links to", "linked", true],
])("--data leaves a person's files in a folder that %s", async (_name, way, isUsed) => {
  await using factory = await openFactory();
  const folder = join(factory.root, "documents");
  const theirs = isUsed ? THEIRS.filter((path) => !path.startsWith("stopped")) : [...THEIRS, "settings.json"];
  writeFiles(folder, Object.fromEntries(theirs.map((path) => [path, "{}"])));
  if (way === "named") factory.env.WAYARI_HOME = folder;
  else {
    delete factory.env.WAYARI_HOME;
    rmSync(join(factory.home, ".wayari"), { recursive: true, force: true });
    symlinkSync(folder, join(factory.home, ".wayari"));
  }
  if (isUsed) await factory.ok(["plan", "pro"]);

  const { removed } = await factory.ok(["uninstall", "--data"]);
  expect(removed).toHaveLength(isUsed ? 1 : 0);
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  expect(files.map(({ parentPath, name }) => join(parentPath, name)).toSorted()).toEqual(
    theirs.map((path) => join(folder, path)).toSorted(),
  );
});

test("a folder that every user shares is never made the data directory", async () => {
  await using factory = await openFactory();
  const shared = join(factory.root, "shared");
  mkdirSync(shared);
  chmodSync(shared, 0o1777);
  expect(() => new Home(shared).create()).toThrow("shared by every user");
  expect([statSync(shared).mode & 0o7777, readdirSync(shared)]).toEqual([0o1777, []]);
});
