import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";
import { ODD_MESSAGE, openTerminal } from "../support/terminal.ts";

const test = testWith("tmux");

/** A prompt that takes an Enter close behind a paste as a newline, as agent CLIs do. It keeps its first message. */
const PROMPT = String.raw`
const { writeFileSync, renameSync } = require("node:fs");
const mark = (name, text) => (writeFileSync("mark", text + "\n"), renameSync("mark", name));
process.chdir(process.env.SIGNALS);
let [typed, pastedAt] = ["", 0];
process.stdin.setRawMode(true).setEncoding("utf8").on("data", (keys) => {
  if (keys === "\r" && typed.endsWith("\x1b[201~") && Date.now() - pastedAt > 50) {
    mark("heard", typed.slice(6, -6).replaceAll("\r", "\n"));
    process.exit();
  }
  [typed, pastedAt] = [typed + keys, Date.now()];
});
process.stdout.write("\x1b[?2004hlistening\n", () => mark("listening", ""));
`;

test("a long message reaches a command agent as one submission, byte for byte", async () => {
  await using factory = await openFactory({
    files: { "prompt.cjs": PROMPT },
    agent: "node prompt.cjs; save answer.txt right; wayari done",
  });
  const { id } = await factory.start();
  await factory.marked("listening");
  const { stdout } = await factory.run(["say", id, "--json", "--", ODD_MESSAGE]);
  expect(JSON.parse(stdout)).toMatchObject({ reason: "delivered" });
  expect(await factory.marked("heard")).toBe(ODD_MESSAGE);
});

test("the person's shell and tmux config do not matter, and an agent that dies at launch is quoted", async () => {
  await using factory = await openFactory({
    repoName: "Jo's app",
    env: { FAVOURITE: "it's $HOME" },
    agent: `
      [ -e "$SIGNALS/mended" ] || { echo "libagent.so is missing"; exit 1; }
      mark place "$PWD|$FAVOURITE"
      save answer.txt right; wayari done`,
  });
  writeFiles(factory.home, {
    ".tmux.conf": "set -g base-index 1\nset -g pane-base-index 1\nset -g destroy-unattached on\n",
    "odd-shell": "#!/bin/sh\necho 'not POSIX' >&2\nexit 127\n",
  });
  factory.env.SHELL = join(factory.home, "odd-shell");
  chmodSync(factory.env.SHELL, 0o700);

  const { id, members } = (await factory.wayari(["start", "fix the answer"])).data.channel;
  expect((await factory.until(id, "held")).hold.message).toContain("libagent.so is missing");
  factory.signal("mended");
  await factory.ok(["resume", id]);
  await factory.until(id, "ready");
  expect(await factory.marked("place")).toBe(`${members[0].worktree}|it's $HOME`);
});

