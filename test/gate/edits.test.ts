import { expect, test } from "vitest";
import { compareOutlines } from "../../src/core/checks/reach/edit.ts";
import { outlineOf } from "../../src/gate/graph/graph.ts";
import { javascriptFacts } from "../../src/gate/graph/javascript.ts";

function weighed(before, after) {
  const edit = compareOutlines(outlineOf("a.ts", before), outlineOf("a.ts", after));
  if (edit.kind !== "parts") return edit.kind;
  const { names, bodies, exports, loads } = edit;
  const parts = [
    names.map((name) => `name ${name}`),
    bodies.map((path) => `body ${path.join(" in ")}`),
    exports.map((name) => `export ${name}`),
    loads.map((name) => `load ${name}`),
  ];
  return [...new Set(parts.flat())].join(", ") || "types";
}

test.each([
  ["function f() {}", "/** Docs. */\nfunction f() {\n}", "comments"],
  ["function f(a) { return a; }", "type T = 1; function f<U>(a?: T): U { return a! as U; }", "types"],
  [
    "export function f(a) {}",
    "import type { T } from './t'; export function f(a: 1): void; export function f(a) {}",
    "types",
  ],
  ["function f() { return 1; }", "function f() { return 2; }", "body f"],
  [
    "class A { get x() { return 1; } #y() {} }",
    "class A { get x() { return 2; } #y() { 1; } }",
    "body get x, body field y",
  ],
  [
    "function f() { function g() { 1; } function h() {} }",
    "function f() { function g() { 2; } function h() {} }",
    "body g in f",
  ],
  ["function f() { const g = (a) => 1; }", "function f() { const g = (a, b) => 1; }", "body f, body g in f"],
  ["const o = { [k]: 1, go: () => 1 };", "const o = { [k]: 1, go: () => 2 };", "whole"],
  ["function f() { vi.mock('./a', () => 1); }", "function f() { vi.mock('./a', () => 2); }", "whole"],
  ["const f = (a) => a.b;", "const f = (a) => a?.b;", "body f"],
  ["const f = () => /a/;", "const f = () => /b/;", "body f"],
  ["function f() {}", "async function f() {}", "name f"],
  ["function f(a) {}", "function f(b, c = 1) {}", "body f"],
  ["function f(a) {}", "function f(a = 1) {}", "name f"],
  ["function f(this: T) {}", "function f(a) {}", "name f"],
  ["const n = 1;", "const n = 2;", "name n"],
  ["const a = 'x';", "const a = 'x'; const r = RegExp([`${a}+`, a].join('|'));", "name r"],
  ["const a = {};", "const a = {}; const r = `${a}`;", "whole"],
  ["let a = 'x';", "let a = 'x'; const r = RegExp(a);", "whole"],
  ["const a = {};", "const a = {}; const r = Object.freeze(a);", "whole"],
  ["const a = [];", "const a = []; const r = new Map([a]);", "whole"],
  ["let a;", "let a; const r = new Map([[1, a]]), s = Object.freeze({ a });", "name r, name s"],
  ["class A { declare x: 1; }", "class A { x: 1; }", "name A"],
  ["class A { constructor(x) {} }", "class A { constructor(private x) {} }", "body A"],
  ["export { a } from './a';", "export { a } from './a'; export { b } from './b';", "export b, load ./b"],
  [
    "import { T } from './t'; const f = () => T;",
    "import { T } from './t'; const f = () => 1 as T;",
    "body f, load ./t",
  ],
  ["const n = f(1);", "const n = f(2);", "whole"],
  ["const n = 1;", "const n = window;", "whole"],
  ["import './a'; import './b';", "import './b'; import './a';", "whole"],
  ["const a = 1; const b = a;", "const b = a; const a = 1;", "whole"],
  ["enum E { A }", "enum E { B, A }", "whole"],
  ["let a;", "// @jsx h\nlet a;", "whole"],
  ["class A { @d m(a: string) {} }", "class A { @d m(a: number) {} }", "whole"],
  ["function f() {}", "function f() { import('./gone'); }", "whole"],
  ["function f() {}", "function f() { let a; let a; }", "whole"],
])("%s to %s is an edit to: %s", (before, after, kind) => expect(weighed(before, after)).toBe(kind));

test.each([
  "import(name)",
  "require(a + b)",
  "const load = require",
  "import.meta.glob('./*')",
  "eval(code)",
  `new Function("a", "return import(a)")`,
  "not code (",
])("`%s` may load anything", (text) => expect(javascriptFacts("a.js", text).blind).toBe(true));

test.each([
  ["export const n = 1; export function f(a) { return a + n; }", true],
  ["'use strict'; const a = require('a'); function f() {} module.exports = { f, a };", true],
  ["export const seen = [];", undefined],
  ["let n = 0; export const next = () => ++n;", undefined],
  ["export function f() { f.calls += 1; }", undefined],
  ["exports.cache = {};", undefined],
  ["start();", undefined],
])("`%s` is stateless: %s", (text, stateless) => expect(javascriptFacts("a.js", text).stateless).toBe(stateless));

test("plain requests are all found", () => {
  const facts = javascriptFacts(
    "a.ts",
    "import type { T } from 't'; export * from 's'; require('r').go(); vi.mock('m'); import(`d`);",
  );
  expect(facts.blind).toBeUndefined();
  expect(facts.requests.map(({ specifier, kind }) => `${specifier} ${kind}`)).toEqual([
    "t types",
    "s static",
    "r dynamic",
    "m dynamic",
    "d dynamic",
  ]);
});
