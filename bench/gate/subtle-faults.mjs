// Faults that aim at the gate's own reasoning: each makes one of its shortcuts look safe.

import { decoy, fs, hidden, one, two, using, vitestConfig } from "./shapes.mjs";

const loadsOnly = (path) => [`import "../${path}";`, "true"];
/** It stands for a compiler that turns class fields into assignments, as Babel and swc do for older targets. */
const lowering = {
  "lower.cjs": `exports.process = (code) => ({ code: code.replace(/go = (.*?);/, 'constructor() { Reflect.set(this, "go", $1); }') });`,
  "jest.config.json": { transform: { "src/m.js": "./lower.cjs" } },
};
const fields = (n) =>
  `export class A { go = () => ${n}; } export class B { go() {} } export const f = () => new A().go();`;
const generates = (from, to) =>
  `${fs} fs.mkdirSync("${to.replace(/\/[^/]*$/, "")}", { recursive: true }); fs.copyFileSync("${from}", "${to}");`;
/** So that the build is still at work when tests that do not wait for it are chosen. */
const slowly = "await new Promise((done) => setTimeout(done, 1000));";
/** A changed test that loads src/m.js, so that the gate needs no other to show that it loads. */
const witness = { "t/0.test.js": [`import "../src/m.js";`, "!false"] };
const nested = (a, b) =>
  `function make() { function a() { return ${a}; } const b = () => ${b}; return { a, b }; } export const f = () => make().a();`;

