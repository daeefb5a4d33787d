/** What must stay bounded over hours. */

import { expect } from "vitest";
import { movableClock } from "../support/clock.ts";
import { eventually, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const test = testWith("tmux", "gh");

const seats = (factory, id) =>
  factory
    .events(id, "shift-started")
    .map(({ start }) => start.seat[0])
    .join("");

test("endless findings end in a ready pull request that no grant merges, and endless red CI in a hold", async () => {
  await using factory = await openFactory({
    remote: true,
    settings: { timers: { poll: "500ms", grant: "200ms" } },
    agent: `mark "task-$WAYARI_CHANNEL-$shift_number" "$(cat "$WAYARI_TASK")"; save answer.txt "try $shift_number"; wayari done`,
    reviewer: `case $WAYARI_CHANNEL in faulted*) wayari finding answer.txt:1 "Fault $shift_number." --severity blocking;; esac
      wayari done`,
  });
  const clock = movableClock(factory);
  const log = `${"all is well on this line\n".repeat(210_000)}Error: no rows\ncleaning up\n`;
  await using github = await openGitHub(factory);
  const [faulted, red] = [await factory.start("faulted"), await factory.start("red")];
  let reruns = 0;
  github.onRerun = () => (reruns += 1);
  github.checks = (at) =>
    at === github.tip(faulted.branch)
      ? [{ name: "unit" }]
      : [{ name: "unit", id: 100 + reruns, conclusion: "FAILURE", step: "npm test", log }];
  await factory.ok(["grant", "merge", faulted.id, "--hours", "8"]);

  const { hold } = await factory.until(red.id, "held");
  expect(hold).toMatchObject({ reason: "ci-red", message: expect.stringMatching(/3 follow-ups.*unit/) });
  for (const shift of [3, 5, 7]) {
    const task = await factory.marked(`task-${red.id}-${shift}`);
    expect(task).toMatch(/`unit` failed at the step `npm test`[^]*\nError: no rows\n/);
    expect(task.length).toBeLessThan(20_000);
  }

  await eventually(() => factory.events(faulted.id, "readied").length === 4);
  const cost = await factory.ok(["cost"]);
  expect((await factory.ok(["grant"])).grants).toMatchObject([{ unmet: [{ condition: "findings" }] }]);
  for (const wait of ["2h", "2h", "20h"]) {
    const polls = github.named("WayariPulse").length;
    clock.advance(wait);
    await eventually(() => github.named("WayariPulse").length > polls);
  }
  await eventually(() => factory.events(faulted.id, "grant-ended").length > 0);
  expect([seats(factory, faulted.id), seats(factory, red.id)]).toEqual(["brbrbrbr", "brbrbrbr"]);
  expect(await factory.channel(faulted.id)).toMatchObject({ state: "ready", pr: { draft: false } });
  expect((await factory.wayari(["review", faulted.id])).message).toContain("blocking answer.txt:1: Fault 8.");
  expect(factory.events(faulted.id, "merge-ordered")).toEqual([]);
  expect((await factory.ok(["cost"])).total).toEqual(cost.total);
});

test("an hour of twenty pull requests takes under 200 calls, none while the limit is spent, and nothing merges on old news", async () => {
  await using factory = await openFactory({ remote: true, agent: "save answer.txt right; wayari done" });
  const clock = movableClock(factory);
  await using github = await openGitHub(factory, { checks: [{ name: "unit" }], hasConflict: () => false });
  const [granted, ...taken] = await Promise.all([
    factory.start(),
    ...Array.from({ length: 19 }, async (_, index) => {
      const channel = await factory.take(`goal ${index}`);
      factory.commit({ [`${index}.txt`]: "new" }, channel.checkout);
      await factory.ok(["ship", channel.id]);
      return channel;
    }),
  ]);
  await factory.until(granted.id, "ready");
  expect(github.pulls.filter(({ state }) => state === "OPEN")).toHaveLength(20);

  const before = github.requests.length;
  async function twoMinutes() {
    clock.advance("2m");
    // Any call of its own would carry this token.
    expect((await factory.ok(["status"], { env: { GH_TOKEN: "of-status" } })).channels).toHaveLength(20);
  }
  // A poll that ends just after a leap waits for the next one.
  const timeUntil = (hasHappened) => eventually(async () => hasHappened() || (await twoMinutes()));
  async function polls(rounds) {
    const seen = github.named("WayariPulse").length;
    await timeUntil(() => github.named("WayariPulse").length >= seen + rounds);
  }
  await polls(15);

  github.allowance = { remaining: 0, reset: Infinity };
  github.intercept(
    "/rate_limit",
    (carryOut) => {
      github.allowance.reset = Math.ceil(clock.now() / 1000) + 19 * 60;
      return carryOut();
    },
    Infinity,
  );
  await timeUntil(() => github.named("/rate_limit").length > 0);
  expect((await factory.wayari(["merge", taken[0].id])).reason).toBe("rate-limited");
  const whenSpent = github.requests.length;
  // The last that Wayari saw of it was green.
  github.checks = [{ name: "unit", status: "QUEUED" }];
  await factory.ok(["grant", "merge", granted.id, "--hours", "8"]);
  await twoMinutes();
  await eventually(() => factory.events(granted.id, "merge-refused").length > 0);
  factory.commit({ "more.txt": "more" }, taken[1].checkout);
  await factory.wayari(["ship", taken[1].id]);
  expect(factory.events(taken[1].id, "gated")).toHaveLength(2);
  for (let left = 6; left > 0; left -= 1) await twoMinutes();
  expect(github.requests.slice(whenSpent)).toEqual([]);

  github.allowance.remaining = 5000;
  await polls(6);
  await timeUntil(() => factory.events(granted.id, "merge-refused").at(-1).refusal.reason === "checks-pending");
  await factory.until(taken[1].id, "ready");
  expect(github.named("PullRequestMerge")).toEqual([]);
  expect(github.requests.filter(({ token }) => token === "of-status")).toEqual([]);
  expect(github.requests.length - before).toBeLessThan(200);
});
