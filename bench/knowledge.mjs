// npm run bench:knowledge -- <atlas|thread|slice> [checkout]
// Times the atlas and the thread against a floor in the same run, and measures how often the slice names the right file.
// With no checkout, the atlas is timed on a generated repository of 50,000 files. A checkout is cloned, never changed.
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { write, writeSources } from "./sources.mjs";

const [which, source] = process.argv.slice(2);
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "wayari-bench-")));
const repo = join(scratch, "repo");
const data = join(scratch, ".wayari");
const env = { PATH: process.env.PATH, HOME: scratch };
const BIN = fileURLToPath(new URL("../bin/wayari.js", import.meta.url));

const run = (program, args) => execFileSync(program, args, { cwd: repo, env, encoding: "utf8", maxBuffer: 2 ** 30 });
const git = (...args) =>
  run("git", ["-c", "user.name=Bench", "-c", "user.email=bench@localhost", "-c", "core.quotePath=false", ...args]);
const linesOf = (text) => text.split("\n").filter(Boolean);
const wayari = (...args) => run(process.execPath, [BIN, ...args]);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function timed(action) {
  const began = performance.now();
  action();
  return performance.now() - began;
}

/** Alternates with `node -e 0`, so that both meet the same load. */
function againstFloor(name, action) {
  const pairs = Array.from({ length: 31 }, () => [timed(() => run(process.execPath, ["-e", "0"])), timed(action)]);
  const [floor, own] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  console.log(`${name}: ${own.toFixed(0)} ms, ${(own / floor).toFixed(1)}x node -e 0 (${floor.toFixed(0)} ms)`);
}

function generate(files) {
  writeSources(repo, files);
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "-m", "Generate");
}

function benchAtlas() {
  if (!source) generate(45_455);
  const files = linesOf(git("ls-files"));
  const sources = files.filter((path) => /\.[cm]?[jt]sx?$/.test(path) && !/(?:^|\/)\./.test(path));
  const cold = median(
    [1, 2, 3].map(() => (rmSync(data, { recursive: true, force: true }), timed(() => wayari("atlas", sources[0])))),
  );
  const updates = [1, 2, 3, 4, 5].map((step) => {
    const path = sources[Math.floor((sources.length * step) / 6)];
    appendFileSync(join(repo, path), "// edited\n");
    git("commit", "--quiet", "--all", "-m", "Edit");
    return timed(() => wayari("atlas", path));
  });
  console.log(`${files.length} files, ${sources.length} of them JavaScript or TypeScript`);
  console.log(
    `cold atlas: ${cold.toFixed(0)} ms; update after a commit: ${median(updates).toFixed(0)} ms, ${((100 * median(updates)) / cold).toFixed(0)}% of cold`,
  );
  againstFloor("atlas <path>, warm", () => wayari("atlas", sources[sources.length >> 1]));

  const peer = join(scratch, "peer");
  execFileSync("npm", ["install", "--prefix", peer, "--silent", "dependency-cruiser@17", "typescript@5"]);
  const roots = [...new Set(sources.map((path) => path.split("/")[0]))];
  const cruiser = [
    "--max-old-space-size=8192",
    join(peer, "node_modules/.bin/depcruise"),
    "--no-config",
    "--ts-pre-compilation-deps",
    "--output-type",
    "json",
    "--output-to",
    join(scratch, "graph.json"),
  ];
  const theirs = timed(() => run(process.execPath, [...cruiser, ...roots]));
  console.log(`dependency-cruiser: ${theirs.toFixed(0)} ms, ${(theirs / cold).toFixed(1)}x the cold atlas`);
}

function benchThread() {
  generate(1);
  const [channels, eventsEach, recentChannels] = [2000, 50, 10];
  const repository = { root: repo, commonDir: join(repo, ".git") };
  const endings = [];
  wayari("plan", "api");
  for (let number = 0; number < channels; number += 1) {
    const began = Date.now() - (number < recentChannels ? 1 : 3 + number / 10) * 86_400_000;
    const opening = { id: `goal-${number}`, goal: `goal number ${number}`, repository, trunk: { branch: "main" } };
    const events = Array.from({ length: eventsEach }, (_, index) => ({
      ...(index ? { type: "said", text: `message ${index} to the crew` } : { type: "opened", opening }),
      at: began + index,
    }));
    const path = join(data, "channels", opening.id, "journal.jsonl");
    write(path, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    if (number >= recentChannels) endings.push(`${opening.id}@${events.at(-1).at}`);
    utimesSync(path, new Date(began + eventsEach), new Date(began + eventsEach));
  }
  const { length } = JSON.parse(wayari("thread", "--since", "2d", "--json")).data.entries;
  const label = `thread --since 2d, ${length} of ${channels * eventsEach} events`;
  againstFloor(`${label}, with every channel open`, () => wayari("thread", "--since", "2d"));
  // As the daemon notes each channel that has merged or been archived.
  for (const note of endings) write(join(data, "settled", note), "");
  againstFloor(`${label}, with the old channels ended`, () => wayari("thread", "--since", "2d"));
}

/** The files that hold the most of the goal's words, as many as fit in the slice's 1,600 characters. */
function grepped(goal) {
  const counts = new Map();
  for (const word of new Set(goal.toLowerCase().match(/\w{3,}/g))) {
    const found = spawnSync("git", ["grep", "-I", "-l", "-i", "-F", "-e", word], {
      cwd: repo,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    for (const path of linesOf(found.stdout)) counts.set(path, (counts.get(path) ?? 0) + 1);
  }
  let room = 1600;
  return [...counts]
    .toSorted((a, b) => b[1] - a[1])
    .map(([path]) => path)
    .filter((path) => (room -= path.length + 1) >= 0);
}

function benchSlice() {
  const hits = { slice: 0, "its first three": 0, "git grep": 0, "grep's first three": 0 };
  const commits = linesOf(git("log", "--no-merges", "--format=%H %s", "-100")).toReversed();
  for (const line of commits) {
    const [commit, goal] = [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)];
    git("checkout", "--quiet", "--force", `${commit}^`);
    const changed = new Set(linesOf(git("diff", "--name-only", "--no-renames", `${commit}^`, commit)));
    const named = [...JSON.parse(wayari("atlas", `--for=${goal}`, "--json")).data.slice.matchAll(/^- (\S+)/gm)].map(
      ([, path]) => path,
    );
    const found = grepped(goal);
    const lists = [named, named.slice(0, 3), found, found.slice(0, 3)];
    for (const [index, key] of Object.keys(hits).entries())
      hits[key] += lists[index].some((path) => changed.has(path)) ? 1 : 0;
  }
  console.log(`Of ${commits.length} commits, a changed file was named by:`, hits);
}

try {
  const bench = { atlas: benchAtlas, thread: benchThread, slice: source && benchSlice }[which];
  if (!bench) throw new Error("Usage: npm run bench:knowledge -- atlas [checkout] | thread | slice <checkout>");
  if (source) execFileSync("git", ["clone", "--quiet", resolve(process.env.INIT_CWD ?? ".", source), repo]);
  else mkdirSync(repo);
  bench();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
