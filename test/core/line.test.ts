import { expect, test } from "vitest";
import { readLine } from "../../src/cli/line.ts";
import { channelId } from "../../src/core/names.ts";

const ids = () => ["fix-the-login-a1b2c3"];

test.each([
  [[], "status"],
  [["merge", "fix"], "merge"],
  [["fix", "the", "login", "button"], "start"],
  [["fix the login button", "--repo", "x"], "start"],
  [["make", "tests", "pass"], "start"],
  [["refactor"], "refactor"],
  [["refactor", "--repo", "some where"], "refactor"],
])("%j means %s", (words, verb) => {
  expect(readLine(words, ids).verb).toBe(verb);
});

test.each([
  [["mrege", "fix-the-login-a1b2c3"], "wayari merge fix-the-login-a1b2c3"],
  [["kil", "fix-the"], "wayari kill fix-the"],
  [["stauts", "fix"], "wayari status fix"],
  [["cancel", "fix-the-login-a1b2c3"], "wayari kill fix-the-login-a1b2c3"],
  [["Merge", "fix"], "wayari merge fix"],
  [["strat", "fix the login"], "wayari start 'fix the login'"],
])("%j is a slip for %s", (words, corrected) => {
  expect(() => readLine(words, ids)).toThrow(
    expect.objectContaining({ refusal: expect.objectContaining({ next: expect.arrayContaining([corrected]) }) }),
  );
});

test.each([
  ["Don't drop rows past 10k!", "dont-drop-rows-past-10k-x"],
  ["Café déjà vu", "cafe-deja-vu-x"],
  ["修复登录按钮", "goal-x"],
  ["../../etc/passwd", "etc-passwd-x"],
  ["show a real error when the password is wrong", "show-a-real-error-when-the-x"],
  ["a".repeat(80), `${"a".repeat(32)}-x`],
])("the id of %s", (goal, id) => {
  expect(channelId(goal, "x")).toBe(id);
});
