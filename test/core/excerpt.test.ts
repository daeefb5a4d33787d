import * as fc from "fast-check";
import { expect, test } from "vitest";
import { brief, excerpt } from "../../src/core/excerpt.ts";

const passing = (lines) =>
  Array.from({ length: lines }, (_, index) => `ok ${index} - throws an error when it should`).join("\n");

test.each([
  "    not ok 4 - adds\n      expected: 2\n      actual: 3",
  "  ● sums › adds\n\n    Expected: 2",
  "--- FAIL: TestAdds (0.00s)\n    sum_test.go:9: got 3",
  "E       assert 3 == 2",
  "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
  "error[E0308]: mismatched types\n --> src/lib.rs:2:5",
  "AssertionError [ERR_ASSERTION]: 3 == 2",
])("a failure in the middle survives two cuts: %j", (failure) => {
  const cut = brief(excerpt(`${passing(20_000)}\n${failure}\n${passing(20_000)}\n# fail 1`, 24_000));
  expect(cut).toContain(failure);
  expect(cut).toMatch(/left out[^]*# fail 1$/);
});

test("output that no pattern knows keeps mostly its end", () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `line ${index}`);
  expect(excerpt(lines.join("\n"), 2000)).toContain(lines.slice(-150).join("\n"));
});

test("short output is whole, and long output is bounded", () => {
  const line = fc.oneof(fc.string(), fc.constantFrom("not ok 1", "ok 2", "x".repeat(5000)));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 400, size: "max" }), (lines) => {
      const output = lines.join("\n");
      if (output.length <= 3000) expect(excerpt(output, 3000)).toBe(output);
      else expect(excerpt(output, 3000).replace(/^\[… .*\]\n/gm, "").length).toBeLessThanOrEqual(3000);
    }),
    { seed: 1 },
  );
});
