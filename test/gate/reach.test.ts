import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";

function generate(runner, repository) {
  const sandbox = new Sandbox(runner);
  onTestFinished(() => sandbox.remove());
  return sandbox.generate(repository);
}

/** Gates these edits alone. */
function gateWith(sandbox, edits, ...flags) {
  sandbox.git("checkout", ".");
  sandbox.git("clean", "-fd");
  sandbox.write(edits);
  return sandbox.gate(["--explain", ...flags]);
}

const ran = ({ tests }) => tests.choices.filter((choice) => choice.ran).map(({ file }) => file);
const verdicts = ({ data }) => data.checks.map(({ verdict }) => verdict);
const source = (first = "1") => `export function f() { return ${first}; }\nexport function g() { return 2; }\n`;
const LIBRARY = {
  "src/m.js": source(),
  "src/index.js": `export * from "./m.js";\n`,
  "t/f.test.js": [`import { f } from "../src/index.js";`, "f() === 1"],
  "t/g.test.js": [`import { f, g } from "../src/index.js";`, "g() === 2 || f()"],
  "t/x/t/f.test.js": [`import { g } from "../../../src/index.js";`, "g() === 2"],
};

const LOCK = `import fs from "node:fs";
export async function hold() {
  fs.mkdirSync(process.env.HOME + "/lock");
  await new Promise((done) => setTimeout(done, 1000));
  fs.rmdirSync(process.env.HOME + "/lock");
}`;

test.each(["vitest", "jest", "node"])(
  "%s runs what uses an edit, and with a proof only what ran it",
  async (runner) => {
    const sandbox = generate(runner, { files: LIBRARY });
    const edit = { "src/m.js": source("2 - 1"), ".wayari/channels/a.json": {} };
    const unproved = await gateWith(sandbox, edit);
    expect(ran(unproved)).toEqual(["t/f.test.js", "t/g.test.js"]);
    expect(unproved.tests).toMatchObject({
      files: { ran: 2, total: 4 },
      note: "2 of 4 test files ran, reached from 1 changed path",
    });
    await sandbox.prove();
    expect(ran(await gateWith(sandbox, edit))).toEqual(["t/f.test.js"]);
    const docs = await gateWith(sandbox, { "README.md": "More", ".claude/skills/deploy/run.sh": "true" });
    expect(verdicts(docs)).toEqual(["unchanged", "unchanged", "unchanged"]);
    expect(docs.tests.note).toContain("last answer was pass");
  },
);

test("doubt runs everything: no change, --full, a file that nothing explains, a red trunk", async () => {
  const sandbox = generate("node", { files: LIBRARY });
  const everything = { ran: 4, total: 4 };
  expect((await gateWith(sandbox, {})).tests.files).toEqual(everything);
  expect((await gateWith(sandbox, { "README.md": "More" }, "--full")).tests).toMatchObject({
    verdict: "pass",
    files: everything,
  });
  await sandbox.prove();
  expect((await gateWith(sandbox, { "rates.csv": "1" })).tests.note).toContain(
    "4 of 4 test files ran: nothing explains rates.csv",
  );
  const shards = [];
  for (const shard of ["1/2", "2/2"])
    shards.push(...ran(await gateWith(sandbox, { "rates.csv": "1" }, "--shard", shard)));
  expect([shards.length, new Set(shards).size]).toEqual([4, 4]);
  expect(await sandbox.gate(["--shard", "3/2"])).toMatchObject({ status: "error", reason: "bad-shard" });

  sandbox.commit({ "src/m.js": source("0") });
  expect((await sandbox.gate(["--trunk"])).reason).toBe("gate-red");
  expect((await gateWith(sandbox, { "README.md": "More" })).tests).toMatchObject({
    verdict: "fail",
    files: everything,
    alreadyRed: true,
  });
  expect((await gateWith(sandbox, { "src/m.js": source() })).status).toBe("ok");
});

test("vitest's type tests always run, and the other files are still chosen", async () => {
  const sandbox = generate("vitest", {
    options: { vitest: "--typecheck" },
    files: {
      ...LIBRARY,
      "tsconfig.json": { compilerOptions: { strict: true, skipLibCheck: true, types: [] }, include: ["types"] },
      "types/count.ts": "export type Count = number;\n",
      "types/other.ts": "export const other: number = 1;\n",
      "types/count.test-d.ts": `import { expectTypeOf, test } from "vitest";
        import type { Count } from "./count";
        test("is a number", () => expectTypeOf<Count>().toEqualTypeOf<number>());`,
    },
  });
  await sandbox.prove();
  const edited = await gateWith(sandbox, { "src/m.js": source("2 - 1") });
  expect(ran(edited)).toEqual(["t/f.test.js"]);
  expect(edited.tests).toMatchObject({ verdict: "pass", note: expect.stringContaining("Every type test ran") });
  // vitest also fails for an error in a file that no type test imports.
  for (const [path, text] of [
    ["types/count.ts", "export type Count = string;\n"],
    ["types/other.ts", "export const other: string = 1;\n"],
  ])
    expect((await gateWith(sandbox, { [path]: text })).tests).toMatchObject({ verdict: "fail", files: { ran: 0 } });
});

