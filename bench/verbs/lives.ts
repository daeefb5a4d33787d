/** The verbs that write, in the order that a person or an agent meets them. `step` times one through the face under test. */

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { shellLine } from "../../src/core/text.ts";
import { BIN, eventually } from "../../test/support/factory.ts";
import { programPath } from "../../test/support/path.ts";
import { commandLine } from "./faces.ts";
import { labelOf } from "./measures.ts";

const newest = async (factory) => (await factory.ok(["status"])).channels.at(-1);

/** A command that never ends, timed to its first output. `end` then ends it. */
export async function firstOutput(measures, label, [program, ...args], { input = "", end }) {
  const { repo, env } = measures.factory;
  let child;
  await measures.take(label, "command", async () => {
    child = spawn(program, args, { cwd: repo, env: { ...env, TERM: "xterm" } });
    child.stdin.write(input);
    await Promise.race([once(child.stdout, "data"), once(child.stderr, "data")]);
    return { status: "ok" };
  });
  const [[code]] = await Promise.all([once(child, "exit"), end(child)]);
  expect(code, label).toBe(0);
}

/** Plays the agent of a channel's last shift, whose own script only waits. */
function seatIn(measures, id) {
  const { factory } = measures;
  const { shift } = factory.events(id, "shift-launched").at(-1);
  const folder = join(factory.data, "channels", id, "shifts", String(shift));
  const repo = factory.events(id, "opened")[0].opening.crew[0]?.worktree ?? factory.repo;
  const env = { ...factory.env, WAYARI_HOME: factory.data, WAYARI_SHIFT: folder };
  return {
    worktree: repo,
    step: (verb, input) =>
      measures.take(labelOf(verb, input), "command", () => commandLine({ repo, env }).call(verb, input, true)),
    /** A verb that waits for a person is timed until the person can see it, as the event `type`. */
    async waits(verb, text, type, answer, status = "ok") {
      const [known, began] = [factory.events(id, type).length, Date.now()];
      const asking = factory.wayari([verb, text], { cwd: repo, env });
      const event = await eventually(() => factory.events(id, type)[known]);
      measures.of(`${verb} (until it shows)`).times.command.push(event.at - began);
      await answer(event);
      expect((await asking).status).toBe(status);
    },
  };
}

async function crew({ factory, measures, step }) {
  await step("start", { goal: "an agent that stays" });
  const { id: channel } = await newest(factory);
  await firstOutput(
    measures,
    "attach (first output)",
    ["script", "-qefc", shellLine(["node", BIN, "attach", channel]), "/dev/null"],
    {
      end: () => eventually(() => factory.tmux("detach-client").status === 0),
    },
  );
  await step("kill", { channel });
  await step("resume", { channel });
  await step("arm", { channel, hours: 1 });
  await step("grant", { action: "merge", channels: channel, hours: 1 });
  await step("grant", { action: "revoke", channels: channel });

  const seat = seatIn(measures, channel);
  await seat.waits("ask", "Which answer?", "shift-asked", () => step("say", { channel, text: "The right one." }));
  for (const [verb, status] of Object.entries({ approve: "ok", deny: "action_required" }))
    await seat.waits(
      "request-act",
      "run the migration",
      "requested",
      ({ request }) => step(verb, { request: request.id }),
      status,
    );
  await seat.step("claim", { path: `${channel}.txt` });
  factory.commit({ [`${channel}.txt`]: "right" }, seat.worktree);
  await seat.step("done", { summary: "Added the file." });
  await step("archive", { channel });
}

/**
 * A file that has reached the disk can take twenty times as long to remove as one that is only in memory, and a large
 * checkout has had longer to get there. So every checkout is written out first.
 */
async function cleanBesideBare({ factory, measures, step }) {
  const { repo, root, env } = factory;
  const sh = (script) => {
    const { status, stderr } = spawnSync("sh", ["-ec", script, "sh", join(root, "bare", "cleaned")], {
      cwd: repo,
      env: { ...env, PATH: process.env.PATH },
    });
    expect(status, String(stderr)).toBe(0);
    return { status: "ok" };
  };
  sh('git worktree add -qf --detach "$1"; sync -f "$1"');
  await step("clean");
  await measures.take("bare status, du and rm -rf", "command", () =>
    sh('git -C "$1" status -s; du -sk "$1"; rm -rf "$1"'),
  );
}

async function byHand({ factory, measures, step }) {
  await step("take", { goal: "a change by hand" });
  const { id, checkout } = await newest(factory);
  factory.commit({ [`${id}.txt`]: "right" }, checkout);
  await step("promote", { channel: id, as: id });
  await step("gate", { dir: checkout });
  await step("ship", { channel: id });
  await step("merge", { channel: id, head: (await factory.channel(id)).readyHead });
  await eventually(() => factory.events(id).some(({ type }) => type.startsWith("trunk")));
  await cleanBesideBare({ factory, measures, step });
}

async function shortJob({ factory, step }) {
  await step("do", { goal: "a job that stays" });
  await factory.ok(["archive", (await newest(factory)).id]);
}

async function adoption({ factory, step }) {
  const { elsewhere } = factory;
  const { id } = await elsewhere.start("a stranger that stays");
  await eventually(() => elsewhere.events(id, "pushed").length > 0);
  await elsewhere.ok(["kill", id]);
  await step("adopt", { channel: id, repo: factory.clone });
  await factory.ok(["archive", id]);
}

async function dispatch({ factory, measures, step, turn }) {
  await step("yari", { words: "What is new?" });
  const { id } = (await factory.ok(["yari"])).channel;
  const seat = seatIn(measures, id);
  const map = `letters-${turn}`;
  await seat.step("map", {
    map: JSON.stringify({ name: map, goal: "Letters", tickets: [{ id: "a", title: "Write a" }] }),
  });
  await factory.ok(["kill", id]);
  await step("propose", { map });
  await step("propose", { map, approve: true });
  const opened = await newest(factory);
  await eventually(() => factory.events(opened.id, "prepared").length > 0);
  await factory.ok(["archive", opened.id]);
}

async function knowledge({ step, turn }) {
  await step("loop", { action: "start", subject: "unchecked answers" });
  for (const action of ["pass", "show", "stop"]) await step("loop", { action });
  await step("note", { text: "Staging replays webhooks." });
  await step("finding", { path: "answer.txt", text: `It is not checked in turn ${turn}.` });
  await step("standing", { action: "add", text: `Run the linter in turn ${turn}.` });
  await step("look");
}

async function setUp({ factory, step }) {
  await step("doctor");
  await step("init");
  await step("feedback", { to: "owner/name", print: true });
  await step("tour");
  // On the PATH for this step alone, as `lead` and `doctor` would otherwise be timed with its start.
  const codex = join(factory.root, "bin", "codex");
  expect(existsSync(programPath("codex") ?? ""), "npm test installs the agent CLIs").toBe(true);
  symlinkSync(programPath("codex"), codex);
  await step("connect");
  rmSync(codex);
}

export const LIVES = [crew, byHand, shortJob, adoption, dispatch, knowledge, setUp];
