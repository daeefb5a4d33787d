import { expect, test } from "vitest";
import { filePatches } from "../../src/core/ship/patch.ts";
import { visible } from "../../src/dock/page/marks.ts";
import { readPatch } from "../../src/dock/page/patch.ts";

test.each(["\r", "\u2028", "\u2029"])("a file's own text after %j cannot pass for git's header", (mark) => {
  const added = [`// ${mark}diff --git a/b.md b/b.md`, "hidden()"];
  const patch = `diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -0,0 +1,2 @@\n+${added.join("\n+")}\n`;
  expect(filePatches(patch)).toEqual([{ path: "a.js", added, removed: [], hunks: [[1, 2]] }]);
  expect(readPatch(patch)).toMatchObject([{ path: "a.js", rows: [{}, { line: 1 }, { line: 2, text: "+hidden()" }] }]);
});

test.each([
  ["// note\rrun()", "// note<U+000D>run()"],
  ["ad\u200Bmin \u{E0041}", "ad<U+200B>min <U+E0041>"],
  ["\tcafé\r", "\tcafé\r"],
])("the diff draws %j as %j", (line, drawn) => expect(visible(line)).toBe(drawn));
