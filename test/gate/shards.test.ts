import { expect, test } from "vitest";
import { shareOf } from "../../src/core/checks/reach/shards.ts";

test("the packages of a workspace are spread over the shards, though each has one test file", () => {
  const partOf = (index) => {
    const loads = [];
    return ["a", "b", "c", "d"].flatMap((file) => shareOf([file], new Map(), { index, count: 2 }, loads));
  };
  expect([partOf(1), partOf(2)]).toEqual([
    ["a", "c"],
    ["b", "d"],
  ]);
});
