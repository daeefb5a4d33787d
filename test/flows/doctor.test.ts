import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openClaudeFactory } from "../support/claude.ts";
import { openFactory, writeFiles } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { failure, openModelServer } from "../support/model-server.ts";
import { programPath } from "../support/path.ts";
import { testWith } from "../support/programs.ts";
import { openResponsesServer } from "../support/responses-server.ts";

const test = testWith("tmux");
const misses = ({ data }) =>
  Object.fromEntries(data.questions.filter(({ verdict }) => verdict === "miss").map(({ name, fix }) => [name, fix[0]]));

test("every question is asked, with the fix beside each miss", async () => {
  await using factory = await openFactory({ config: null, without: ["tmux", "gh"] });
  writeFiles(factory.data, { "settings.json": { timers: { quiet: 8 } } });
  const answer = await factory.wayari(["doctor"]);
  expect(answer.status).toBe("action_required");
  expect(misses(answer)).toEqual({
    tmux: expect.stringMatching(/ tmux$/),
    agent: "npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
    lead: "wayari lead opus",
    settings: expect.stringContaining("settings.json"),
    checks: `wayari init --repo ${factory.repo}`,
  });
  expect(answer.markdown).toContain("| gh | note |");
  expect(misses(await factory.wayari(["doctor"], { cwd: factory.home }))).not.toHaveProperty("repository");
  expect(misses(await factory.wayari(["doctor", "--repo", factory.home]))).toHaveProperty("repository");
});

test("--fix installs what it may, asks again, and never runs a command agent", async () => {
  await using factory = await openFactory({ agent: "exit 1", without: ["tmux", "gh", "brew"] });
  const [brew, calls] = [join(factory.env.PATH, "brew"), join(factory.root, "calls")];
  const installer = (body) => {
    writeFiles(factory.env.PATH, { brew: `#!/bin/sh\necho "$@" >> '${calls}'\n${body}\n` });
    chmodSync(brew, 0o755);
  };
  installer("echo 'no such formula'; exit 1");
  expect((await factory.wayari(["doctor"])).next).toEqual(["wayari doctor --fix", "brew install tmux"]);
  expect(existsSync(calls)).toBe(false);
  expect(await factory.wayari(["doctor", "--fix"])).toMatchObject({
    status: "action_required",
    message: expect.stringContaining("no such formula"),
  });

  installer(`ln -s '${programPath("tmux")}' '${factory.env.PATH}/tmux'`);
  expect(await factory.wayari(["doctor", "--fix"])).toMatchObject({ status: "ok", reason: "healthy" });
  expect(readFileSync(calls, "utf8")).toBe("install tmux\ninstall tmux\n");
  expect(factory.launches()).toEqual([]);
});

testWith(
  "tmux",
  "claude",
  "openssl",
)("an agent counts only once it has taken a turn", async () => {
  using models = await openModelServer();
  await using factory = await openClaudeFactory(models);
  expect((await factory.wayari(["doctor"])).markdown).toContain("claude took a turn on opus");
  models.failure = failure(401);
  expect(misses(await factory.wayari(["doctor"]))).toEqual({ agent: "claude auth login" });
});

testWith("tmux", "codex")("with no lead yet, Codex alone is agent enough", async () => {
  using models = await openResponsesServer();
  await using factory = await openFactory({ under: "/var/tmp", agents: ["codex"], env: models.env });
  writeFiles(factory.home, { ".codex/config.toml": models.config });
  const answer = await factory.wayari(["doctor"]);
  expect(misses(answer)).toEqual({ lead: "wayari lead <model>" });
  expect(answer.markdown).toContain("codex took a turn");
});

testWith("gh")("gh counts as signed out only when GitHub refuses its token", async () => {
  await using factory = await openFactory({ remote: true });
  await using github = await openGitHub(factory, { host: "git.example.test" });
  const gh = async () => (await factory.wayari(["doctor"])).data.questions.find(({ name }) => name === "gh");
  expect(await gh()).toMatchObject({ verdict: "ok", message: "Signed in to git.example.test as person." });
  github.fail("/user");
  expect(await gh()).toMatchObject({ verdict: "miss", fix: ["gh api --hostname git.example.test user"] });
  github.signIn("stale");
  expect(await gh()).toMatchObject({
    reason: "gh-signed-out",
    message: expect.stringContaining("GH_ENTERPRISE_TOKEN"),
  });
});
