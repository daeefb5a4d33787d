import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";
import { keptCache } from "../../src/gate/tests/cache.ts";

// It rewrites a source at once and compiles late, so that a check beside it would see the wrong files.
const BUILD = `cp schema.txt src/made.js; sleep 0.4; mkdir -p dist
for file in lib/*.ts; do cp $file dist/$(basename $file .ts).js; done`;

test("what a build writes cannot hide a fault from the checks beside it", async () => {
  const sandbox = new Sandbox("node");
  onTestFinished(() => sandbox.remove());
  sandbox.generate({
    checks: { typecheck: "node --check src/made.js", build: "sh build.sh", tests: "node --test" },
    files: { "build.sh": BUILD, "schema.txt": "1;", "src/made.js": "1;", "lib/a.ts": "1;" },
  });
  await sandbox.prove();
  const gate = (files) => {
    sandbox.git("checkout", ".");
    sandbox.git("clean", "-fdx", "lib", "dist");
    sandbox.write(files);
    return sandbox.gate();
  };
  expect((await gate({ "lib/a.check-test.ts": "throw 1;" })).tests.verdict).toBe("fail");
  expect((await gate({ "build.sh": `${BUILD}\n` })).tests.note).toContain("the build runs build.sh, which changed");
  // The second time, the gate knows that this build rewrites code.
  for (const _ of ["once", "again"]) expect((await gate({ "src/made.js": "(" })).typecheck.verdict).toBe("fail");
});

// The gate learns which files the first reads. Of the second, as of vue-tsc or mypy, it learns nothing.
const TYPECHECKS = ["npx tsc --noEmit", "npx tsc --noEmit --noErrorTruncation"];

test.each(TYPECHECKS)("a declaration that the build makes does not help `%s`, which comes first", async (typecheck) => {
  const sandbox = new Sandbox("node");
  onTestFinished(() => sandbox.remove());
  sandbox.generate({
    checks: { typecheck, build: "cp globals.txt lib/made.d.ts", tests: "node --test" },
    files: {
      ".gitignore": "node_modules\nmade.d.ts\n",
      "tsconfig.json": { compilerOptions: { types: [], lib: ["es5"] }, include: ["lib"] },
      "globals.txt": "declare const made: 1;",
      "lib/a.ts": "export const a = 1;",
    },
  });
  sandbox.write({ "lib/a.ts": "export const a = made;" });
  expect((await sandbox.gate()).typecheck).toMatchObject({
    verdict: "fail",
    output: expect.stringContaining("TS2304"),
  });
});

test("jest's cache outlives a move of the trunk only while the tools in the repository stay the same", () => {
  const cache = (base, preset, record) =>
    keptCache(
      {
        gate: { dir: "/nowhere" },
        base,
        files: { root: "/nowhere", blobs: new Map(Object.entries({ "tools/preset.js": preset, "src/a.js": base })) },
        proof: { suites: { jest: { record, suite: {}, states: {} } } },
      },
      false,
    );
  const record = { shared: ["tools/preset.js"] };
  expect(cache("later", "1", record)).toBe(cache("first", "1", record));
  expect(cache("later", "2", record)).not.toBe(cache("first", "1", record));
  expect(cache("later", "1", null)).not.toBe(cache("first", "1", null));
});
