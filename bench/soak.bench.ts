/**
 * Many channels through real tmux, git and gh while things break at random. A scripted person starts them, resumes what is
 * held, and merges four in five. CHANNELS, AT_ONCE and SEED change the run, and KEEP names a folder for a copy of it.
 */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { ifPossible } from "../src/system/files.ts";
import { eventually, openFactory } from "../test/support/factory.ts";
import { openGitHub } from "../test/support/github.ts";
import { dice } from "../test/simulation/world.ts";
import { faultsOf } from "./soak/faults.ts";

const { CHANNELS = 200, AT_ONCE = 20, SEED = 1 } = process.env;
const FAULT_EVERY_MS = 4000;
/** With no channel moving for this long, the rest are stuck. */
const STUCK_MS = 240_000;
const MOST_HOLDS = 12;
/** A call or a child that is under way as they are counted. */
const PASSING_DESCRIPTORS = 8;

const AGENT = `
for part in 1 2; do
  file="work/$WAYARI_CHANNEL-$shift_number-$part"
  save "$file" right && git cat-file -e "HEAD:$file" && echo "$WAYARI_CHANNEL $file" >> "$OUTSIDE/committed"
  sleep 0.5
done
git add --all; git commit -qm 'Keep what the last shift left'
wayari done`;

const tally = (counts, name) => (counts[name] = (counts[name] ?? 0) + 1);

/** The processes whose HOME is this factory's. */
const processesOf = ({ home }) =>
  readdirSync("/proc").filter((pid) =>
    ifPossible(() => readFileSync(`/proc/${pid}/environ`, "utf8"))
      ?.split("\0")
      .includes(`HOME=${home}`),
  );

const descriptorsOf = (daemon) => ifPossible(() => readdirSync(`/proc/${daemon.pid}/fd`).length) ?? 0;

test("soak", { timeout: 4 * 3_600_000 }, async () => {
  const random = dice(Number(SEED));
  const pick = (items) => items[Math.floor(random() * items.length)];
  const outside = mkdtempSync(join(tmpdir(), "wy-soak-"));
  onTestFinished(() => rmSync(outside, { recursive: true }));
  await using factory = await openFactory({
    under: process.env.SMALL_DISK,
    remote: true,
    agent: AGENT,
    env: { OUTSIDE: outside },
    settings: {
      shifts: Number(AT_ONCE),
      timers: { retry: "1s", tick: "5s", push: "10s", poll: "30s", stall: "90s", review: "60s" },
    },
  });
  await using github = await openGitHub(factory);
  let status = await factory.ok(["status"]);
  const [pressed, unbranched, merging] = [new Set(), new Set(), new Set()];
  const seen = { faults: {}, holds: {}, refusals: {}, mostDescriptors: 0, mostProcesses: 0 };
  const faults = faultsOf({
    factory,
    github,
    outside,
    status: () => status,
    pick,
    onBranchRemoved: (id) => unbranched.add(id),
  });

  let isOver = false;
  const breaking = (async () => {
    while (await sleep(FAULT_EVERY_MS, true)) {
      if (isOver) return;
      const name = pick(Object.keys(faults));
      tally(seen.faults, name);
      await faults[name]();
    }
  })();

  async function press(...args) {
    const { status: outcome, reason, message } = await factory.wayari(args);
    if (outcome !== "ok")
      tally(seen.refusals, reason === "fault" ? message.replace(/\S*[\d/]\S*/g, "_").slice(0, 120) : reason);
  }

  const holds = {};
  try {
    for (let opened = 0; opened < CHANNELS || status.channels.length > 0; await sleep(700)) {
      const { channels: all, ...rest } = await factory.ok(["status", "--all"]);
      status = { ...rest, channels: all.filter(({ state }) => state !== "merged" && state !== "archived") };
      opened = all.length;
      expect(status.unreadable).toEqual([]);
      const movedAt = Math.max(...all.map(({ changedAt }) => changedAt));
      if (opened > 0) expect(Date.now() - movedAt, `stuck: ${JSON.stringify(status.channels)}`).toBeLessThan(STUCK_MS);
      seen.mostProcesses = Math.max(seen.mostProcesses, processesOf(factory).length);
      seen.mostDescriptors = Math.max(seen.mostDescriptors, descriptorsOf(status.daemon));
      if (!status.daemon) await press("serve", "--detach");
      const room = Math.min(CHANNELS - opened, AT_ONCE - status.channels.length);
      await Promise.all(Array.from({ length: room }, (_, index) => press("start", `goal ${opened + index}`)));
      for (const { id, state, hold, readyHead } of status.channels) {
        if (state === "held") {
          tally(seen.holds, hold.reason);
          expect(tally(holds, id), `${id} holds for ever: ${hold.message}`).toBeLessThan(MOST_HOLDS);
          expect(hold.next).not.toEqual([]);
          await press("resume", id);
        } else if (state === "ready" && /^goal-\d*[05]-/.test(id)) await press("archive", id);
        else if (state === "ready" && merging.size < 2 && !merging.has(id)) {
          for (const set of [pressed, merging]) set.add(id);
          void press("merge", id, "--head", readyHead).finally(() => merging.delete(id));
        }
      }
    }
  } finally {
    isOver = true;
    await breaking;
    console.log(seen);
    if (process.env.KEEP) execFileSync("cp", ["-a", factory.root, process.env.KEEP]);
    // The stand-in's own faults, on a full disk.
    github.unknownCalls.length = 0;
  }

  await factory.ok(["serve", "--detach"]);
  await eventually(
    () => processesOf(factory).length === 1,
    () => execFileSync("ps", ["-o", "args", ...processesOf(factory)], { encoding: "utf8" }),
  );
  const { kept } = await factory.ok(["clean"]);
  const { channels, daemon } = await factory.ok(["status", "--all"]);
  const merged = new Set(channels.filter(({ state }) => state === "merged").map(({ id }) => id));

  const inTrunk = new Set(github.git("ls-tree", "-r", "--name-only", "main").split("\n"));
  const anywhere = new Set(factory.git(["log", "--all", "--format=", "--name-only"]).split("\n"));
  const committed = readFileSync(join(outside, "committed"), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const lost = committed.filter(
    ([id, file]) => !unbranched.has(id) && !(merged.has(id) ? inTrunk : anywhere).has(file),
  );
  const unapproved = committed.filter(([id, file]) => inTrunk.has(file) && !pressed.has(id));
  const branches = github.pulls.map(({ branch }) => branch);
  const leftCheckouts = readdirSync(join(factory.root, "wt")).filter(
    (name) => merged.has(name.split(".")[0]) || !/^goal-\d+-\w+(?:\.builder-1)?$/.test(name),
  );
  const descriptorsAtRest = descriptorsOf(daemon);
  console.log({
    channels: channels.length,
    merged: merged.size,
    commits: committed.length,
    descriptorsAtRest,
    logBytes: statSync(join(factory.data, "daemon.log")).size,
    kept,
  });
  expect({ lost, unapproved, duplicates: branches.length - new Set(branches).size, leftCheckouts }).toEqual({
    lost: [],
    unapproved: [],
    duplicates: 0,
    leftCheckouts: [],
  });

  await factory.ok(["stop"]);
  await factory.ok(["serve", "--detach"]);
  const fresh = (await factory.ok(["status"])).daemon;
  await eventually(
    () => descriptorsOf(fresh) + PASSING_DESCRIPTORS >= descriptorsAtRest,
    () => `A new daemon holds ${descriptorsOf(fresh)} descriptors.`,
  );
});