test("a new test that takes a lock never runs here and at the base at once", async () => {
  const sandbox = generate("vitest", {
    files: { ...LIBRARY, "t/lock.test.js": [`import { f } from "../src/m.js";`, "f()"], "t/lock.js": LOCK },
  });
  await sandbox.prove();
  const { tests, data } = await gateWith(sandbox, {
    "src/m.js": source("2 - 1"),
    "t/lock.test.js": `import { test } from "vitest"; import { hold } from "./lock.js";
      test("holds", () => {}); test("takes the lock", hold);`,
  });
  expect(ran({ tests })).toEqual(["t/f.test.js", "t/lock.test.js"]);
  expect(tests.verdict).toBe("pass");
  expect(data.cautions).toContainEqual(expect.stringContaining("t/lock.test.js pass at the base"));
});

test("a workspace runs the packages that an edit reaches", async () => {
  const member = (name) => ({ name, type: "module", main: "index.js", scripts: { test: "mocha" } });
  const sandbox = generate("mocha", {
    manifest: { workspaces: ["packages/*"] },
    scripts: { test: "npm test --workspaces" },
    files: {
      ...Object.fromEntries(["lib", "app", "aside"].map((name) => [`packages/${name}/package.json`, member(name)])),
      "packages/lib/index.js": source(),
      "packages/lib/test/lib.js": [`import { f } from "../index.js";`, "f() > 0"],
      "packages/app/test/app.js": [`import { f } from "lib";`, "f() === 1"],
      "packages/aside/test/aside.js": ["", "true"],
    },
  });
  sandbox.write({ "node_modules/lib": { link: "../packages/lib" } });
  const gate = await gateWith(sandbox, { "packages/lib/index.js": source("2") });
  expect(ran(gate)).toEqual(["packages/app/test/app.js", "packages/lib/test/lib.js"]);
  expect(gate.tests.verdict).toBe("fail");
});

test("a flaky file passes only when it also fails at the base", async () => {
  // It fails on the runs whose numbers are listed in $FAILS.
  const counted = `import fs from "node:fs"; fs.appendFileSync(process.env.RUNS, "x"); const run = fs.statSync(process.env.RUNS).size;`;
  const sandbox = generate("node", { test: [counted, "!process.env.FAILS.includes(run)"] });
  sandbox.write({ "README.md": "More" });
  const failingOn = async (runs) => (await sandbox.gate([], { FAILS: runs, RUNS: join(sandbox.root, runs) })).tests;
  expect(await failingOn("1")).toMatchObject({ verdict: "fail", flaky: ["t/a.test.js"] });
  expect(await failingOn("1,4")).toMatchObject({ verdict: "pass", flaky: ["t/a.test.js"] });
  expect(await failingOn("1,3,4")).toMatchObject({ verdict: "fail", flaky: ["t/a.test.js"] });
  const broken = await failingOn("1,2");
  expect([broken.verdict, broken.flaky, broken.alreadyRed]).toEqual(["fail", undefined, undefined]);
});

test("a base that lacks only what an install generates is not called red", async () => {
  const sandbox = generate("node", {
    scripts: { postinstall: "mkdir -p dist && cp src/aside.js dist" },
    manifest: { dependencies: { own: "file:own" } },
    test: [`import "../dist/aside.js"; import { f } from "../src/m.js";`, "f() === 1"],
    files: { "src/m.js": source(), "own/package.json": { name: "own" }, "wayari.json": {} },
  });
  await sandbox.passes("rm -r node_modules && npm install --offline --no-audit");
  sandbox.commit();
  const { tests } = await gateWith(sandbox, { "src/m.js": source("2") });
  expect([tests.verdict, tests.alreadyRed]).toEqual(["fail", undefined]);
  expect(tests.output).not.toContain("ERR_MODULE_NOT_FOUND");
});

test("a green names the tests that were deleted, skipped or narrowed, and what the new ones do at the base", async () => {
  const head = `import assert from "node:assert"; import { test } from "node:test"; import { f } from "../src/m.js";\n`;
  const sandbox = generate("node", {
    files: { ...LIBRARY, "t/old.test.js": `${head}test("a", () => {}); test("b", () => {}); test("c", () => {});` },
  });
  const { data } = await gateWith(sandbox, {
    "src/m.js": source("arguments.length + 1"),
    "t/old.test.js": `${head}test.skip("a", () => {}); test.only("b", () => {});`,
    "t/shows.test.js": `${head}test("counts", () => assert.equal(f(0), 2));`,
    "t/idle.test.js": `${head}test("idles", () => {});`,
    "t/g.test.js": null,
  });
  expect(data.cautions).toEqual([
    "It deletes the test file t/g.test.js.",
    'It deletes or renames 1 test in t/old.test.js: "c".',
    'It skips "a" in t/old.test.js.',
    'It narrows t/old.test.js with .only, to "b".',
    "Its new tests in t/shows.test.js fail at the base.",
    "Its new tests in t/idle.test.js pass at the base too, so they do not show the change.",
  ]);
});

test("jest's cache outlasts a release, and not a change of tools", async () => {
  const lock = (version, tool) => ({
    "package-lock.json": { version, packages: { "": { version }, "node_modules/tool": { version: tool } } },
  });
  const sandbox = generate("jest", { files: lock("1.0.0", "1.0.0") });
  const cachesAfter = async (edits) => {
    expect((await gateWith(sandbox, edits)).tests.verdict).toBe("pass");
    return (await sandbox.run("sh", ["-c", "ls -d node_modules/.cache/wayari/*/jest-transform-*"])).stdout.match(/.+/g);
  };
  const first = await cachesAfter(lock("1.0.1", "1.0.0"));
  expect(first).toHaveLength(1);
  expect(await cachesAfter(lock("1.0.2", "1.0.0"))).toEqual(first);
  const second = await cachesAfter(lock("1.0.2", "2.0.0"));
  expect(second).toHaveLength(1);
  expect(second).not.toEqual(first);
});
