import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKS, isRunning, openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const crewTest = testWith("tmux");
const verdicts = ({ checks }) => Object.fromEntries(checks.map(({ name, verdict }) => [name, verdict]));

test("gate judges uncommitted work by the trunk's checks, and leaves the checkout as it was", async () => {
  const scripts = { pretest: "echo before", test: "sh check.sh", posttest: "echo after $CI" };
  await using factory = await openFactory({
    env: { CI: "" },
    config: { checks: { typecheck: CHECKS.typecheck, build: CHECKS.build, size: "test -f answer.txt" } },
    files: { "package.json": { scripts }, "check.sh": "sh inner.sh\n", "inner.sh": CHECKS.tests },
  });
  const green = await factory.ok(["gate", "--stage", "build"]);
  expect(green.checks[2].output).toMatch(/before[^]*after true/);
  expect(await factory.wayari(["gate", "--stage", "ship"])).toMatchObject({ status: "error", reason: "no-gate" });

  const gateWith = async (files) => {
    factory.git(["checkout", "."]);
    factory.git(["clean", "-fd"]);
    writeFiles(factory.repo, { "answer.txt": "wrong\n", ...files });
    const state = () => [factory.git(["status", "--porcelain"]), factory.git(["worktree", "list"])];
    const before = state();
    const { reason, data } = await factory.wayari(["gate"]);
    expect([reason, state()]).toEqual(["gate-red", before]);
    return data;
  };
  expect(verdicts(await gateWith({ "wayari.json": null }))).toEqual({
    typecheck: "pass",
    build: "pass",
    tests: "fail",
    size: "pass",
  });
  expect(verdicts(await gateWith({ "package.json": {} })).tests).toBe("cannot-check");
  for (const edit of [
    { "package.json": { scripts: { ...scripts, test: "test -f answer.txt" } } },
    { "inner.sh": "exit 0" },
    { ".npmrc": "script-shell=true\n" },
  ]) {
    expect((await gateWith(edit)).checks[2]).toMatchObject({
      verdict: "fail",
      output: expect.stringMatching(/the trunk's fails[^]*expected the right answer/),
    });
  }
});

test("Ctrl-C ends a gate's checks, and the next gate gets its turn", async () => {
  const tests =
    'test -e "$SIGNALS/pid" || { sleep 600 & echo $! > "$SIGNALS/.pid"; mv "$SIGNALS/.pid" "$SIGNALS/pid"; wait; }';
  await using factory = await openFactory({ config: { serial: true, checks: { ...CHECKS, tests } } });
  const interrupted = factory.run(["gate"]);
  const pid = await factory.marked("pid");
  const next = factory.run(["gate"]);
  interrupted.kill("SIGINT");
  expect((await interrupted).exitCode).not.toBe(0);
  expect(isRunning(pid)).toBe(false);
  expect((await next).exitCode).toBe(0);
});

crewTest(
  "three reds hold and name the check; each task has the last failure only; no old build output passes a gate",
  async () => {
    await using factory = await openFactory({
      files: { ".gitignore": "dist/\n" },
      config: {
        checks: {
          ...CHECKS,
          build: "mkdir -p dist; if [ -f part.txt ]; then cp part.txt dist; fi",
          tests: "cat answer.txt dist/part.txt && grep -q right answer.txt",
        },
      },
      agent: `
      mark "task-$shift_number" "$(cat "$WAYARI_TASK")"
      case $shift_number in
        1|2) save part.txt part; save answer.txt "mistake-$shift_number" ;;
        3) git rm -q part.txt; save answer.txt right ;;
        4) save part.txt again ;;
      esac
      wayari done`,
    });
    const { id } = await factory.start();
    expect((await factory.until(id, "held")).hold).toMatchObject({
      reason: "gate-red",
      message: expect.stringMatching(/3 times.*tests/),
    });
    expect(factory.launches()).toHaveLength(3);
    expect(await factory.marked("task-3")).toContain("mistake-2");
    expect(await factory.marked("task-3")).not.toContain("mistake-1");
    await factory.ok(["resume", id]);
    await factory.until(id, "ready");
  },
);

test("an edited command holds until a person approves it, and a denial is a red gate", async () => {
  await using factory = await openFactory();
  const { id, checkout } = await factory.take();
  factory.commit(
    { "answer.txt": "wrong\n", "wayari.json": { checks: { ...CHECKS, tests: "grep -q wrong answer.txt" } } },
    checkout,
  );
  const heldRequest = async () => {
    await factory.wayari(["ship", id]);
    expect((await factory.until(id, "held")).hold.reason).toBe("check-changed");
    return (await factory.ok(["status"])).requests[0].id;
  };
  await factory.wayari(["deny", await heldRequest()]);
  expect(await factory.channel(id)).toMatchObject({ state: "idle", readyHead: null });
  await factory.ok(["approve", await heldRequest()]);
  await factory.until(id, "ready");

  factory.commit({ "wayari.json": { checks: { ...CHECKS, tests: "ls" } } }, checkout);
  await heldRequest();
});

test("a taken channel is gated on its commit alone, with pinned and newer checks, and its checkout is left alone", async () => {
  const build = "echo made > made.txt; echo changed >> notes.txt";
  await using factory = await openFactory({
    files: { ".gitignore": "local.txt\n", "notes.txt": "mine\n" },
    config: { checks: { ...CHECKS, build, pinned: "cat $(cat answer.txt)" } },
  });
  const { id, checkout } = await factory.take();
  factory.commit({ "wayari.json": { checks: { ...CHECKS, build, newer: "test -f answer.txt" } } });
  factory.commit({ "answer.txt": "local.txt\n", "local.txt": "only here\n" }, checkout);
  expect(await factory.wayari(["ship", id])).toMatchObject({ reason: "gate-red" });
  expect(verdicts(factory.events(id, "gated")[0].run)).toMatchObject({ pinned: "fail", newer: "pass" });
  expect(factory.git(["status", "--porcelain"], checkout)).toBe("");
  expect(readFileSync(join(checkout, "local.txt"), "utf8")).toBe("only here\n");
  expect(existsSync(`${checkout}.gate`)).toBe(false);

  factory.commit({ "package.json": "{ broken" }, checkout);
  expect(await factory.wayari(["gate", checkout])).toMatchObject({ reason: "bad-config" });
  expect(await factory.wayari(["ship", id])).toMatchObject({
    reason: "gate-red",
    message: expect.stringContaining("package.json"),
  });
});
