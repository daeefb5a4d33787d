/** What the daemon and the warden take while 50 shifts are live and nothing happens. It reads /proc, so it needs Linux. */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { DEFAULT_TIMERS } from "../src/core/timers.ts";
import { eventually, openFactory } from "../test/support/factory.ts";

const SHIFTS = 50;
const SECONDS = Number(process.env.SECONDS_MEASURED ?? 120);
/** Long enough for the first pushes and the trunk's gate to be over. */
const SETTLE_SECONDS = 45;
const TICKS_PER_SECOND = 100;

/** Fifty of the real one would need more memory than most machines have. This leaves the same records, then thinks for ever. */
const CLAUDE = `#!/bin/sh
echo "$1" >> "$SIGNALS/calls"
[ "$1" = auth ] && exit 0
project="$HOME/.claude/projects/$WAYARI_CHANNEL"; mkdir -p "$project"
echo '{"type":"assistant","message":{"id":"1","model":"claude-haiku-5-5","usage":{"input_tokens":1000}}}' > "$project/$(cat "$WAYARI_SHIFT/claude-session").jsonl"
cd "$WAYARI_SHIFT/inbox" && echo '{"hook_event_name":"UserPromptSubmit"}' > .first && mv .first first.hook
exec sleep 3600
`;

const proc = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");

/** Its own time, and that of the git and tmux processes that it ran. */
function cpuSeconds(pid) {
  const fields = proc(pid, "stat").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

const megabytes = (pid) => (Number(/VmRSS:\s+(\d+)/.exec(proc(pid, "status"))[1]) * 1024) / 1e6;

function wardenOf(daemon) {
  return readdirSync("/proc").find((pid) => {
    try {
      return proc(pid, "cmdline").includes("--warden") && proc(pid, "status").includes(`PPid:\t${daemon}\n`);
    } catch {
      return false;
    }
  });
}

test(`${SHIFTS} live shifts idle under 1% of a core and 150 MB`, async ({ annotate }) => {
  await using factory = await openFactory({
    remote: true,
    without: ["claude"],
    config: { sandbox: false },
    settings: { shifts: SHIFTS, timers: DEFAULT_TIMERS },
  });
  writeFileSync(join(factory.env.PATH, "claude"), CLAUDE, { mode: 0o755 });
  await factory.ok(["lead", "opus"]);
  await factory.ok(["plan", "api"]);
  for (let number = 1; number <= SHIFTS; number += 1)
    await factory.start(`goal ${number}`, "--hours", "6", "--limit", "20");
  const { daemon } = await factory.ok(["status"]);
  const pids = [daemon.pid, await eventually(() => wardenOf(daemon.pid))];
  await sleep(SETTLE_SECONDS * 1000);

  const calls = await factory.marked("calls");
  const before = pids.map(cpuSeconds);
  await sleep(SECONDS * 1000);
  const cpu = pids.map((pid, index) => ((cpuSeconds(pid) - before[index]) / SECONDS) * 100);
  const memory = pids.map(megabytes);
  await annotate(
    ["daemon", "warden"]
      .map((name, index) => `${name}: ${cpu[index].toFixed(2)}% of a core, ${memory[index].toFixed(0)} MB`)
      .join("\n"),
  );
  expect((await factory.ok(["status"])).channels.filter(({ state }) => state === "building")).toHaveLength(SHIFTS);
  expect(await factory.marked("calls")).toBe(calls);
  expect.soft(cpu[0] + cpu[1]).toBeLessThan(1);
  expect.soft(memory[0] + memory[1]).toBeLessThan(150);
});
