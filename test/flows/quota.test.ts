import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openClaudeFactory } from "../support/claude.ts";
import { eventually, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { openModelServer } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { openCodexFactory, openResponsesServer } from "../support/responses-server.ts";

const resetsAt = (Math.ceil(Date.now() / 1000) + 7200) * 1000;
/** On a busy machine a real CLI can take longer than a launch waits. */
const PATIENT = { quota: "2m" };
const used = (utilization) => ({ utilization, resets_at: new Date(resetsAt).toISOString() });

testWith(
  "tmux",
  "claude",
  "openssl",
)("Claude Code makes no call on a model whose week the person has filled", async () => {
  using models = await openModelServer();
  // The question counts as non-essential. It still ends at the scripted server, which is the proxy.
  await using factory = await openClaudeFactory(models, { env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "" } });
  writeFiles(factory.home, {
    ".claude/.credentials.json": {
      claudeAiOauth: {
        accessToken: "dummy-plan-token",
        expiresAt: resetsAt,
        scopes: ["user:inference", "user:profile"],
        subscriptionType: "max",
      },
    },
  });
  await factory.ok(["plan", "max20"]);
  factory.setTimers(PATIENT);
  models.accountUsage = { five_hour: used(12), seven_day: used(40), seven_day_opus: used(100) };

  const { channel } = (await factory.wayari(["start", "fix the answer", "--model", "opus"])).data;
  expect((await factory.until(channel.id, "paused")).pause).toMatchObject({ cause: "limit", until: resetsAt });
  expect(factory.events(channel.id, "shift-launched")).toEqual([]);
  expect(models.sessions).toEqual([]);
});

testWith("tmux", "codex")("Codex makes no call on an account whose window the person has filled", async () => {
  using models = await openResponsesServer();
  await using factory = await openCodexFactory(models);
  factory.setTimers(PATIENT);
  const claims = { "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "dummy" } };
  const token = ["{}", JSON.stringify(claims), "dummy"]
    .map((part) => Buffer.from(part).toString("base64url"))
    .join(".");
  writeFiles(factory.home, {
    ".codex/auth.json": {
      tokens: { id_token: token, access_token: token, refresh_token: "dummy", account_id: "dummy" },
      last_refresh: new Date().toISOString(),
    },
  });
  const window = {
    used_percent: 100,
    limit_window_seconds: 18_000,
    reset_after_seconds: 7200,
    reset_at: resetsAt / 1000,
  };
  models.accountUsage = {
    plan_type: "plus",
    rate_limit: { allowed: true, limit_reached: false, primary_window: window },
  };

  const { channel } = (await factory.wayari(["start", "fix the answer"])).data;
  expect((await factory.until(channel.id, "paused")).pause).toMatchObject({ cause: "limit", until: resetsAt });
  expect(factory.events(channel.id, "shift-launched")).toEqual([]);
  expect(models.sessions).toEqual([]);
});

const FULL = { type: "control_response", response: { response: { rate_limits: { five_hour: used(100) } } } };
const SLOW_TO_SAY = `#!/bin/sh
case $1 in
auth) ;;
-p) until [ -e "$SIGNALS/answer" ]; do sleep 0.05; done; echo '${JSON.stringify(FULL)}' ;;
*) echo $$ > "$SIGNALS/.pid"; mv "$SIGNALS/.pid" "$SIGNALS/pid"; read -r _ ;;
esac
`;

testWith("tmux")(
  "a CLI that is slow to tell its quota holds no launch, and its late answer stops the shift",
  async () => {
    await using factory = await openFactory({
      settings: { timers: { quota: "100ms", launch: "50ms", network: "1h" } },
    });
    writeFiles(factory.root, { "slow/claude": SLOW_TO_SAY });
    chmodSync(join(factory.root, "slow/claude"), 0o700);
    factory.env.PATH = `${join(factory.root, "slow")}:${factory.env.PATH}`;
    await factory.ok(["lead", "opus"]);
    const { id } = await factory.start();
    const agent = await factory.marked("pid");

    factory.signal("answer");
    expect((await factory.until(id, "paused")).pause).toMatchObject({ cause: "limit", until: resetsAt });
    await eventually(() => !isRunning(agent));
  },
);
