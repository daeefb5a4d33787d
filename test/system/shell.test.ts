import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitForGateSlot } from "../../src/gate/queue.ts";
import { Home } from "../../src/store/home.ts";
import { takeLock } from "../../src/system/lock.ts";
import { runShell } from "../../src/system/shell.ts";
import { eventually, isRunning } from "../support/factory.ts";

const run = (line, limit = 150_000) => runShell(line, { cwd: tmpdir(), env: { PATH: process.env.PATH }, limit });
const DETACH = `"${process.execPath}" -e 'const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); child.unref(); console.log("pid", child.pid)'`;
const pidsIn = (output) => [...output.matchAll(/pid (\d+)/g)].map(([, pid]) => Number(pid));

test("a time limit fails a check that ignores it, and ends its children", async () => {
  const { passed, output } = await run(
    `trap '' TERM; env -i /bin/sleep 600 & echo pid $!; ${DETACH}; wait; exit 0`,
    2000,
  );
  expect(passed).toBe(false);
  expect(output).toContain("time limit");
  expect(pidsIn(output)).not.toEqual([]);
  expect(pidsIn(output).filter(isRunning)).toEqual([]);
});

test("a check that passes leaves no detached child", async () => {
  const { passed, output } = await run(DETACH);
  expect(passed).toBe(true);
  expect(pidsIn(output).map(isRunning)).toEqual([false]);
});

test.runIf(process.platform === "linux")("nor one that is between two programs as the check ends", async () => {
  const line = `setsid ${"env ".repeat(100)}sleep 600 & echo pid $!; sleep 0.01`;
  const pids = [];
  for (let tries = 0; tries < 12; tries += 1) pids.push(...pidsIn((await run(line)).output));
  const left = pids.filter(isRunning);
  for (const pid of left) process.kill(pid);
  expect([pids.length, left]).toEqual([12, []]);
});

test("600 MB of output keeps its start and end in bounded memory", async () => {
  const before = process.resourceUsage().maxRSS;
  const { output } = await run("echo first; yes 'a line of output' | head -c 600000000; echo; echo last >&2");
  expect(output).toMatch(/^first\n[^]*left out about 59\d,\d{3},\d{3} bytes[^]*\nlast$/);
  expect(output.length).toBeLessThan(25_000);
  expect(process.resourceUsage().maxRSS - before).toBeLessThan(300_000);
});

test("gates take their turns in the order that they came, and one that gives up loses its place", async () => {
  const root = mkdtempSync(join(tmpdir(), "wy-"));
  const home = new Home(root).create();
  const [first, second] = [1, 2].map((slot) => takeLock(home.path(`gate-slot-${slot}.lock`)));
  const gaveUp = new AbortController();
  const [order, turns] = [[], []];
  for (const name of ["a", "b", "c", "d"]) {
    let queuedAt = 0;
    const turn = waitForGateSlot(home, () => (queuedAt = Date.now()), name === "b" ? gaveUp.signal : undefined);
    turns.push(
      turn.then(
        (slot) => {
          order.push(name);
          slot[Symbol.dispose]();
        },
        () => undefined,
      ),
    );
    await eventually(() => queuedAt > 0 && Date.now() > queuedAt);
  }
  expect(order).toEqual([]);
  gaveUp.abort();
  for (const slot of [first, second]) slot[Symbol.dispose]();
  await Promise.all(turns);
  rmSync(root, { recursive: true });
  expect(order).toEqual(["a", "c", "d"]);
});
