/** Every verb through every face, against floors that are measured in turns with it. SIZES=small,medium,large picks the factories. */

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { columns } from "../src/core/columns.ts";
import { BIN, eventually, openFactory } from "../test/support/factory.ts";
import { openGitHub } from "../test/support/github.ts";
import { commandLine, dock, mcp, median, node, timed } from "./verbs/faces.ts";
import { openSizedFactory, SIZES } from "./verbs/factories.ts";

const READ_RUNS = 15;
const LIVES = Number(process.env.LIVES ?? 3);

// oxfmt-ignore
const reads = (channel) => [
  ["--help"], ["status"], ["status", { channel }], ["status", { all: true }], ["review", { channel }], ["open", { channel }],
  ["logs", { channel }], ["diff", { channel }], ["cost"], ["cost", { channel }], ["graph"], ["grant"], ["yari"],
  ["atlas", { path: "src/m0/f3.ts" }], ["findings"], ["thread"], ["thread", { since: "2d" }], ["thread", { about: "src/m0" }],
  ["wayspace"], ["wayspace", { effect: true }], ["standing"], ["skills"], ["skill", { name: "deploy" }], ["taste"],
  ["lead"], ["roles"], ["role", { name: "debugger" }], ["plan"], ["licence"], ["completions", { shell: "bash" }],
];

const labelOf = (verb, input) => [verb, ...Object.keys(input).map((name) => `--${name}`)].join(" ");
const inMs = (times) => (times?.length ? `${median(times).toFixed(1)} ms` : "");

async function timeReads(factory, faces) {
  const rows = [["read", "command", "of node -e 0", "first run", "MCP", "dock"]];
  for (const [verb, input = {}] of reads(factory.ready)) {
    const times = { floor: [], command: [], mcp: [], dock: [] };
    for (let run = 0; run < READ_RUNS; run += 1) {
      times.floor.push((await timed(() => node(factory, ["-e", "0"]))).ms);
      for (const [face, call] of Object.entries(faces)) {
        const { ms, result } = await timed(() => call(verb, input));
        expect([null, "ok"], `${verb} through ${face}`).toContain(result);
        if (result) times[face].push(ms);
      }
    }
    const ratio = `${(median(times.command) / median(times.floor)).toFixed(2)}x`;
    rows.push([
      labelOf(verb, input),
      inMs(times.command),
      ratio,
      inMs(times.command.slice(0, 1)),
      inMs(times.mcp),
      inMs(times.dock),
    ]);
  }
  return rows;
}

/** The verbs that write, in the order of a few channels' lives. What a face lacks goes through the command line, untimed. */
async function live(factory, faces, face, note) {
  async function step(verb, input = {}) {
    const { ms, result } = await timed(() => faces[face](verb, input));
    expect(result ?? faces.command(verb, input), `${verb} through ${face}`).toBe("ok");
    if (result) note(labelOf(verb, input), ms);
  }
  const newest = async () => (await factory.ok(["status"])).channels.at(-1);
  await step("start", { goal: "an agent that stays" });
  const { id: stays } = await newest();
  await step("say", { channel: stays, text: "Mind the tests." });
  await step("kill", { channel: stays });
  await step("arm", { channel: stays, hours: 1 });
  await step("grant", { action: "merge", channels: stays, hours: 1 });
  await step("archive", { channel: stays });

  await step("take", { goal: "a change by hand" });
  const { id, checkout } = await newest();
  factory.commit({ [`${id}.txt`]: "right" }, checkout);
  await step("gate", { dir: checkout });
  await step("ship", { channel: id });
  await step("merge", { channel: id, head: (await factory.channel(id)).readyHead });
  await eventually(() => factory.events(id).some(({ type }) => type.startsWith("trunk")));
  await step("clean");

  await step("note", { text: "Staging replays webhooks." });
  await step("finding", { path: "answer.txt", text: `It is not checked in ${id}.` });
  await step("standing", { action: "add", text: `Run the linter in ${id}.` });
  await step("doctor");
}