export const SUBTLE_FAULTS = {
  "uses a name that left a barrel as it left its file": using(
    `export * from "./n.js"; export const m = 1;`,
    { "src/m.js": "export const m = 1;", "src/n.js": "export const k = 1;" },
    undefined,
    { "src/n.js": `${one} export const k = 1;`, "t/00.test.js": loadsOnly("src/n.js"), "t/z.test.js": ["", "true"] },
  ),
  "uses a builtin that left a barrel": {
    files: { "src/m.js": `export * from "node:path"; export const m = 1;`, "t/0.test.js": loadsOnly("src/m.js") },
    test: [`import { sep } from "../src/m.js";`, `sep === "/"`],
    edit: { "src/m.js": "export const m = 1;", ...witness },
  },
  "needs an effect that went with its import": using(
    `import "./n.js"; export const f = () => globalThis.on;`,
    { "src/m.js": "export const f = () => globalThis.on;", "src/n.js": "export const k = 1;" },
    undefined,
    { "src/n.js": "globalThis.on = 1; export const k = 1;", "t/00.test.js": loadsOnly("src/n.js") },
  ),
  "loads a broken file that the changed test no longer loads": {
    files: { "src/m.js": one, "t/0.test.js": loadsOnly("src/m.js") },
    test: [`import { f } from "../src/m.js";`, "f() === 1"],
    edit: { "src/m.js": `${one} const a = b; const b = 1;`, "t/0.test.js": ["", "true"] },
  },
  "loads a broken file that the changed test loads only lazily": {
    files: { "src/m.js": one, "src/lazy.js": `export const g = () => import("./m.js");` },
    test: [`import { f } from "../src/m.js";`, "f() === 1"],
    edit: { "src/m.js": `${one} const a = b; const b = 1;`, "t/0.test.js": loadsOnly("src/lazy.js") },
  },
  "reads a comment inside a function": using(
    "const text = (g) => g.toString().includes('kept'); export const f = () => +text(function () { /* kept */ });",
    "const text = (g) => g.toString().includes('kept'); export const f = () => +text(function () { /* lost */ });",
  ),
  "expects a line number": {
    ...using(
      "export const f = () => new Error().stack;",
      "// More.\nexport const f = () => new Error().stack;",
      `f().includes("m.js:1:")`,
    ),
    runners: ["node", "mocha", "vitest"],
  },
  "takes a constant through a package that loads by name": {
    files: { "src/m.js": "export const n = 1;", "t/0.test.js": loadsOnly("src/m.js") },
    test: [
      `import loader from "loader"; import "../src/m.js";`,
      `(await loader.load(process.cwd() + "/src/m.js")).n === 1`,
    ],
    edit: { "src/m.js": "export const n = 2;", ...witness },
  },
  "meets a new file that a package looks for": {
    test: [`import loader from "loader";`, `!loader.has(process.cwd() + "/src/plugin.cjs")`],
    edit: { "src/plugin.cjs": "" },
  },
  "imports what an earlier build made from a doc": {
    files: { "build.js": generates("docs/a.md", "dist/m.js"), "docs/a.md": one },
    build: "node build.js",
    test: [`import { f } from "../dist/m.js";`, "f() === 1"],
    edit: { "docs/a.md": two },
    built: true,
  },
  "imports a package that the build writes": {
    ...hidden(`import made from "made/index.cjs";`, "made.n === 1", {
      "build.js": `${slowly} ${generates("src/made.cjs", "node_modules/made/index.cjs")}`,
      "src/made.cjs": "exports.n = 1;",
    }),
    build: "node build.js",
    edit: { "src/made.cjs": "exports.n = 2;" },
    built: true,
  },
  "needs the build to leave a file out": {
    files: { "build.js": "" },
    build: "node build.js",
    test: [fs, `!fs.existsSync("dist/secret.txt")`],
    edit: { "build.js": slowly + generates("README.md", "dist/secret.txt") },
  },
  "calls an inner function": using(nested(1, 2), { "src/m.js": nested(2, 2), ...witness }),
  "calls a function that an outer one now replaces": using(nested(1, 2), {
    "src/m.js": nested(1, 2).replace("{ a, b }", "{ a: b }"),
    ...witness,
  }),
  "calls a field that its compiler renames": {
    ...using(fields(1), { "src/m.js": fields(2), ...witness }, undefined, lowering),
    runners: ["jest"],
  },
  "has a transform that its own test imports": {
    files: {
      "plugin.cjs": `exports.process = (code, path) => ({ code: code.replace("N", require("./src/" + "value.cjs").n) });`,
      "jest.config.json": { transform: { "src/m.js": "./plugin.cjs" } },
      "src/value.cjs": "exports.n = 1;",
      "src/m.js": "export const f = () => N;",
      "t/0.test.js": loadsOnly("src/value.cjs"),
    },
    test: [`import { f } from "../src/m.js";`, "f() === 1"],
    edit: { "src/value.cjs": "exports.n = 2;" },
    runners: ["jest"],
  },
  "has a style plugin that shares a file with a test": {
    files: {
      ...vitestConfig("{ test: { css: true } }"),
      "postcss.config.cjs": `module.exports = { plugins: [(root) => root.walkDecls((one) => { one.value = require("./src/theme.cjs").colour; })] }; require("./src/theme.cjs");`,
      "src/theme.cjs": `exports.colour = "red";`,
      "src/a.css": "a { color: none }",
      "t/0.test.js": loadsOnly("src/theme.cjs"),
    },
    test: [`import css from "../src/a.css?inline";`, `css.includes("red")`],
    edit: { "src/theme.cjs": `exports.colour = "blue";` },
    runners: ["vitest"],
  },
  "has a mock hoisted out of a function that never runs": {
    files: {
      ...decoy,
      "src/mocks.js": `import { vi } from "vitest"; export function never() { vi.mock("./m.js", () => ({ n: 1 })); }`,
      "t/0.test.js": loadsOnly("src/mocks.js"),
    },
    test: [`import "../src/mocks.js"; import { n } from "../src/m.js";`, "n === 1"],
    edit: {
      "src/mocks.js": `import { vi } from "vitest"; export function never() { vi.mock("./m.js", () => ({ n: 2 })); }`,
      "t/0.test.js": [`import "../src/mocks.js";`, "!false"],
    },
    runners: ["vitest"],
  },
  "imports through vi under another name": {
    ...hidden(`import { vi as v } from "vitest";`, `(await v.importActual("../src/m.js")).f() === 1`),
    runners: ["vitest"],
  },
  "resolves by a condition of its own": {
    ...hidden(`import { f } from "#m";`, "f() === 1", {
      ...vitestConfig(`{ ssr: { resolve: { conditions: ["own"] } } }`),
      "src/other.js": two,
    }),
    manifest: { imports: { "#m": { own: "./src/m.js", default: "./src/other.js" } } },
    runners: ["vitest"],
  },
  "resolves by an extension of its own": {
    files: {
      ...vitestConfig(`{ resolve: { extensions: [".web.js", ".js"] } }`),
      "src/m.js": two,
      "src/m.web.js": one,
      "t/0.test.js": loadsOnly("src/m.web.js"),
    },
    test: [`import { f } from "../src/m";`, "f() === 1"],
    edit: { "src/m.web.js": two },
    runners: ["vitest"],
  },
  "has a JSX runtime of its own": {
    ...hidden(`import { f } from "../src/view.jsx";`, "f() === 1", {
      "src/view.jsx": "/** @jsxImportSource ./own */\nexport const f = () => <a />;",
      "src/own/jsx-dev-runtime.js": `export { f as jsxDEV } from "../m.js";`,
    }),
    runners: ["vitest"],
  },
  "imports the channel records by a glob": {
    test: ["", `Object.keys(import.meta.glob("../.wayari/channels/*.json")).length === 0`],
    edit: { ".wayari/channels/x.json": "{}" },
    runners: ["vitest"],
  },
  "has coverage turned on with no provider": {
    test: ["", "true"],
    edit: vitestConfig(`{ test: { coverage: { enabled: true, provider: "istanbul" } } }`),
    runners: ["vitest"],
  },
  "needs a global that another file no longer sets": {
    files: { "t/0.test.js": ["globalThis.on = 1;", "true"] },
    test: ["", "on === 1"],
    edit: { "t/0.test.js": ["", "true"] },
    runners: ["mocha"],
  },
  "needs state that another file no longer fills": {
    files: {
      "src/state.js": "export const seen = [];",
      "t/0.test.js": [`import { seen } from "../src/state.js"; seen.push(1);`, "true"],
    },
    test: [`import { seen } from "../src/state.js";`, "seen.length === 1"],
    edit: { "t/0.test.js": ["", "true"] },
    runners: ["mocha"],
  },
};
