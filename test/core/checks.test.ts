import { expect, test } from "vitest";
import { hasRoomForGate } from "../../src/core/channel/admission.ts";
import { commandParts } from "../../src/core/checks/check-edits.ts";
import { planChecks } from "../../src/core/checks/checks.ts";
import { checkoutEnvironment, workEnvironment } from "../../src/core/environment.ts";
import { disputesOf, isGreen } from "../../src/core/checks/verdict.ts";

const declares = (scripts = {}, config = {}) => ({ scripts, config });
const planOf = (branch, trunk = branch, pinned = []) =>
  Object.fromEntries(planChecks(branch, trunk, pinned, "pnpm").map((check) => [check.name, check]));

test.each([
  ["typecheck", "typecheck"],
  ["type-check", "typecheck"],
  ["check-types", "typecheck"],
  ["build", "build"],
  ["test", "tests"],
])("the script %s is the check %s", (script, name) => {
  expect(planOf(declares({ [script]: "tool" }))[name].command).toBe(`pnpm run ${script}`);
});

test("a declared command beats a script, even a blank one", () => {
  const plan = planOf(declares({ test: "vitest", build: "vite" }, { checks: { tests: "pytest", build: " " } }));
  expect([plan.tests.command, plan.build.command]).toEqual(["pytest", null]);
});

test.each([
  {},
  ...["", " \n", "true", ":", "exit 0", "/bin/true", "echo ok", "echo a && echo b; exit", "# later"].map((line) => ({
    test: line,
  })),
  ...["sh -c true", "env A=1 true", "cd src && echo ok", "npm run gone --if-present"].map((line) => ({ test: line })),
  { test: 'echo "Error: no test specified" && exit 1' },
  { test: "npm run unit", unit: "echo none" },
  { test: "npm test" },
  { test: "true", pretest: "eslint ." },
])("tests cannot be checked with the scripts %j", (scripts) => {
  expect(planOf(declares(scripts)).tests.command).toBeNull();
});

test.each([
  "vitest",
  "echo go && vitest",
  "exit 1",
  "[ -f a ]",
  "echo $(vitest)",
  "bash -c 'cd a; vitest'",
  "npm test -ws --if-present",
])("%s is a command", (line) => expect(planOf(declares({ test: line })).tests.command).toBe("pnpm run test"));

test("own checks are those pinned, the trunk's and the branch's, and a deleted one still counts", () => {
  const trunk = declares({ lint: "eslint" }, { gates: ["lint"], checks: { audit: "audit" } });
  const plan = planOf(declares({ size: "size" }, { gates: ["size"] }), trunk, ["pinned"]);
  expect(
    Object.values(plan)
      .slice(3)
      .map(({ name, command }) => [name, command]),
  ).toEqual([
    ["pinned", null],
    ["lint", null],
    ["audit", "audit"],
    ["size", "pnpm run size"],
  ]);
});

const FILES = { "ci/all.sh": '. "$(dirname "$0")/inner.sh"\nnpm run deep', "ci/inner.sh": "python3 verify.py" };
const partsOf = (line) => {
  const scripts = { deep: "node deep.js" };
  return commandParts(
    planOf(declares(scripts, { checks: { tests: line } })).tests,
    scripts,
    async (path) => FILES[path] ?? null,
  );
};

test.each([
  ["./check.sh", "check.sh"],
  ["bash -eo pipefail check.sh", "check.sh"],
  ["env A=1 timeout 60 sh check.sh", "check.sh"],
  ["sh -c 'sh check.sh'", "check.sh"],
  ["cd web && sh check.sh", "web/check.sh"],
  ["node scripts/test.mjs", "scripts/test.mjs"],
  ["node --import tsx check.ts", "check.ts"],
  ["npx tsx check.ts", "check.ts"],
  ["uv run python check.py", "check.py"],
  [".venv/bin/python check.py", "check.py"],
  ["make -C api test", "api/Makefile"],
  ["npm run deep", ".npmrc"],
  ["concurrently npm:deep", "deep.js"],
  ["sh ci/all.sh", "verify.py"],
  ["sh ci/all.sh", "deep.js"],
])("the command %s includes %s", async (line, file) => {
  expect((await partsOf(line)).files).toContain(file);
});

test.each(["node --check index.js", "node --test a.js", "node test/a.js", "python -m pytest a.py", "grep -q x a.txt"])(
  "what %s looks at is not part of it",
  async (line) => expect((await partsOf(line)).files).toEqual([]),
);

test("a gate is green only with all three checks, and disputed only when nothing else failed", () => {
  const checks = ["typecheck", "build", "tests"].map((name) => ({ name, verdict: "pass" }));
  const disputed = { name: "lint", verdict: "fail", dispute: "abc" };
  expect(isGreen({ checks })).toBe(true);
  expect(isGreen({ checks: checks.slice(1) })).toBe(false);
  expect(isGreen({ checks: [...checks, { name: "lint", verdict: "cannot-check" }] })).toBe(false);
  expect(disputesOf({ checks: [...checks, disputed] })).toEqual(["abc"]);
  expect(disputesOf({ checks: [disputed, { name: "tests", verdict: "fail" }] })).toEqual([]);
});

test.each([
  [0, 99, true],
  [1, 3.9, true],
  [1, 4, false],
  [2, 0, false],
])("with %i gates running and a load of %d on 8 cores, room is %s", (running, load, room) => {
  expect(hasRoomForGate(running, { load, cores: 8 })).toBe(room);
});

test("agents and checks get no forge token, parent's mark or path into the person's checkout", () => {
  const env = { GH_TOKEN: "a", CLAUDECODE: "1", GIT_DIR: "/x", VIRTUAL_ENV: "/src/app/.venv", MINE: "kept" };
  expect(workEnvironment({ ...env, PATH: "/src/app/.venv/bin:/src/apple:/bin" }, "/src/app")).toEqual({
    MINE: "kept",
    PATH: "/src/apple:/bin",
  });
});

test("declared variables may use the slot, the port and each other", () => {
  expect(checkoutEnvironment({}, 3, { DB: "app_${WAYARI_SLOT}_test", URL: "$DB:$WAYARI_PORT/$UNSET" })).toMatchObject({
    URL: "app_3_test:20030/$UNSET",
  });
});
