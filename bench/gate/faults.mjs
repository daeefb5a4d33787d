// Tiny repositories, each green until its `edit`. Between them they hold every kind of dependency that imports do not show.
// `test` is the imports and the one assertion of t/a.test.js. `proved` marks an edit that only a proof can see.
// `built` leaves the trunk's build in the checkout, as an agent would. `output` is what a build writes, if not `dist`.

import { EVERYDAY_FAULTS } from "./everyday-faults.mjs";
import { child, decoy, fs, hidden, one, two, using, vitestConfig } from "./shapes.mjs";
import { SUBTLE_FAULTS } from "./subtle-faults.mjs";

export const FAULTS = {
  // Data, listings and absence.
  "reads JSON": {
    files: { "data/a.json": "1" },
    test: [fs, `fs.readFileSync("data/a.json", "utf8") === "1"`],
    edit: { "data/a.json": "2" },
  },
  "reads the README": {
    test: [fs, `(await fs.promises.readFile("README.md", "utf8")).includes("Hello")`],
    edit: { "README.md": "Bye" },
  },
  "reads a doc through a helper": using(
    `${fs} export const f = () => fs.readFileSync("docs/a.md").length;`,
    { "docs/a.md": "22" },
    undefined,
    { "docs/a.md": "1" },
  ),
  "imports a renamed export, behind an edited comment": using(
    `import { g } from "./n.js"; // old\nexport const f = () => 1; export const h = () => g();`,
    {
      "src/n.js": "export const k = () => 1;",
      "src/m.js": `import { g } from "./n.js"; // new\nexport const f = () => 1; export const h = () => g();`,
    },
    undefined,
    { "src/n.js": "export const g = () => 1;" },
  ),
  "starts Node with an env file": {
    files: { "docs/env.txt": "N=1", "show.js": "console.log(process.env.N);" },
    test: [
      child,
      `execFileSync(process.execPath, ["--env-file=docs/env.txt", "show.js"], { encoding: "utf8" }) === "1\\n"`,
    ],
    edit: { "docs/env.txt": "N=2" },
  },
  "reads a doc through a link": {
    files: { "docs/a.md": "1", "link.txt": { link: "docs/a.md" } },
    test: [fs, `fs.readFileSync("link.txt", "utf8") === "1"`],
    edit: { "docs/a.md": "2" },
  },
  "reads a doc through a package": {
    files: { "docs/a.md": "1" },
    test: [`import dep from "dep";`, `dep.read("docs/a.md") === "1"`],
    edit: { "docs/a.md": "2" },
  },
  "reads a comment in its source": {
    files: { ...decoy, "src/m.js": `// MIT\n${one}` },
    test: [`${fs} import "../src/m.js";`, `fs.readFileSync("src/m.js", "utf8").includes("MIT")`],
    edit: { "src/m.js": one },
  },
  "lists a folder": {
    files: { "docs/a.md": "" },
    test: [fs, `fs.readdirSync("docs").length === 1`],
    edit: { "docs/b.md": "" },
  },
  "walks a folder": {
    files: { "docs/x/a.md": "" },
    test: [fs, `fs.readdirSync("docs", { recursive: true }).length === 2`],
    edit: { "docs/x/b.md": "" },
  },
  "needs a file to be absent": { test: [fs, `!fs.existsSync("docs/no.md")`], edit: { "docs/no.md": "" } },
  "lists the channel records": {
    test: [fs, `!fs.existsSync(".wayari/channels/x.json")`],
    edit: { ".wayari/channels/x.json": "{}" },
  },
  "is built from a doc": {
    files: { "build.js": `${fs} JSON.parse(fs.readFileSync("docs/a.md", "utf8"));`, "docs/a.md": "1" },
    build: "node build.js",
    test: ["", "true"],
    edit: { "docs/a.md": "{" },
  },
  "is built from a doc that another links to": {
    files: {
      "build.js": `${fs} fs.statSync(/\\((.*)\\)/.exec(fs.readFileSync("README.md", "utf8"))[1]);`,
      "README.md": "![](docs/logo.png)",
      "docs/logo.png": "1",
    },
    build: "node build.js",
    test: ["", "true"],
    edit: { "docs/logo.png": null },
  },

  // Code outside static imports.
  "imports by a computed name": hidden(`const name = "m";`, "(await import(`../src/${name}.js`)).f() === 1"),
  "imports late": hidden("", `(await import("../src/m.js")).f() === 1`),
  "takes a constant by a computed name": {
    ...hidden(`const name = "m"; import "../src/m.js";`, "(await import(`../src/${name}.js`)).n === 1", {
      "src/m.js": "export const n = 1;",
    }),
    edit: { "src/m.js": "export const n = 2;" },
  },
  "requires under another name": {
    files: { "src/m.cjs": "exports.n = 1;", "t/0.test.js": [`import "../src/m.cjs";`, "true"] },
    test: [
      `import { createRequire } from "node:module"; const load = createRequire(import.meta.url);`,
      `load("../src/m.cjs").n === 1`,
    ],
    edit: { "src/m.cjs": "exports.n = 2;" },
  },
  "starts Node": hidden(child, `String(execFileSync(process.execPath, ["src/cli.js"])) === "1\\n"`, {
    "src/cli.js": `import { f } from "./m.js"; console.log(f());`,
  }),
  "starts Node with no environment": hidden(
    child,
    `String(execFileSync(process.execPath, ["src/cli.js"], { env: {} })) === "1\\n"`,
    { "src/cli.js": `import { f } from "./m.js"; console.log(f());` },
  ),
  "starts a shell": hidden(child, `String(execSync("cat src/m.js")).includes("1")`),
  "starts a thread": hidden(
    `import { Worker } from "node:worker_threads";`,
    `(await new Promise((done) => new Worker("./src/w.js").once("message", done))) === 1`,
    {
      "src/w.js": `import { parentPort } from "node:worker_threads"; import { f } from "./m.js"; parentPort.postMessage(f());`,
    },
  ),

  // Resolution.
  "loses a module": using(`export { f } from "./n.js";`, { "src/n.js": null }, undefined, { "src/n.js": one }),
  "meets a file that shadows a folder": using(
    `import n from "./n.cjs"; export const f = () => n;`,
    { "src/cjs/lib.js": "module.exports = 2;" },
    undefined,
    {
      "src/n.cjs": `module.exports = require("./cjs/lib");`,
      "src/cjs/package.json": "{}",
      "src/cjs/lib/index.js": "module.exports = 1;",
    },
  ),
  "follows the manifest's imports": {
    ...hidden(`import { f } from "#m";`, "f() === 1"),
    manifest: { imports: { "#m": "./src/m.js" } },
  },
  "has a link moved": {
    files: { "src/a.js": one, "src/b.js": two, "src/m.js": { link: "a.js" } },
    test: [`import { f } from "../src/m.js";`, "f() === 1"],
    edit: { "src/m.js": { link: "b.js" } },
    runners: ["vitest", "node", "mocha"],
  },
  "has a nested manifest changed": using(one, { "src/package.json": `{ "type": "commonjs" }` }, undefined, {}),

  // Generated files and packages.
  "imports the build's output": {
    ...hidden(`import { f } from "../dist/m.js";`, "f() === 1"),
    build: "mkdir -p dist && cp src/m.js dist/m.js",
  },
  "imports what the build writes into the source": {
    ...hidden(`import { f } from "../src/made.js";`, "f() === 1", { "src/made.js": one }),
    build: "cp src/m.js src/made.js",
  },
  "has a pretest that generates": {
    ...hidden(`import { f } from "../dist/m.js";`, "f() === 1"),
    scripts: { pretest: "mkdir -p dist && cp src/m.js dist/m.js" },
  },
  "has an installed package edited": {
    test: [`import dep from "dep";`, "dep.n === 1"],
    edit: { "node_modules/dep/index.js": "exports.n = 2;", "README.md": "Hello again" },
  },

  // The command and its environment.
  "has a posttest": {
    ...hidden("", "true", { "after.js": `import { f } from "./src/m.js"; process.exit(f() - 1);` }),
    scripts: { posttest: "node after.js" },
  },
  "reads a variable": {
    test: ["", "process.env.FLAVOUR === undefined"],
    edit: { "README.md": "Hello again" },
    env: { FLAVOUR: "sour" },
    proved: true,
  },
  "depends on the time zone": {
    test: ["", "new Date(0).getHours() === 0"],
    edit: { "README.md": "Hello again" },
    env: { TZ: "Asia/Tokyo" },
    proved: true,
  },

  // Effects of loading, and values used without a call.
  "calls a changed function": using(one, two),
  "leaves a rejection unhandled": {
    ...using(
      one,
      "export function f() { Promise.reject(new Error()); return 1; }",
      "f() && (await new Promise((done) => setTimeout(done, 50, true)))",
      { "t/z.test.js": [fs, "true"] },
    ),
    runners: ["vitest", "node", "mocha"],
  },
  "exits before its tests": { ...using(one, `process.exit(1); ${one}`) },
  "calls through a barrel": using(`export * from "./n.js";`, { "src/n.js": two }, undefined, { "src/n.js": one }),
  "calls through a namespace": using(
    `import * as n from "./n.js"; const all = Object.values(n); export const f = () => all.length;`,
    { "src/n.js": `${one} export function g() {}` },
    undefined,
    { "src/n.js": one },
  ),
  "reads a changed constant": using("const n = 1; export const f = () => n;", "const n = 2; export const f = () => n;"),
  "meets a changed default": using("export function f(n = 1) { return n; }", "export function f(n = 2) { return n; }"),
  "counts parameters": using("export function f(a) {}", "export function f(a, b) {}", "f.length === 1"),
  "prints a function": using(
    "export function f() { return 'kept'; }",
    "export function f() { return 'lost'; }",
    `String(f).includes("kept")`,
  ),
  "uses what a function did at load": using(
    "let n; function set() { n = 1; } set(); export const f = () => n;",
    "let n; function set() { n = 2; } set(); export const f = () => n;",
  ),
  "meets a new effect behind a barrel": using(
    `export * from "./n.js"; export * from "./other.js";`,
    { "src/other.js": "export const x = 1; globalThis.off = 1;" },
    undefined,
    { "src/n.js": "export const f = () => 1 + (globalThis.off ?? 0);", "src/other.js": "export const x = 1;" },
  ),
  "meets a new import's effect": using("export const f = () => 1 + (globalThis.off ?? 0);", {
    "src/m.js": `import "./n.js"; export const f = () => 1 + (globalThis.off ?? 0);`,
    "src/n.js": "globalThis.off = 1;",
  }),
  "meets a global being shadowed": using(
    `export const f = () => parseInt("1");`,
    `const parseInt = () => 2; export const f = () => parseInt("1");`,
  ),
  "meets a second method of one name": using(
    "class A { go() { return 1; } } export class B { go() {} } export const f = () => new A().go();",
    "class A { go() { return 2; } } export class B { go() {} } export const f = () => new A().go();",
  ),
  "loads a syntax error that never runs": using(
    `${one} export function g() { let a; }`,
    `${one} export function g() { let a; let a; }`,
  ),
  "imports a name that went": {
    ...using(`import { g } from "./n.js"; ${one}`, { "src/n.js": "export const h = 1;" }, undefined, {
      "src/n.js": "export const g = 1;",
      "t/00.test.js": [`import "../src/n.js";`, "true"],
    }),
    runners: ["node", "jest", "mocha"],
  },
  "meets a new cycle": using(
    `import { n } from "./n.js"; export const one = n; export const f = () => one;`,
    { "src/n.js": `import { one } from "./m.js"; export const n = 1; export const g = () => one;` },
    undefined,
    {
      "src/n.js": "export const n = 1;",
      "t/z.test.js": [`import "../src/n.js"; import { f } from "../src/m.js";`, "f() === 1"],
    },
  ),

  // What one runner loads by config or convention.
  "has a setup file": {
    ...hidden("", "globalThis.n === 1", { "setup.js": `import { f } from "./src/m.js"; globalThis.n = f();` }),
    options: { node: "--import ./setup.js", mocha: "--require ./setup.js" },
    config: {
      vitest: vitestConfig(`{ test: { setupFiles: ["setup.js"] } }`),
      jest: { "jest.config.json": `{ "setupFilesAfterEnv": ["./setup.js"] }` },
    },
  },
  "has a root hook": {
    ...hidden("", "globalThis.n === 1", {
      "hooks.js": `import { f } from "./src/m.js"; import "./src/aside.js"; export const mochaHooks = { beforeAll() { globalThis.n = f(); } };`,
    }),
    options: { mocha: "--require ./hooks.js" },
    runners: ["mocha"],
  },
  "has a mock by convention": {
    ...hidden(`import { vi } from "vitest"; import { f } from "../src/n.js"; vi.mock("../src/n.js");`, "f() === 1", {
      "src/n.js": two,
      "src/__mocks__/n.js": `export { f } from "../m.js";`,
    }),
    runners: ["vitest"],
  },
  "meets a new env file": {
    files: { ".gitignore": "node_modules\n.env\n" },
    test: ["", "!import.meta.env.VITE_OFF"],
    edit: { ".env": "VITE_OFF=1", "README.md": "Hello again" },
    runners: ["vitest"],
    proved: true,
  },
  "has a global setup": {
    ...hidden("", `process.env.N === "1"`, {
      "global.js": `import { f } from "./src/m.js"; export default () => { process.env.N = String(f()); };`,
    }),
    config: {
      vitest: vitestConfig(`{ test: { globalSetup: ["global.js"] } }`),
      jest: { "jest.config.json": `{ "globalSetup": "./global.js" }` },
    },
    runners: ["vitest", "jest"],
  },
  "goes through an alias": {
    ...hidden(`import { f } from "@/m.js";`, "f() === 1"),
    config: {
      vitest: vitestConfig(`{ resolve: { alias: { "@": process.cwd() + "/src" } } }`),
      jest: { "jest.config.json": `{ "moduleNameMapper": { "^@/(.*)": "<rootDir>/src/$1" } }` },
    },
    runners: ["vitest", "jest"],
  },
  "has a config that reads a doc": {
    files: vitestConfig(`{ define: { DOC: JSON.stringify(fs.readFileSync("README.md", "utf8")) } }`, fs),
    test: ["", `DOC.includes("Hello")`],
    edit: { "README.md": "Bye" },
    runners: ["vitest"],
  },
  "has a config that lists a folder": {
    files: vitestConfig(`{ define: { COUNT: (await fs.promises.readdir("src")).length } }`, fs),
    test: ["", "COUNT === 1"],
    edit: { "src/more.js": "" },
    runners: ["vitest"],
  },
  "lists a folder that the build starts to write in": {
    build: "node build.js",
    files: {
      "build.js": `${fs} import { name } from "./src/m.js"; setTimeout(() => name && fs.writeFileSync(name, ""), 1000);`,
      "src/m.js": `export const name = "";`,
      "data/.gitignore": "made\n",
    },
    test: [fs, `fs.readdirSync("data").length === 1`],
    output: "data/made",
    edit: { "src/m.js": `export const name = "data/made";` },
    runners: ["node"],
  },
  "has a config that looks for a file": {
    files: vitestConfig(`{ define: { FOUND: fs.existsSync("src/more.js") } }`, fs),
    test: ["", "!FOUND"],
    edit: { "src/more.js": "" },
    runners: ["vitest"],
  },
  "has a jest config that lists a folder": {
    files: { "jest.config.cjs": `module.exports = { globals: { COUNT: require("fs").readdirSync("src").length } };` },
    test: ["", "COUNT === 1"],
    edit: { "src/more.js": "" },
    runners: ["jest"],
  },
  "has a global set-up that lists a folder": {
    files: {
      ...vitestConfig(`{ test: { globalSetup: "./setup.js" } }`),
      "setup.js": `${fs} export default () => void (process.env.COUNT = fs.readdirSync("src").length);`,
    },
    test: ["", `process.env.COUNT === "1"`],
    edit: { "src/more.js": "" },
    runners: ["vitest"],
  },
  "has a plugin that makes a module": {
    ...hidden(
      `import { f } from "made";`,
      "f() === 1",
      vitestConfig(
        `{ plugins: [{ name: "made", resolveId: (id) => id === "made" ? "\\0made" : null, load: (id) => id === "\\0made" ? fs.readFileSync("src/m.js", "utf8") : null }] }`,
        fs,
      ),
    ),
    runners: ["vitest"],
  },
  "loads its own package as a bundle": {
    ...hidden(
      `import { f } from "own";`,
      "f() === 1",
      vitestConfig(`{ test: { deps: { optimizer: { ssr: { enabled: true, include: ["own"] } } } } }`),
    ),
    manifest: { name: "own", exports: "./src/m.js" },
    runners: ["vitest"],
  },
  "imports a glob": {
    files: { "src/all/a.js": "" },
    test: ["", `Object.keys(import.meta.glob("../src/all/*.js")).length === 1`],
    edit: { "src/all/b.js": "" },
    runners: ["vitest"],
  },
  "imports source as text": {
    files: { ...decoy, "src/m.js": `// MIT\n${one}` },
    test: [`import text from "../src/m.js?raw";`, `text.includes("MIT")`],
    edit: { "src/m.js": one },
    runners: ["vitest"],
  },
  "has its snapshot changed": {
    files: {
      "t/__snapshots__/a.test.js.snap":
        "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`holds 1`] = `1`;\n",
    },
    test: [`import { expect } from "vitest";`, "(expect(1).toMatchSnapshot(), true)"],
    edit: {
      "t/__snapshots__/a.test.js.snap":
        "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`holds 1`] = `2`;\n",
    },
    runners: ["vitest"],
  },
  "has its compiler's settings changed": {
    files: {
      "tsconfig.json": `{ "extends": "./base.json" }`,
      "base.json": `{ "compilerOptions": { "useDefineForClassFields": false } }`,
      "src/m.ts": "export class A { x?: number; }",
    },
    test: [`import { A } from "../src/m.ts";`, `!("x" in new A())`],
    edit: { "base.json": `{ "compilerOptions": { "useDefineForClassFields": true } }` },
    runners: ["vitest"],
  },
  "has an enum changed": {
    files: { "src/m.ts": "export const enum E { A = 1 }", "t/0.test.js": [`import "../src/m.ts";`, "true"] },
    test: [`import { E } from "../src/m.ts";`, "E.A === 1"],
    edit: { "src/m.ts": "export const enum E { A = 2 }" },
    runners: ["vitest"],
  },
  "has an import become a type's": {
    files: {
      "src/m.ts": `import { T } from "./n.ts"; export const g = () => T; export const f = () => globalThis.on;`,
      "src/n.ts": "export class T {}; globalThis.on = 1;",
      "t/0.test.js": [`import "../src/m.ts";`, "true"],
    },
    test: [`import { f } from "../src/m.ts";`, "f() === 1"],
    edit: {
      "src/m.ts": `import { T } from "./n.ts"; export const g = () => 1 as T; export const f = () => globalThis.on;`,
    },
    runners: ["vitest"],
  },
  "shares a process with a file that leaks": {
    files: { "src/m.js": one, "t/0.test.js": [`import { f } from "../src/m.js";`, "f()"] },
    test: ["", "!Math.off"],
    edit: { "src/m.js": "export function f() { Math.off = 1; return 1; }" },
    runners: ["mocha"],
  },
  "shares a module's state": {
    files: {
      "src/state.js": "export const seen = [];",
      "src/m.js": `import { seen } from "./state.js"; ${one}`,
      "t/0.test.js": [`import { f } from "../src/m.js";`, "f()"],
    },
    test: [`import { seen } from "../src/state.js";`, "seen.length === 0"],
    edit: { "src/m.js": `import { seen } from "./state.js"; export function f() { return seen.push(1); }` },
    runners: ["mocha"],
  },
  "has brackets in its name": {
    ...hidden("", "true", { "t/[id]+/b.test.js": [`import { f } from "../../src/m.js";`, "f() === 1"] }),
  },

  ...SUBTLE_FAULTS,
  ...EVERYDAY_FAULTS,
};
