import { expect, test } from "vitest";
import { isLookPath, tasteOf } from "../../src/core/knowledge/taste.ts";

const read = (text, inPlay = []) => tasteOf([{ text, from: "you" }], inPlay);

test.each([
  ["## Never\n- Never use a drop shadow\n- Never use a drop cap", ["never-use-a-drop", "never-use-a-drop-cap"]],
  ["## Never\n- Never use a drop shadow\n- Never use a drop", ["never-use-a-drop", "never-use-a-drop-too"]],
  ["## Never\n- Pure black\n- Pure black", ["pure-black"]],
  ["## Never\n- no-café-brown: x\n- No-Carousel: x\n- No-Em-Dash: off", ["no-café-brown", "no-carousel"]],
  ["## Rules\n### Never\n- no-a: x\n### References\n- no-b: x", ["no-a"]],
  ["## **Never**\nThese are ours:\n### Motion\n- no-a: x", ["no-a"]],
])("the rules of %j", (text, ids) =>
  expect(
    read(text)
      .never.slice(5)
      .map(({ id }) => id),
  ).toEqual(ids),
);

test.each([
  "## Look: src/{a,b}/**\nCalm.",
  "## Look: *.css\nCalm.",
  "## Look: src/b/[slug]\nCalm.",
  "## Look: [src/a, src/b]\nCalm.",
  "## Look (src/b)\nCalm.",
  "## Look \u2014 src/b\nCalm.",
  "## Look src/b/\nCalm.",
  "## Look: src/a src/b\nCalm.",
  "## Look: `src/a` and `src/b`\nCalm.",
  "## Look: src\\b\nCalm.",
  "## Look: src/b*\nCalm.",
  "## Look: src/b",
  "## Look\npaths:\n- src/a\n- src/b\n\nCalm.",
  "## Pages\n### Look: src/b\nCalm.",
])("%j calls the Critic to its paths alone", (text) => {
  expect(["src/b/[slug]/page.css", "src/c/page.ts"].map((path) => isLookPath(read(text), path))).toEqual([true, false]);
});

test("a section that only starts with the word Look holds everywhere", () => {
  expect(read("## Look and feel\nCalm.", ["src/a"]).guidance).toMatchObject([{ text: "Calm.", paths: [] }]);
});
