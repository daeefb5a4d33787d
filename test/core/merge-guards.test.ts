import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { advance } from "../../src/core/channel/fold.ts";
import { Postponed } from "../../src/core/refusal.ts";
import { grantStanding } from "../../src/core/ship/grants.ts";
import { rationed } from "../../src/forge/github-ration.ts";
import { ForgeError } from "../../src/forge/rest.ts";
import { SHIFT_VARIABLE } from "../../src/shift/folder.ts";
import { shimFolder, writeMergeGuards } from "../../src/shift/shim-script.ts";
import { mergeFailure } from "../../src/ship/merge-failure.ts";
import { openedChannel } from "../support/channels.ts";

const folder = mkdtempSync(join(tmpdir(), "wy-guards-"));
afterAll(() => rmSync(folder, { recursive: true }));
mkdirSync(shimFolder(folder));
for (const name of ["gh", "tea", "fj"]) writeFileSync(join(folder, name), "#!/bin/sh\n", { mode: 0o755 });
writeMergeGuards(folder, { PATH: folder });

test.each([
  ["gh pr merge 1", true],
  ["gh pr -R acme/app merge 1", true],
  ["gh api -X PUT repos/acme/app/pulls/1/merge", true],
  ["gh api repos/acme/app/pulls/1/merge-async -X PUT", true],
  ["gh api graphql -f query=mutation{enqueuePullRequest}", true],
  ["tea pr merge 1", true],
  ["tea pulls m 1", true],
  ["tea pull --login work merge 1", true],
  ["tea api -X POST repos/acme/app/pulls/1/merge?x=1", true],
  ["fj pr -R origin merge 4", true],
  ["gh pr list --state merged", false],
  ["gh api repos/acme/app/contents/src/merge.ts", false],
  ["tea pr list", false],
  ["fj pr status", false],
])("in a pane, %s is stopped: %s", (line, isStopped) => {
  const [name, ...args] = line.split(" ");
  const { status } = spawnSync(join(shimFolder(folder), name), args, { env: { [SHIFT_VARIABLE]: "1" } });
  expect(status).toBe(isStopped ? 1 : 0);
});

test.each([
  [new ForgeError("Bad gateway", 502), "remote-unreachable"],
  [new ForgeError("gh did not answer in time.", null), "remote-unreachable"],
  [new ForgeError("Locked", 423), "merge-blocked"],
  [new Postponed("The rate limit is spent until 9.", 1), "rate-limited"],
])("a merge that meets %s says so, and to merge again", (error, reason) => {
  const refusal = mergeFailure(error, "goal");
  expect(refusal).toMatchObject({ reason, next: ["wayari merge goal"] });
  expect(refusal.message).toMatch(new RegExp(`^${error.message}\\.? Nothing merged\\. Run the same merge again`));
});

test.each([
  [1, { points: 4, calls: 5 }],
  [1, { points: 4, calls: 30 }],
  [12, { points: 4, calls: 0 }],
])("with pulses of %i points and looks of %o, an hour stays within a tenth", async (pulsePoints, cost) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const [every, spent] = [120_000, { points: 0, calls: 0 }];
  const ration = { host: JSON.stringify([pulsePoints, cost]), every, pulsePoints, spent };
  async function letIn(urgency, many) {
    let looks = 0;
    const look = async () => {
      looks += 1;
      await Promise.resolve();
      for (const kind of ["points", "calls"]) spent[kind] += cost[kind];
    };
    await Promise.all(Array.from({ length: many }, () => rationed(ration, urgency, look)));
    return looks;
  }
  // However many ask at once, each kind leaves room for the more urgent ones.
  for (const urgency of ["progress", "news", "ending"]) expect(await letIn(urgency, 500)).toBeGreaterThan(0);
  vi.setSystemTime(Date.now() + 29 * every);
  expect(await letIn("ending", 1)).toBe(0);
  expect(Math.max(spent.points + 30 * pulsePoints, spent.calls)).toBeLessThanOrEqual(500);
  vi.setSystemTime(Date.now() + every);
  expect(await letIn("progress", 1)).toBe(1);
});

test.each([
  ["merge-unconfirmed", "under the grant"],
  ["checks-pending", "by a person"],
])("after a grant's try ends in %s, a merge that a poll finds was made %s", (reason, how) => {
  const head = "a".repeat(40);
  const channel = [
    { type: "granted", until: 9 },
    { type: "merge-ordered", order: { head, onLocalGate: false, granted: true } },
    { type: "merge-refused", refusal: { reason, message: "", next: [] } },
    { type: "merged", head, commit: head },
  ].reduce((before, event) => advance(before, { ...event, at: 1 }), openedChannel({}));
  expect(grantStanding(channel, 2).message).toContain(how);
});
