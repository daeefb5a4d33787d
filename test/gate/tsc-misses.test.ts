// Each edit has an error that a cold tsc finds, and that one started from the trunk's build information does not.
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";
import { FactsCache, filesOf } from "../../src/gate/graph/graph.ts";
import { fittedSeed } from "../../src/gate/tsc-seed.ts";
import { Git } from "../../src/system/git.ts";

const ts = createRequire(import.meta.url)("../agent-clis/node_modules/typescript");

const NEEDS_NO_MORE = "export interface O {} export const o: O = {};";
const NEEDS_MORE = "export interface O {} export const get = (o: O): 1 => o.more;";
const adding = (to) => `declare module "${to}" { interface O { more: 1 } }`;
const importing = (from) => `<<|import { z } from "${from}";>> export function f(): number { return <<1|z>>; }`;

/** `<<a|b>>` is `a` before the edit and `b` after it, and `none` is no file. */
const EDITS = {
  "a function's body imports a new augmentation": {
    "o.ts": NEEDS_NO_MORE,
    "more.ts": `<<none|export const z = 1; ${adding("./o")}>>`,
    "a.ts": importing("./more"),
  },
  "an import reorders merged overloads": {
    "a.ts": importing("./y"),
    "x.ts": "export {}; declare global { interface G { f(): 1 } }",
    "y.ts": "export const z = 1; declare global { interface G { f(): 2 } }",
    "z.ts": "declare const g: G; export const v: 2 = g.f();",
  },
  "an augmentation's file ceases to be a module": {
    "o.ts": NEEDS_MORE,
    "more.d.ts": `<<export {};|>> ${adding("./o")}`,
  },
  "a barrel no longer leads an augmentation to its type": {
    "o.ts": NEEDS_MORE,
    "barrel.ts": `export <<* from "./o"|{}>>;`,
    "more.ts": `export {}; ${adding("./barrel")}`,
  },
  "a new file takes an augmentation from its module": {
    "o/index.ts": NEEDS_MORE,
    "o.ts": "<<none|export {};>>",
    "more.ts": `export {}; ${adding("./o")}`,
  },
  "a generated augmentation changes": {
    "o.ts": NEEDS_NO_MORE,
    "dist/more.ts": `export {}; <<|${adding("../o")}>>`,
  },
  "the only read of a private member goes": {
    "a.ts": `import "./b"; export class A { private held = 1; }`,
    "b.ts": `import type { A } from "./a"; export function f(a: A): unknown { return <<a["held"]|a>>; }`,
  },
  "an empty file goes": { "a.css.d.ts": "<<|none>>", "a.ts": `import "./a.css";` },
  "JavaScript no longer sets a global": {
    "a.js": "export {}; <<globalThis.set = 1;|>>",
    "b.js": "export const b = set;",
  },
  "a file of typedefs changes": {
    "a.js": "/** @typedef {<<1|2>>} Own */",
    "b.js": "/** @type {Own} */ export const b = 1;",
  },
  "a type behind a UMD global changes": {
    "t.ts": "export type T = <<1|2>>;",
    "umd.d.ts": `export type { T } from "./t"; export as namespace Umd;`,
    "b.ts": "export const b: Umd.T = 1;",
  },
  "the only import by which a declaration can name a type goes": {
    "node_modules/p/index.d.ts": `import { Q } from "q"; export function h(): Q;`,
    "node_modules/p/node_modules/q/index.d.ts": "export interface Q { a: 1 }",
    "node_modules/p/types.d.ts": `export type { Q } from "q"; export const z: 1;`,
    "a.ts": `<<import { z } from "p/types";|>> export function f(): number { return <<z|1>>; }`,
    "b.ts": `import { h } from "p"; export const b = h();`,
  },
};
const HARMLESS = {
  "a.ts": `<<|import { z } from "./new";>> export const n = <<1|z>>;`,
  "new.ts": "<<none|export const z = 2;>>",
};
const ALL = [...Object.values(EDITS), HARMLESS];

let sandbox, commit, copy;

function put(files, side) {
  for (const [path, given] of Object.entries(files)) {
    const text = given.replace(/<<(.*?)\|(.*?)>>/g, side);
    sandbox.write({ [`case${ALL.indexOf(files)}/${path}`]: text === "none" ? null : text });
  }
}

function passes() {
  let code;
  const args = ["-p", sandbox.repo, "--incremental", "--tsBuildInfoFile", copy];
  ts.executeCommandLine({ ...ts.sys, write: () => {}, exit: (given) => (code = given) }, () => {}, args);
  return code === 0;
}

beforeAll(() => {
  sandbox = new Sandbox();
  sandbox.git("init", "--quiet");
  for (const files of ALL) put(files, "$1");
  const checks = { noEmit: true, declaration: true, checkJs: true, allowJs: true, skipLibCheck: true };
  sandbox.commit({
    ".gitignore": "node_modules\ndist\n",
    "tsconfig.json": {
      compilerOptions: { ...checks, noUnusedLocals: true, types: [], lib: ["es5"], module: "preserve" },
    },
  });
  commit = sandbox.git("rev-parse", "HEAD");
  mkdirSync(join(sandbox.repo, "node_modules/.cache"), { recursive: true });
  copy = join(sandbox.repo, "node_modules/.cache/copy.tsbuildinfo");
  if (!passes()) throw new Error("The files do not pass before any edit.");
  copyFileSync(copy, join(sandbox.root, "seed"));
});
afterAll(() => sandbox.remove());

async function passesWarm(files) {
  put(files, "$2");
  try {
    sandbox.git("add", "--all");
    const [git, tree] = [new Git(sandbox.repo, sandbox.env), sandbox.git("write-tree")];
    const gate = { git, dir: sandbox.repo, home: { repository: () => sandbox.root } };
    const ground = { gate, tree, proof: { commit }, files: await filesOf(git, tree), facts: new FactsCache(null) };
    const seed = await fittedSeed(ground, "seed", copy);
    if (seed) writeFileSync(copy, seed.text);
    return seed !== null && passes() && !seed.misled();
  } finally {
    put(files, "$1");
  }
}

test.each(Object.keys(EDITS))("a warm tsc is not believed when %s", async (name) => {
  expect(await passesWarm(EDITS[name])).toBe(false);
});

test("it is believed when an edit reaches none of those", async () => {
  expect(await passesWarm(HARMLESS)).toBe(true);
});
