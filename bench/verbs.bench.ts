/** Every verb through every face, against floors that are measured in turns with it. SIZES=small,medium,large picks the factories. */

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { columns } from "../src/core/columns.ts";
import { VERBS } from "../src/verbs/table.ts";
import { BIN, eventually, openFactory } from "../test/support/factory.ts";
import { openGitHub } from "../test/support/github.ts";
import { commandLine, dock, mcp, node } from "./verbs/faces.ts";
import { openSizedFactory, SIZES } from "./verbs/factories.ts";
import { firstOutput, LIVES } from "./verbs/lives.ts";
import { growthTable, inMs, labelOf, Measures, median, timed, timesTable } from "./verbs/measures.ts";

const READ_RUNS = 15;
const MOMENT_RUNS = 5;
const WRITE_RUNS = Number(process.env.LIVES ?? 1);

// oxfmt-ignore
const reads = (channel) => [
  ["--help"], ["status"], ["status", { channel }], ["status", { all: true }], ["review", { channel }], ["open", { channel }],
  ["logs", { channel }], ["diff", { channel }], ["cost"], ["cost", { channel }], ["graph"], ["grant"], ["yari"],
  ["atlas", { path: "src/m0/f3.ts" }], ["findings"], ["thread"], ["thread", { since: "2d" }], ["thread", { about: "src/m0" }],
  ["wayspace"], ["wayspace", { effect: true }], ["standing"], ["skills"], ["skill", { name: "deploy" }], ["taste"],
  ["lead"], ["roles"], ["role", { name: "debugger" }], ["plan"], ["licence"], ["completions", { shell: "bash" }],
];

const floorOf = async (factory) => (await timed(() => node(factory, ["-e", "0"]))).ms;
const ratio = (times, floor) => `${(median(times) / median(floor)).toFixed(2)}x`;

async function timeReads(measures) {
  const { factory, faces } = measures;
  const rows = [["read", "command", "of node -e 0", "first run", "MCP", "dock"]];
  for (const [verb, input = {}] of reads(factory.ready)) {
    const floor = [];
    for (let run = 0; run < READ_RUNS; run += 1) {
      floor.push(await floorOf(factory));
      // The first run finds no cache, and so takes the most memory.
      for (const [face, { has }] of Object.entries(faces))
        if (has(verb)) await measures.call(face, verb, input, run === 0);
    }
    const label = labelOf(verb, input);
    const { command, ...others } = measures.of(label).times;
    rows.push([
      label,
      inMs(command),
      ratio(command, floor),
      inMs(command.slice(0, 1)),
      ...Object.values(others).map(inMs),
    ]);
  }
  return rows;
}

/** Each life runs through every face that has one of its verbs. What a face lacks goes through the command line. */
async function timeWrites(measures) {
  const { factory, faces } = measures;
  const known = measures.calls.size;
  let turn = 0;
  for (const life of Array.from({ length: WRITE_RUNS }, () => LIVES).flat()) {
    const verbs = [];
    for (const [face, { has }] of Object.entries(faces)) {
      const step = (verb, input) => {
        verbs.push(verb);
        return measures.call(has(verb) ? face : "command", verb, input);
      };
      if (face === "command" || verbs.some(has)) await life({ factory, measures, step, turn: (turn += 1) });
    }
  }
  return timesTable("write", [...measures.calls].slice(known));
}

/** What opening a channel cannot do without: a checkout for its builder, the task's commit, a session, and its own checkout. */
async function openBare({ repo, root, env }, name) {
  const run = async (script) => {
    const args = ["-c", script, "sh", name, join(root, "bare", name), join(root, "bare.sock")];
    const { ms, result } = await timed(() => spawnSync("sh", args, { cwd: repo, env }));
    expect(result.status).toBe(0);
    return ms;
  };
  const launch = await run(`git worktree add -qb bare/$1-member "$2-member" && cd "$2-member" && echo task >task.md &&
    git add task.md && git commit -qm Task && tmux -S "$3" new-session -d true`);
  return { launch, whole: launch + (await run('git worktree add -qb bare/$1 "$2"')) };
}

/** Ends with `uninstall`, which stops the daemon and the dock. */
async function timeMoments(measures) {
  const { factory } = measures;
  const known = measures.calls.size;
  const wayari = [process.execPath, BIN];
  const times = (label) => measures.of(label).times.command;
  const spans = { floor: [], restart: [], bareLaunch: [], bare: [] };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;
  for (let run = 0; run < READ_RUNS; run += 1) {
    spans.floor.push(await floorOf(factory));
    await firstOutput(measures, "mcp (first output)", [...wayari, "mcp"], { input, end: ({ stdin }) => stdin.end() });
  }
  for (let run = 0; run < MOMENT_RUNS; run += 1) {
    await measures.call("command", "dock", { stop: true });
    await measures.call("command", "dock");
    await factory.ok(["stop"]);
    await firstOutput(measures, "serve (first output)", [...wayari, "serve"], { end: (child) => child.kill() });
    await factory.ok(["serve", "--detach"]);
    const restart = await timed(async () => {
      await measures.call("command", "stop");
      await measures.call("command", "serve", { detach: true });
      expect(node(factory, [BIN, "note", "Back."]).status).toBe(0);
    });
    spans.restart.push(restart.ms);
  }
  for (let run = 0; run < MOMENT_RUNS; run += 1) {
    const bare = await openBare(factory, `run-${run}`);
    spans.bareLaunch.push(bare.launch);
    spans.bare.push(bare.whole);
    const began = Date.now();
    const { id } = await factory.start("an agent that stays");
    times("start (to its answer)").push(Date.now() - began);
    times("start (to a launched agent)").push(factory.events(id, "shift-launched")[0].at - began);
    await factory.ok(["archive", id]);
  }
  await measures.call("command", "uninstall");
  return [
    ...timesTable("moment", [...measures.calls].slice(known)),
    ["MCP initialize, of node -e 0", ratio(times("mcp (first output)"), spans.floor)],
    ["stop, serve and a first write", inMs(spans.restart)],
    ["bare git and tmux, to a session", inMs(spans.bareLaunch)],
    ["bare, with the second checkout", inMs(spans.bare)],
  ];
}

const PARTS = { reads: timeReads, writes: timeWrites, moments: timeMoments };
const parts = Object.keys(PARTS).filter((part) => process.env.PARTS?.split(",").includes(part) ?? true);
const sizes = Object.keys(SIZES).filter((size) => (process.env.SIZES ?? "small,large").split(",").includes(size));
const measured = {};

test.each(sizes)("%s", async (name) => {
  const factory = await openSizedFactory(SIZES[name]);
  // With no time limit: the large one's checkouts can take longer to remove than all the timing takes.
  onTestFinished(() => factory[Symbol.asyncDispose](), 0);
  await using client = await mcp(factory);
  const measures = new Measures(factory, { command: commandLine(factory), mcp: client, dock: await dock(factory) });
  for (const part of parts) console.log(columns(await PARTS[part](measures)));
  measured[name] = measures;
  if (name === "large" && measured.medium)
    console.log(columns(growthTable(measured.medium, measures, SIZES.large.channels / SIZES.medium.channels)));
  if (parts.length === Object.keys(PARTS).length) expect(measures.untimed(Object.keys(VERBS))).toEqual([]);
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
