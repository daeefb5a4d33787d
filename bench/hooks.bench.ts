/** What Wayari adds to an agent's every step, against `node -e 0`, and how soon a gate follows `done`. */

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shellLine } from "../src/core/text.ts";
import { claimPaths } from "../src/shift/claims.ts";
import { editHookLine } from "../src/shift/edit-hook.ts";
import { EDIT_HOOK_ARGUMENT, readSitter } from "../src/shift/folder.ts";
import { hookLine } from "../src/shift/inbox.ts";
import { Home } from "../src/store/home.ts";
import { CHECKS, openFactory } from "../test/support/factory.ts";

const RUNS = 60;
const CHANNELS = 9;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

test("hooks", async () => {
  await using factory = await openFactory({ agent: "mark $WAYARI_MEMBER $WAYARI_SHIFT; exec cat" });
  await factory.start("fix the answer", "--members", "2");
  const [folder, other] = [await factory.marked("builder-1"), await factory.marked("builder-2")];
  const [home, sitter] = [new Home(factory.data), readSitter(folder)];
  claimPaths(home, sitter, ["mine.ts"]);
  claimPaths(
    home,
    readSitter(other),
    Array.from({ length: 200 }, (_, index) => `theirs-${index}.ts`),
  );

  const editHook = editHookLine(home, sitter, shellLine([join(folder, "bin/wayari"), EDIT_HOOK_ARGUMENT]));
  const edit = (name) =>
    JSON.stringify({ tool_input: { file_path: join(sitter.worktree, name), content: "a line\n".repeat(600) } });
  const cases = [
    { name: "node -e 0", command: [process.execPath, "-e", "0"], status: 0 },
    { name: "status hook", command: ["sh", "-c", hookLine(folder)], input: edit("mine.ts"), status: 0 },
    { name: "claim check, allowed", command: ["sh", "-c", editHook], input: edit("mine.ts"), status: 0 },
    { name: "claim check, a namesake", command: ["sh", "-c", editHook], input: edit("lib/theirs-7.ts"), status: 0 },
    { name: "claim check, refused", command: ["sh", "-c", editHook], input: edit("theirs-7.ts"), status: 2 },
  ].map((one) => ({ ...one, times: [] }));
  // In turns, so that a change in load falls on all alike.
  for (let run = 0; run < RUNS; run += 1) {
    for (const {
      command: [program, ...args],
      input,
      status,
      times,
    } of cases) {
      const began = performance.now();
      const ran = spawnSync(program, args, { input, env: factory.env });
      times.push(performance.now() - began);
      expect(ran.status).toBe(status);
    }
  }
  const baseline = median(cases[0].times);
  for (const { name, times } of cases)
    console.log(`${name}: ${median(times).toFixed(1)} ms, ${(median(times) / baseline).toFixed(2)}x`);
});

test("done to the gate", async () => {
  await using factory = await openFactory({
    config: {
      checks: { ...CHECKS, typecheck: `date +%s%3N > "$SIGNALS/check-$(cat answer.txt)"; ${CHECKS.typecheck}` },
    },
    agent:
      'save answer.txt $WAYARI_CHANNEL; sleep 0.5; date +%s%3N > "$SIGNALS/done-$WAYARI_CHANNEL"; wayari done; exec cat',
  });
  const spans = { "done accepted": [], "gate ordered": [], "first check running": [] };
  for (let run = 0; run < CHANNELS; run += 1) {
    const { id } = await factory.start();
    // Asking for the status meanwhile would take a core from what is being timed.
    await factory.marked(`check-${id}`);
    await factory.until(id, "ready");
    const checked = Number(await factory.marked(`check-${id}`));
    const said = Number(await factory.marked(`done-${id}`));
    spans["done accepted"].push(factory.events(id, "shift-ended")[0].at - said);
    spans["gate ordered"].push(factory.events(id, "assembled")[0].at - said);
    spans["first check running"].push(checked - said);
  }
  for (const [name, times] of Object.entries(spans)) console.log(`wayari done to ${name}: ${median(times)} ms`);
});