async function timeWrites(factory, faces) {
  const times = new Map();
  for (let life = 0; life < LIVES; life += 1) {
    for (const face of Object.keys(faces)) {
      await live(factory, faces, face, (label, ms) => {
        if (!times.has(label)) times.set(label, { command: [], mcp: [], dock: [] });
        times.get(label)[face].push(ms);
      });
    }
  }
  return [
    ["write", "command", "MCP", "dock"],
    ...[...times].map(([label, byFace]) => [label, ...Object.values(byFace).map(inMs)]),
  ];
}

async function initialize({ repo, env }) {
  const server = spawn(process.execPath, [BIN, "mcp"], { cwd: repo, env });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await once(server.stdout, "data");
  return () => once(server.stdin.end() && server, "exit");
}

/** What opening a channel cannot do without: a checkout for it, one for its builder, the task's commit and a session. */
function openBare({ repo, root, env }, name) {
  const [channel, member] = [name, `${name}-member`].map((folder) => join(root, "bare", folder));
  const script = `git worktree add -qb bare/$1 "$2" && git worktree add -qb bare/$1-member "$3" && cd "$3" && echo task >task.md &&
    git add task.md && git commit -qm Task && tmux -S "$4" new-session -d true`;
  expect(
    spawnSync("sh", ["-c", script, "sh", name, channel, member, join(root, "bare.sock")], { cwd: repo, env }).status,
  ).toBe(0);
}

async function timeMoments(factory) {
  const spans = { floor: [], initialize: [], restart: [], bare: [], launch: [] };
  for (let run = 0; run < READ_RUNS; run += 1) {
    spans.floor.push((await timed(() => node(factory, ["-e", "0"]))).ms);
    const { ms, result: close } = await timed(() => initialize(factory));
    spans.initialize.push(ms);
    await close();
  }
  for (let run = 0; run < 5; run += 1) {
    const restart = () =>
      [["stop"], ["serve", "--detach"], ["note", "Back."]].map((args) => node(factory, [BIN, ...args]).status);
    const { ms, result } = await timed(restart);
    expect(result).toEqual([0, 0, 0]);
    spans.restart.push(ms);
    spans.bare.push((await timed(() => openBare(factory, `run-${run}`))).ms);
    const began = Date.now();
    const { id } = await factory.start("an agent that stays");
    spans.launch.push(factory.events(id, "shift-launched")[0].at - began);
    await factory.ok(["archive", id]);
  }
  return [
    [
      "MCP initialize",
      inMs(spans.initialize),
      `${(median(spans.initialize) / median(spans.floor)).toFixed(2)}x of node -e 0`,
    ],
    ["stop, serve and a first write", inMs(spans.restart), ""],
    ["start to a launched agent", inMs(spans.launch), `bare git and tmux: ${inMs(spans.bare)}`],
  ];
}

test.each((process.env.SIZES ?? "small,large").split(","))("%s", async (name) => {
  await using factory = await openSizedFactory(SIZES[name]);
  await using client = await mcp(factory);
  const faces = { command: commandLine(factory), mcp: client, dock: await dock(factory) };
  const parts = { reads: timeReads, writes: timeWrites, moments: timeMoments };
  for (const part of process.env.PARTS?.split(",") ?? Object.keys(parts))
    console.log(columns(await parts[part](factory, faces)));
});

test("a green gate to an open pull request", async () => {
  await using factory = await openFactory({ remote: true, agent: 'save "$WAYARI_CHANNEL.txt" right; wayari done' });
  await using github = await openGitHub(factory);
  const spans = { own: [], bare: [] };
  for (let run = 0; run < 7; run += 1) {
    const { id } = await factory.start();
    await eventually(() => factory.events(id, "readied").length > 0);
    spans.own.push(factory.events(id, "pr-seen")[0].at - factory.events(id, "gated")[0].at);
    const script = `git push -q origin channel/$1:refs/heads/bare-$1 &&
      gh api repos/${github.nameWithOwner}/pulls -f head=bare-$1 -f base=main -f title=Bare -f body=Bare -F draft=true`;
    const options = { cwd: factory.repo, env: factory.env, extendEnv: false };
    spans.bare.push((await timed(() => execa("sh", ["-c", script, "sh", id], options))).ms);
  }
  console.log(`A green gate to an open pull request: ${inMs(spans.own)}; bare git and gh: ${inMs(spans.bare)}`);
});
