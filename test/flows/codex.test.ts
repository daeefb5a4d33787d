import { expect } from "vitest";
import { writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";
import { exec, httpFailure, openCodexFactory, openResponsesServer } from "../support/responses-server.ts";

const test = testWith("codex");
const HAND_IN = "echo right > answer.txt && git commit -qam Answer && wayari done";

test("it is reminded, outlasts a server error, hears a long message whole, and has its tokens counted", async () => {
  using models = await openResponsesServer([
    "I think that is all.",
    httpFailure(500, { message: "scripted outage" }),
    exec("wayari ask 'Which answer?'"),
    exec(HAND_IN),
    exec("wayari done"),
  ]);
  await using factory = await openCodexFactory(models);
  // Each commit then needs a folder in .git that is not there yet.
  factory.git(["config", "--global", "rerere.enabled", "true"]);
  const { id } = await factory.start("fix the answer", "--model", "gpt-5.5");
  await factory.until(id, ({ activity }) => activity.includes("Which answer?"));
  const words = `!first line\n/second 'quoted' $(touch x) 日本語\n${"long ".repeat(1000)}@last`;
  await factory.ok(["say", id, words]);
  await factory.until(id, "ready");

  expect(models.sessions).toHaveLength(1);
  const { text, model } = models.sessions[0].requests.at(-1);
  expect(model).toBe("gpt-5.5");
  expect(text.match(/Your turn ended/g)).toHaveLength(2);
  expect(text).toContain(words);
  const [{ usage }] = factory.events(id, "shift-closed");
  expect(usage.calls).toBeGreaterThanOrEqual(3);
  expect(usage).toMatchObject({ models: ["gpt-5.5"], inputTokens: usage.calls * 1000, outputTokens: usage.calls * 50 });
  expect(usage.dollars).toBeGreaterThan(0);
});

test("a lapsed sign-in and an empty account hold by name, and a usage limit pauses until its reset", async () => {
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const full = {
    "x-codex-primary-used-percent": "100",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": String(reset),
  };
  using models = await openResponsesServer(
    [httpFailure(401, { message: "expired" })],
    [httpFailure(429, { type: "insufficient_quota", code: "insufficient_quota", message: "no credit" })],
    [httpFailure(429, { type: "usage_limit_reached", plan_type: "plus", resets_at: reset }, full)],
  );
  await using factory = await openCodexFactory(models);
  const { id } = (await factory.wayari(["start", "fix the answer"])).data.channel;
  for (const reason of ["agent-signed-out", "agent-billing"]) {
    expect((await factory.until(id, "held")).hold).toMatchObject({ reason });
    await factory.wayari(["resume", id]);
  }
  await factory.until(id, "paused");
  expect(JSON.stringify(factory.events(id))).toContain(String(reset * 1000));
  expect(factory.events(id, "shift-started").map(({ start }) => start.model)).toEqual(Array(3).fill("gpt-6-luna"));
});

test("a model that Wayari has not heard of is taken only if it answers, and signed out nothing starts", async () => {
  using models = await openResponsesServer();
  await using factory = await openCodexFactory(models);
  const lead = (model) => factory.wayari(["lead", model, "--agent", "codex"]);
  expect((await lead("gpt-6-lunar")).message).toMatch("Did you mean gpt-6-luna?");
  expect((await lead("gpt-6.4-astra")).data.lead).toEqual({ agent: "codex", model: "gpt-6.4-astra" });
  models.failure = httpFailure(404, { code: "model_not_found", message: "The model `gpt-9-sol` does not exist." });
  expect((await lead("gpt-9-sol")).reason).toBe("unknown-model");
  writeFiles(factory.home, { ".codex/config.toml": "" });
  expect(await factory.wayari(["start", "fix the answer"])).toMatchObject({
    reason: "agent-signed-out",
    next: ["codex login"],
  });
});
