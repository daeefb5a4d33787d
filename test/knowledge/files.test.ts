/** The files that people write for the factory, as people save them. */

import { expect, test } from "vitest";
import { conventionsIn } from "../../src/core/knowledge/conventions.ts";
import { readSkill } from "../../src/core/knowledge/skill.ts";
import { ordersIn, withOrder, withoutOrder } from "../../src/core/knowledge/standing.ts";

const skill = (front, body = "Run it twice.") => readSkill("name", `---\n${front}\n---\n${body}\n`);

test.each([
  ["paths:\n  - src/api/\n  - ./docs", ["src/api/", "docs"]],
  ["paths: src/api/", ["src/api/"]],
  ["paths: [src/api/, 'docs']", ["src/api/", "docs"]],
  ["paths: src/api/, docs", ["src/api/", "docs"]],
  ["paths: *.ts", ["*.ts"]],
  ["paths: src/**/*.{ts,tsx}", ["src/**/*.{ts,tsx}"]],
  ["description: Use when: red\npaths:\n\t- src/café/\n\t- **/*.sql", ["src/café/", "**/*.sql"]],
  ["paths:", []],
])("front matter %j", (front, paths) => {
  expect(skill(front)).toMatchObject({ paths, problem: null, body: "Run it twice." });
  expect(readSkill("name", `---\n${front}\n---\nRun it twice.`.replaceAll("\n", "\r\n")).paths).toEqual(paths);
});

test("a description comes from the front matter, however written, or else from the first line", () => {
  expect(skill("description: Use when: the tests are red").description).toBe("Use when: the tests are red");
  expect(skill("description: >\n  Two\n  lines").description).toBe("Two lines");
  expect(readSkill("name", "\n# Flaky tests\n\nRun it twice.")).toMatchObject({
    description: "Flaky tests",
    problem: null,
  });
  expect(readSkill("name", "---\n---\nRun it twice.")).toMatchObject({ description: "Run it twice.", problem: null });
});

test.each([
  ["---\nname: x\nRun it twice.", "closing"],
  ["---\npaths:\n  a: b\n---\nText", "paths"],
  ["---\nname: x\n---\n", "no instructions"],
  ["-\0-\0-\0", "UTF-8"],
])("a broken skill says why: %j", (text, cause) => {
  expect(readSkill("name", text).problem).toContain(cause);
});

test("adding and removing a standing order leaves the rest of the file as it was", () => {
  const file = "\uFEFF# Orders\r\n\r\nBe brief.\r\n\r\n- lint first\r\n  and then test\r\n- no new packages\r\n";
  expect(ordersIn(file).map(({ text }) => text)).toEqual(["Be brief.", "lint first\nand then test", "no new packages"]);
  const added = withOrder(file, "two\nlines");
  expect(added).toBe(`${file}- two\r\n  lines\r\n`);
  expect(withoutOrder(added, ordersIn(added)[3])).toBe(file);
  expect(withoutOrder(file, ordersIn(file)[1])).toBe(file.replace("- lint first\r\n  and then test\r\n", ""));
  expect(ordersIn(withOrder("A paragraph with no newline", "next")).map(({ text }) => text)).toEqual([
    "A paragraph with no newline",
    "next",
  ]);
});

test("only settings that differ from a tool's default are conventions", () => {
  const settings = (source, text) => conventionsIn(source, text).map(({ setting }) => setting);
  expect(settings(".prettierrc", "semi: false\nprintWidth: 80\n")).toEqual(["semi: false"]);
  expect(settings("package.json", '{ "packageManager": "pnpm@9.1.0", "type": "commonjs" }')).toEqual([
    "packageManager: pnpm",
  ]);
  expect(settings("pyproject.toml", "[tool.ruff]\nline-length = 100\n")).toEqual(["tool.ruff.line-length: 100"]);
  expect(settings("ruff.toml", "= broken")).toEqual([]);
});

test("a list of orders copied from a web page has as many orders as it shows", () => {
  const file = "- lint first\n-\u00A0be\u00A0brief\n";
  expect(ordersIn(file).map(({ text }) => text)).toEqual(["lint first", "be brief"]);
  expect(withoutOrder(file, ordersIn(file)[0])).toBe("-\u00A0be\u00A0brief\n");
});
