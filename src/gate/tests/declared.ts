/** Reads the tests that a change's test files declare, before and after it. */

import { join } from "node:path";
import type { DeclaredTest, TestFileChange } from "../../core/checks/cautions.ts";
import { isSource, looksLikeTest, mayHoldTests } from "../../core/checks/reach/paths.ts";
import { readText } from "../../system/files.ts";
import { child, dotted, isFunction, list, nameOf, parse, stringOf, uncast, walk, type Node } from "../graph/syntax.ts";
import type { Ground } from "../ground.ts";

const DECLARES = /^(?:t\.)?([xf]?)(?:it|test|describe|suite|context|specify)((?:\.\w+)*)$/;
/** `t.skip()`, `this.skip()` or vitest's bare `skip()` in a body, as opposed to a test declared with `it.skip`. */
const SKIPS_ITSELF = /(?<!\b(?:it|test|describe|suite|context|specify)\.)\b(?:skip|todo)\(/;
/** The call that starts an assertion, and not `.toBe()` after it or `expect.any()` inside it. */
const ASSERTS = /^(?:t\.)?(?:expect\w*(?:\.(?:soft|poll|element))?|assert\w*(?:\.\w+)*)$/;
const OTHER_ASSERTS = /^[ \t]*(?:(?:self\.)?assert|require\.|with pytest\.raises|t\.(?:Error|Fatal|Fail))/gm;
const MOST_FILES = 500;

/** How many rows `it.each` or `it.for` is given, where the file spells them out. */
function rowsOf(each: Node | undefined, tables: ReadonlyMap<string, Node>): number | undefined {
  if (!/\.(?:each|for)$/.test(dotted(each))) return undefined;
  const lines = list(child(each, "quasi"), "quasis").slice(0, -1);
  if (lines.length > 0) return lines.filter(({ value }) => (value as { raw: string }).raw.includes("\n")).length;
  const [given] = list(each, "arguments").map(uncast);
  const table = given?.type === "Identifier" ? tables.get(String(given.name)) : given;
  const rows = list(table, "elements");
  return table?.type === "ArrayExpression" && rows.every(({ type }) => type !== "SpreadElement")
    ? rows.length
    : undefined;
}

/** Whether it gives the function that declares tests another name, as `const dbTest = test.extend({})` does. */
function isAlias(node: Node, parent?: Node): boolean {
  if (node.type === "ImportDefaultSpecifier") return stringOf(child(parent, "source")) === "node:test";
  if (node.type === "ImportSpecifier") return /^(?:it|test)$/.test(nameOf(child(node, "imported")) ?? "");
  return node.type === "VariableDeclarator" && /^(?:it|test|base)\.extend$/.test(dotted(child(node, "init")));
}

function javascriptTests(path: string, text: string): DeclaredTest[] {
  const tests: DeclaredTest[] = [];
  const program = parse(path, text)?.program;
  if (!program) return tests;
  const tables = new Map<string, Node>();
  const ends: number[] = [];
  const aliases = new Set<string>();
  walk(program, (node, parent) => {
    const asserts =
      node.type === "CallExpression" ? ASSERTS.test(dotted(node)) : nameOf(child(node, "property")) === "should";
    const around = asserts && tests[ends.findLastIndex((end) => end > Number(node.start))];
    if (around) around.assertions = (around.assertions ?? 0) + 1;
    const value = node.type === "VariableDeclarator" && child(node, "init");
    if (value) tables.set(nameOf(child(node, "id")) ?? "", uncast(value));
    if (isAlias(node, parent)) aliases.add(nameOf(child(node, "local") ?? child(node, "id")) ?? "");
    const called = node.type === "CallExpression" ? dotted(node) : "";
    // `t` may be both the runner and a test's context, whose `t.skip("why")` declares nothing.
    const isAliased = aliases.has(called.split(".")[0] ?? "") && list(node, "arguments").some(isFunction);
    const [whole, prefix, members = ""] = DECLARES.exec(isAliased ? called.replace(/^[^.]+/, "test") : called) ?? [];
    const [title, options] = list(node, "arguments");
    // A title need not be a string, as in `describe(Parser.name, ...)`. With one argument, this is `it.each(rows)` or a hook.
    const isTitle = title && (title.type.endsWith("Literal") || (options && !isFunction(title)));
    if (!whole || !isTitle || typeof title.value === "boolean") return;
    const name = stringOf(title) ?? text.slice(Number(title.start), Number(title.end)).replace(/^`|`$/g, "");
    const set = list(options, "properties")
      .filter((one) => child(one, "value")?.value !== false)
      .map((one) => nameOf(child(one, "key")));
    const skipsItself = SKIPS_ITSELF.test(text.slice(Number(title?.end), Number(node.end)));
    const marks = [...members.split("."), ...set, prefix, skipsItself ? "skip" : ""].join(" ");
    ends.push(Number(node.end));
    tests.push({
      name,
      assertions: 0,
      rows: rowsOf(child(node, "callee"), tables),
      mode: /\b(?:skip|skipIf|runIf|todo|fails|failing|x)\b/.test(marks)
        ? "skipped"
        : /\b(?:only|f)\b/.test(marks)
          ? "only"
          : "runs",
    });
  });
  return tests;
}

/** Python's and Go's, by their conventions. */
function otherTests(text: string): DeclaredTest[] {
  const found = text.matchAll(
    /^((?:[ \t]*@.*\n)*)[ \t]*(?:(?:async )?def (test\w*)|func (Test\w*)).*\n((?:(?![ \t]*(?:@|(?:async )?def |func |class )).*\n?)*)/gm,
  );
  return [...found].map(([, marks, python, go, body]) => ({
    name: python ?? go ?? "",
    assertions: body?.match(OTHER_ASSERTS)?.length ?? 0,
    mode: /skip|xfail/.test(marks ?? "") || /\.skip\w*\(/i.test(body ?? "") ? "skipped" : "runs",
  }));
}

export async function changedTestFiles({ gate, changed, base }: Ground): Promise<TestFileChange[]> {
  const files: TestFileChange[] = [];
  for (const [path, { status }] of [...changed]
    .filter(([one]) => looksLikeTest(one) || mayHoldTests(one))
    .slice(0, MOST_FILES)) {
    const testsIn = (text: string | null): DeclaredTest[] | null =>
      text === null ? null : isSource(path) ? javascriptTests(path, text) : otherTests(text);
    const before = status === "added" ? null : await gate.git.fileAt(base, path);
    files.push({
      path,
      before: testsIn(before),
      after: testsIn(status === "deleted" ? null : readText(join(gate.dir, path))),
    });
  }
  return files.filter(({ path, before, after }) => looksLikeTest(path) || before?.length || after?.length);
}
