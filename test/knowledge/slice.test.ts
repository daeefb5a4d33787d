import * as fc from "fast-check";
import { expect, test } from "vitest";
import { rankFiles } from "../../src/core/knowledge/atlas/ranking.ts";
import { MOST_SLICE_CHARACTERS, sliceOf } from "../../src/core/knowledge/atlas/slice.ts";
import { meanOf, rateOf, samplesOf, sliceEffect } from "../../src/core/knowledge/slice-effect.ts";

const paths = [
  "src/billing/invoice.ts",
  "src/auth/refreshToken.ts",
  "src/auth/session.ts",
  "src/db.ts",
  "package-lock.json",
];
const past = (subject, ...touched) => ({ commit: "c", author: "a", at: 0, subject, paths: touched });
const best = (evidence) => rankFiles({ goal: "", failure: "", paths, history: [], holders: [], ...evidence });

test("files are ranked by name, by what commits like this one changed, and by the failure", () => {
  expect(best({ goal: "refresh_token races the logout" })).toEqual(["src/auth/refreshToken.ts"]);
  expect(
    best({
      goal: "deadlocks again",
      history: [past("Avoid a deadlock", "src/db.ts", "package-lock.json"), past("Tidy", "src/auth/session.ts")],
    }),
  ).toEqual(["src/db.ts"]);
  expect(best({ goal: "the invoice", failure: "at check (/tmp/wt/x/src/auth/session.ts:3:1)" })[0]).toBe(
    "src/auth/session.ts",
  );
});

test("a slice never passes its size, whatever it is made from", () => {
  const text = fc.string({ maxLength: 400, size: "max" });
  fc.assert(
    fc.property(fc.array(text, { maxLength: 60, size: "max" }), text, (files, words) => {
      const findings = files.map((path) => ({ path, line: 1, text: words }));
      const lessons = files.map((path) => ({
        kind: "fix",
        check: "tests",
        failure: words,
        paths: [path],
        commit: "abc",
      }));
      expect(sliceOf({ files, details: () => words, findings, lessons, failure: "" }).length).toBeLessThanOrEqual(
        MOST_SLICE_CHARACTERS,
      );
    }),
    { seed: 1 },
  );
});

test("intervals agree with the textbook", () => {
  expect(rateOf([...Array(8).fill(true), false, false])).toMatchObject({
    value: 0.8,
    low: expect.closeTo(0.49, 2),
    high: expect.closeTo(0.943, 2),
  });
  expect(meanOf([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])).toMatchObject({
    value: 5.5,
    low: expect.closeTo(3.334, 2),
    high: expect.closeTo(7.666, 2),
  });
});

test("the effect is called only on enough shifts, and a stall counts against its group", () => {
  const checks = ["typecheck", "build", "tests"].map((name) => ({ name, verdict: "pass" }));
  const channel = (slice, kind) => ({
    shifts: [{ slice, outcome: { kind }, usage: null, startedAt: 0, endedAt: 5 }],
    gates: [{ at: 9, checks }],
  });
  const night = (each) =>
    Array.from({ length: each }).flatMap(() => [channel("given", "done"), channel("withheld", "stalled")]);
  expect(sliceEffect(night(9).flatMap(samplesOf)).map(({ verdict }) => verdict)).toEqual(
    Array(3).fill("too little to tell"),
  );
  expect(sliceEffect(night(10).flatMap(samplesOf)).map(({ verdict }) => verdict)).toEqual([
    "higher",
    "too little to tell",
    "no clear difference",
  ]);
});
