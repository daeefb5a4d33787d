// Faults that come of how projects are put together: mocks, projects, loaders, linked packages and shared fixtures.

import { fs, one, vitestConfig } from "./shapes.mjs";

const db = "export const get = () => 1; export const put = () => 2;";
const service = `import { get } from "./db.js"; export const f = () => get();`;
const calling = (name, file) => [`import { ${name} } from "../src/${file}";`, name];
const inProjects = `import { put } from "@/db.js"; ${one} export const g = () => put();`;
const aliasing = (prefix) =>
  `export const resolve = (name, context, next) => next(name.replace("${prefix}", process.cwd() + "/src/"), context);`;
const speaking = (line) => [`import dayjs from "dayjs"; ${line}`, `dayjs.locale() === "en" || ${line !== ""}`];
const serving = [
  `import net from "node:net";`,
  `await new Promise((done) => { const server = net.createServer().listen("app.sock", () => setTimeout(() => server.close(() => done(true)), 2000)); })`,
];
const cached = (n) => `const get = () => ${n}; export class Cache { get() {} } export const f = () => get();`;
/** It stands for esbuild's `keepNames`, which tsx turns on. */
const keepingNames = vitestConfig(`{ plugins: [{ name: "names", transform: (code, id) => id.endsWith("src/m.js")
  ? "var __name = (target, value) => target;" + code.replace(/get = (.*?);/, 'get = __name($1, "get");') : null }] }`);

export const EVERYDAY_FAULTS = {
  "mocks a module that a new file behind a barrel needs more of": {
    files: {
      "src/db.js": db,
      "src/m.js": service,
      "src/index.js": `export * from "./m.js";`,
      "t/0.test.js": calling("f", "index.js"),
    },
    test: [
      `import { vi } from "vitest"; import { f } from "../src/index.js"; vi.mock("../src/db.js", () => ({ get: () => 1 }));`,
      "f() === 1",
    ],
    edit: {
      "src/n.js": `import { put } from "./db.js"; export const routes = { put };`,
      "src/index.js": `export * from "./m.js"; export * from "./n.js";`,
      "t/0.test.js": calling("routes", "index.js"),
    },
    runners: ["vitest"],
  },
  "mocks a module without the name that is now imported": {
    files: {
      "src/db.js": db,
      "src/m.js": service,
      "src/app.js": `import { f } from "./m.js"; export const run = () => f();`,
      "t/0.test.js": calling("f", "m.js"),
    },
    test: [
      `import.meta.jest.unstable_mockModule("../src/db.js", () => ({ get: () => 1 })); const { run } = await import("../src/app.js");`,
      "run() === 1",
    ],
    edit: {
      "src/m.js": `${service.replace("get }", "get, put }")} export const g = () => put();`,
      "t/0.test.js": calling("g", "m.js"),
    },
    runners: ["jest"],
  },
  "lacks an alias that another project has": {
    files: { "src/db.js": db, "src/m.js": one, "t/0.test.js": calling("f", "m.js") },
    config: {
      vitest: vitestConfig(`{ test: { projects: [
        { resolve: { alias: { "@": process.cwd() + "/src" } }, test: { name: "web", include: ["t/0*"] } },
        { test: { name: "api", include: ["t/a*"] } },
      ] } }`),
      jest: {
        "jest.config.json": {
          projects: [
            { testMatch: ["**/t/0*"], moduleNameMapper: { "^@/(.*)": "<rootDir>/src/$1" } },
            { testMatch: ["**/t/a*"] },
          ],
        },
      },
    },
    test: calling("f", "m.js"),
    edit: { "src/m.js": inProjects, "t/0.test.js": calling("g", "m.js") },
    runners: ["vitest", "jest"],
  },
  "has a loader of the project's own": {
    files: {
      "register.js": `import { register } from "node:module"; register("./hooks.js", import.meta.url);`,
      "hooks.js": aliasing("@/"),
      "src/m.js": one,
    },
    options: { node: "--import ./register.js" },
    test: [`import { f } from "@/m.js";`, "f() === 1"],
    edit: { "hooks.js": aliasing("~/") },
    runners: ["node"],
  },
  "shares a package's settings": {
    install: `mkdir node_modules/dayjs && echo 'let now = "en"; exports.locale = (to = now) => (now = to);' > node_modules/dayjs/index.js`,
    files: { "t/0.test.js": speaking("") },
    test: speaking(""),
    edit: { "t/0.test.js": speaking(`dayjs.locale("de");`) },
    runners: ["mocha"],
  },
  "lists a folder of a linked package": {
    install: "ln -s ../packages/templates node_modules/",
    files: { "packages/templates/all/a.json": "1" },
    test: [fs, `fs.readdirSync("node_modules/templates/all").length === 1`],
    edit: { "packages/templates/all/b.json": "1" },
  },
  "listens where a new test listens too": {
    options: { node: "--test-concurrency=4" },
    test: serving,
    edit: { "t/b.test.js": serving },
    runners: ["node"],
  },
  "follows a new test that leaves a builtin patched": {
    options: { jest: "--runInBand --no-cache" },
    test: [`import os from "node:os";`, `os.platform() !== "other"`],
    // With no timings, jest starts with the largest file.
    edit: { "t/b.test.js": [`import os from "node:os"; os.platform = () => "other"; // ${"-".repeat(99)}`, "true"] },
    runners: ["jest"],
  },
  "calls a function whose name its compiler keeps aside": {
    files: { ...keepingNames, "src/m.js": cached(1), "t/0.test.js": calling("f", "m.js") },
    test: [`import { f } from "../src/m.js";`, "f() === 1"],
    edit: { "src/m.js": cached(2), "t/0.test.js": calling("Cache", "m.js") },
    runners: ["vitest"],
  },
  "reads a fixture that a new test leaves altered": {
    build: "mkdir -p dist && cp src/aside.js dist",
    files: { "data/db.json": "[]", "t/built.test.js": [`import "../dist/aside.js";`, "true"] },
    options: { node: "--test-concurrency=1" },
    test: [fs, `fs.readFileSync("data/db.json", "utf8") === "[]"`],
    edit: { "t/0.test.js": [fs, `!fs.writeFileSync("data/db.json", "[1]")`] },
    runners: ["node"],
  },
};
