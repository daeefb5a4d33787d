import { expect, test } from "vitest";
import { cautionsFor } from "../../src/core/checks/cautions.ts";
import { batchesOf, callsFor } from "../../src/core/checks/reach/batches.ts";
import { shareOf } from "../../src/core/checks/reach/shards.ts";
import { stepsOf } from "../../src/core/checks/steps/steps.ts";
import { canNarrow } from "../../src/core/checks/steps/tools.ts";

const member = (name, needs = []) => ({ dir: `packages/${name}`, name, scripts: { test: "vitest run" }, needs });
const members = [member("app", ["lib"]), member("lib")];

function unfolded(scripts, tasks = { test: { dependsOn: ["^build"] } }) {
  const root = { dir: ".", scripts, needs: [] };
  const packages = new Map([root, ...members].map((one) => [one.dir, one]));
  const steps = stepsOf("npm run test", {
    packages,
    members,
    runsScriptsItsOwnWay: false,
    tasks: { turbo: tasks, nx: tasks },
  });
  return canNarrow(steps) ? steps.map(({ dir, words }) => `${dir}: ${words.join(" ")}`) : "whole";
}

const inBoth = ["packages/lib: vitest run", "packages/app: vitest run"];

test.each([
  [{ test: "vitest --coverage" }, [".: vitest --coverage"]],
  [{ test: "cross-env TZ=UTC npx jest --ci" }, [".: jest --ci"]],
  [{ pretest: "tsc", test: "npm run unit -- --exit", unit: "mocha" }, [".: tsc", ".: mocha --exit"]],
  [{ test: "cd server && node --test t/*.js && eslint ." }, ["server: node --test t/*.js", "server: eslint ."]],
  [{ test: "pnpm -r test" }, inBoth],
  [{ test: "pnpm --filter './packages/*' run test" }, inBoth],
  [{ test: "npm test --workspaces" }, inBoth.toReversed()],
  [{ test: "turbo run test" }, [".: turbo run build", ...inBoth]],
  [{ test: "nx run-many -t test" }, [".: nx run-many -t build", ...inBoth]],
])("%j is understood", (scripts, steps) => expect(unfolded(scripts)).toEqual(steps));

test.each([
  "vitest run | tee log",
  "vitest run || true",
  "vitest run; echo done",
  "vitest run $FILES",
  "vitest run --coverage.thresholds.lines=90",
  "vitest run --reporter=junit",
  "node migrate.js && vitest run",
  "jest && node check-coverage.js",
  "jest --onlyChanged",
  "c8 mocha",
  "node --test --experimental-test-coverage",
  "export A=1 && jest",
  "pnpm -r test --bail",
  "pnpm --filter ...app test",
  "turbo run test --filter=app",
  "pytest",
])("`%s` runs whole", (line) => expect(unfolded({ test: line })).toBe("whole"));

test("a task that waits on more than a build runs whole", () => {
  expect(unfolded({ test: "turbo run test" }, { test: { dependsOn: ["db:seed"] } })).toBe("whole");
});

test("shards hold every file once, and about the same time each", () => {
  const durations = new Map(Object.entries({ a: 9000, b: 5000, c: 4000, d: 100 }));
  const shares = [1, 2].map((index) => shareOf(["d", "c", "new", "b", "a"], durations, { index, count: 2 }));
  expect(shares).toEqual([
    ["a", "c"],
    ["b", "new", "d"],
  ]);
});

test("a test that moves is not reported as deleted, and one of two namesakes is", () => {
  const [moved, twin] = ["moved", "twin"].map((name) => ({ name, mode: "runs" }));
  const files = [
    { path: "test/a.test.js", before: [moved, twin, twin], after: [twin] },
    { path: "test/b.test.js", before: null, after: [moved] },
  ];
  expect(cautionsFor(files)).toEqual(['It deletes or renames 1 test in test/a.test.js: "twin".']);
});

test("a test that moves to where the runner may not look is reported as deleted", () => {
  const moved = { name: "moved", mode: "runs" };
  const files = [
    { path: "test/a.test.js", before: [moved], after: [] },
    { path: "test/b.js", before: null, after: [moved] },
  ];
  expect(cautionsFor(files)).toEqual(['It deletes or renames 1 test in test/a.test.js: "moved".']);
});

test("a test that asserts less is reported, and one that is split or deleted is not reported for that", () => {
  const declared = (counts) => Object.entries(counts).map(([name, assertions]) => ({ name, mode: "runs", assertions }));
  const said = (before, after) =>
    cautionsFor([{ path: "a.test.js", before: declared(before), after: declared(after) }]);
  expect(said({ a: 3, b: 1, c: 1 }, { a: 1, b: 0, c: 1 })).toEqual([
    'It removes 3 assertions from "a" and "b" in a.test.js.',
  ]);
  expect(said({ a: 3 }, { a: 1, b: 2 })).toEqual([]);
  expect(said({ a: 3, b: 1 }, { a: 3 })).toEqual(['It deletes or renames 1 test in a.test.js: "b".']);
});

test("a build that overrides TURBO_FORCE runs whole", () => {
  const withBuild = (build) => unfolded({ test: "npm run build && vitest run", build });
  expect(withBuild("turbo run compile")).toEqual([".: turbo run compile", ".: vitest run"]);
  expect(["turbo run compile --force=false", "TURBO_FORCE=0 turbo run compile"].map(withBuild)).toEqual([
    "whole",
    "whole",
  ]);
});

test("last time's failures run first, and only files that cannot collide get every core", () => {
  const [failedLast, open, calm] = [["red"], ["reads", "listens"], ["reads"]].map((files) => new Set(files));
  const batches = batchesOf(["listens", "reads", "pure", "red"], { failedLast, open, calm, cores: 8 });
  expect(batches.map(({ files, needsBuild, workers }) => [...files, needsBuild, workers])).toEqual([
    ["red", false, undefined],
    ["pure", false, 8],
    ["reads", true, 8],
    ["listens", true, undefined],
  ]);
  expect(callsFor(batches, 2)).toEqual([
    [{ files: ["red"], needsBuild: false }],
    [{ files: ["pure", "reads"], needsBuild: true }],
    [{ files: ["listens"], needsBuild: true }],
  ]);
});