test("in a terminal, open shows the pane and passes on what is typed or pasted, and attach comes and goes", async () => {
  await using factory = await openFactory({
    agent: 'echo "reading the task"; while read -r line; do echo "heard: $line"; done',
  });
  const { id } = await factory.start();
  {
    await using terminal = await openTerminal(factory, ["open", id]);
    await terminal.shows(/is building[^]*reading the task/);
    await terminal.press("use tabs", "Enter");
    await terminal.shows(/heard: use tabs[^]*Said to builder-1/);
    await terminal.paste("first line\nsecond line");
    await terminal.shows(/> .*second line/);
    await terminal.press("Enter");
    await terminal.shows(/heard: second line/);
    expect(factory.events(id, "said").map(({ text }) => text)).toEqual(["use tabs", "first line\nsecond line"]);
    await terminal.press("C-c");
    await terminal.shows(/is building[^]*exit 0/);
  }
  await using terminal = await openTerminal(factory, ["attach", id]);
  await terminal.shows(/heard: use tabs[^]*Ctrl-b then d/);
  await terminal.press("C-b", "d");
  await terminal.shows(/Left builder-1's session[^]*exit 0/);
  expect((await factory.channel(id)).state).toBe("building");
});

test("a screen that nobody knows gets no key and is quoted to the person, whose words wait for the next task", async () => {
  await using factory = await openFactory({ settings: { timers: { launch: "800ms" } } });
  // It stands in for a later Claude Code, with a dialog that this one lacks.
  writeFiles(factory.root, {
    "later/claude": `#!/bin/sh\n[ "$1" = auth ] && exit\necho 'Accept the new terms?'; echo '❯ No, exit'; read -r _; exit 1\n`,
  });
  chmodSync(join(factory.root, "later/claude"), 0o700);
  factory.env.PATH = `${join(factory.root, "later")}:${factory.env.PATH}`;
  await factory.ok(["lead", "opus"]);
  const { id, ...channel } = await factory.start();
  expect(channel).toMatchObject({
    state: "waiting",
    activity: expect.stringContaining("Accept the new terms?"),
    next: [`wayari attach ${id} builder-1`],
  });
  expect(factory.events(id, "shift-ended")).toEqual([]);

  expect(await factory.wayari(["say", id, "use tabs"])).toMatchObject({ reason: "undelivered" });
  await factory.ok(["kill", id]);
  await factory.ok(["resume", id]);
  const task = readFileSync(join(channel.members[0].worktree, ".wayari/tasks/builder-1.md"), "utf8");
  expect(task).toMatch(/since the last shift[^]*use tabs/);
});

/** Claude Code as it meets a limit: a hook, and then a menu where Enter pays. It notes every key. */
const AT_ITS_LIMIT = `#!/usr/bin/env node
const { execSync } = require("node:child_process");
const { appendFileSync, existsSync, readFileSync, writeFileSync } = require("node:fs");
const settings = process.argv.find((word) => word.endsWith("claude-settings.json"));
if (!settings) process.exit();
const signal = (name) => process.env.SIGNALS + "/" + name;
const [{ hooks: [{ command }] }] = JSON.parse(readFileSync(settings)).hooks.StopFailure;
const hook = (hook_event_name, more) => execSync(command, { input: JSON.stringify({ hook_event_name, ...more }) });
writeFileSync(signal("keys"), "");
process.stdin.setRawMode(true).on("data", (keys) => appendFileSync(signal("keys"), keys));
hook("UserPromptSubmit", { prompt: process.argv.at(-1) });
writeFileSync("notes.txt", "kept");
while (!existsSync(signal("go"))) execSync("sleep 0.05");
hook("StopFailure", { error: "rate_limit", last_assistant_message: "You've hit your 5-hour limit" });
console.log("What do you want to do?\\n❯ 1. Switch to extra usage\\n  2. Stop and wait");
writeFileSync(signal("menu"), "");
`;

test("a menu that offers to pay past a limit gets no key, not even from words that wait to be typed", async () => {
  await using factory = await openFactory();
  writeFiles(factory.root, { "limited/claude": AT_ITS_LIMIT });
  chmodSync(join(factory.root, "limited/claude"), 0o700);
  factory.env.PATH = `${join(factory.root, "limited")}:${factory.env.PATH}`;
  await factory.ok(["lead", "opus"]);
  const { id } = await factory.start();
  await eventually(() => factory.events(id, "shift-working").length > 0);
  // The next daemon finds the menu open and the words due, both at once.
  await factory.killDaemon();
  factory.signal("go");
  await factory.marked("menu");
  await factory.wayari(["say", id, "carry on"]);

  await factory.until(id, "paused");
  const { lastOutput } = await eventually(() => factory.events(id, "shift-closed")[0]);
  expect(lastOutput).toContain("❯ 1. Switch to extra usage");
  expect(await factory.marked("keys")).toBe("");
  expect(factory.git(["show", `agent/${id}/builder-1-checkpoint:notes.txt`])).toBe("kept");
});
