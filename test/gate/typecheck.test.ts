import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../bench/gate/repositories.mjs";
import { augmentationsIn } from "../../src/gate/graph/augmentations.ts";
import { surfaceOf } from "../../src/gate/graph/surface.ts";

/** `<<a|b>>` is `a` before the edit and `b` after it. */
const versions = (text) => ["$1", "$2"].map((side) => text.replace(/<<(.*?)\|(.*?)>>/g, side));
function isFeltOutside(text, path = "a.ts") {
  const [before, after] = versions(text).map((version) => surfaceOf(path, version));
  return before === null || before !== after;
}

test.each([
  "export function f(): number { return <<1|2>>; }",
  "export function f() { <<|if (g) return; g(() => { return 1; });>> }",
  "export const f = (): number => <<1|2>>; export const g = f;",
  "export const o: Options = { f: () => <<1|2>> };",
  "<<|/** Docs. */>> export type T = 1;",
  "export class A { #n: number = <<1|2>>; constructor() { <<|go();>> } m(): 1 { <<|go();>> return 1; } v() { <<|go();>> } }",
  "import { a<<|, b>> } from './x'; <<|const n = 1; function h() { return b; }>> export const f = (): 1 => <<a|h()>>;",
  "type Own = <<1|2>>; export default function f(): void { let x: Own; }",
  "export const o = { m(): 1 { <<|go();>> return 1; }, v() { if (a) return; <<|throw 1;>> } };",
  "export const f = () => g(<<1|2>>) as A;",
  "declare module './x' { interface X { a: 1 } } export function f(): void { <<|go();>> }",
  "let cache: 1 | 2 = 1; export function f(): void { <<|cache = 2;>> }",
  "export let n: number = 0; export function f(): void { <<|n++;>> }",
])("no importer can tell %s", (text) => expect(isFeltOutside(text)).toBe(false));

test.each([
  "export function f() { return <<1|''>>; }",
  "export function f() { <<|return 1;>> }",
  "export function* f() { yield <<1|''>>; }",
  "export const f = () => { <<|throw 1;>> };",
  "export function f(a = <<1|''>>): void {}",
  "function h() { return <<1|''>>; } export const f = () => h();",
  "type A = <<1|2>>; type B = A; export function f(): B {}",
  "interface A { a: 1 } interface A { b: <<1|2>> } export type { A };",
  "import { <<a|b>> as c } from './x'; export const d = c;",
  "<<|type Date = 1;>> export let d: Date;",
  "export class A { private n = <<1|''>>; }",
  "type F<T> = <<T|(t: T) => void>>; export class A<T> { #f: F<T>; }",
  "export class A { n; constructor() { this.n = <<1|''>>; } }",
  "export class A { get n() { return <<1|''>>; } }",
  "export const a: 1 | 2 = <<1|2>>; export const b = a;",
  "let a: 1 | 2 = 1; const unused = <<0|(a = 2)>>; export const b = a;",
  "let a: 1 | 2 = 1; export const b = () => a; function f(): void { <<|[a] = [2];>> }",
  "let a: 1 | 2; a = 1; export const b = () => a; export function reset(): void { <<|a = 2;>> }",
  "let a: 1 | 2 = 1; export const b = () => a; function f(): void { <<let a;|>> a = 2; }",
  "let a: 1 | 2 = 1; const n = (a = <<1|2>>) as number; export const b = a;",
  "const list = []; <<|const n = list.push('');>> export const b = list;",
  "export function f(): void {} const n = (f.more = <<1|''>>);",
  "const o: { x?: 1 } = {}; o.x = 1; <<|const n = delete o.x;>> export const b = o.x;",
  "declare const a: unknown; <<|const n = (assertText(a), 1);>> export const b = a;",
  "declare const a: 1 | null; const n = (() => { <<|if (!a) throw 1;>> })(); export const b = a;",
  "declare const a: 1 | null; class U { static { <<|if (!a) throw 1;>> } } export const b = a;",
  "export function f(): void {} f.more = <<1|''>>;",
  "export const a = wrap({ m(): void { <<|this.go();>> } });",
  "export const enum E { A = <<1|2>> }",
  "export function f(a: <<1|2>>): void; export function f(a): void {}",
  "<<|/// <reference lib='dom' />>>\nexport {};",
  "function f(): void { <<|go();>> }",
  "type A = <<1|2>>; declare global { var a: A } export {};",
  "type A = <<1|2>>; declare module './x' { interface X { a: A } } export {};",
  "export const o = { m() { <<|throw 1;>> } };",
  "export const o = { n: <<1|2>> } as const;",
  "export const f = () => g() as <<A|B>>;",
  "class A {} export default <<A|(A)>>;",
  "declare const a: unknown; <<assertText(a)|(assertText(a))>>; export const b = a;",
])("an importer may tell %s", (text) => expect(isFeltOutside(text)).toBe(true));

test("a JSX factory counts though nothing names it, and declarations and JavaScript always count", () => {
  expect(isFeltOutside("import { <<a|b>> as h } from './x'; export const e = <p />;", "a.tsx")).toBe(true);
  expect(isFeltOutside("type A = <<1|2>>; export type B = 1;", "a.d.ts")).toBe(true);
  expect(isFeltOutside("export function f() { <<|arguments;>> }", "a.js")).toBe(true);
});

test.each([
  ["", "interface O { f(a: string): Promise<Response> }", [false, false]],
  ["import type { Response } from './r';", "interface O { f(): Response }", [true, false]],
  ["type T = 1;", "interface O extends T {}", [true, false]],
  ["", "interface O { t: typeof import('./t') }", [true, false]],
  ["", "interface O { t: OfTheModule }", [false, true]],
  ["", "interface O { [key]: 1 }", [false, true]],
])("after %j, an augmentation with %s names its own file's, or its module's: %j", (before, inner, expected) => {
  const { namesOwn, namesOther } = augmentationsIn("a.ts", `${before} declare module "./o" { ${inner} }`);
  expect([namesOwn, namesOther]).toEqual(expected);
});

const TYPES = {
  "types/a.ts": "export function a(): number { return 1; }\nexport const n: number = 1;",
  "types/b.ts": `import { a } from "./a.js"; export const b: number = a() + shared;`,
  "types/g.ts": "export {}; declare global { const shared: number; }",
  "types/o.ts": "export interface O { n: 1 }\nexport const get = (o: O): 1 => o.more;",
  "types/more.ts": `import type { T } from "./t.js"; declare module "./o.js" { interface O { more: T } }`,
  "types/t.ts": "export type T = 1;",
};

function repositoryWith(typescript) {
  const sandbox = new Sandbox("node");
  onTestFinished(() => sandbox.remove());
  const compilerOptions = { noEmit: true, declaration: true, isolatedDeclarations: true, types: [], lib: ["es5"] };
  return sandbox.generate({
    checks: { build: "node --check src/aside.js", tests: "node --check src/aside.js" },
    scripts: { typecheck: "tsc" },
    install: `cd node_modules; rm typescript .bin/tsc; ln -s "${typescript}" .; ln -s ../typescript/bin/tsc .bin/`,
    files: { "tsconfig.json": { compilerOptions, include: ["types"] }, ...TYPES },
  });
}

const installedIn = (folder) => join(import.meta.dirname, folder, "node_modules/typescript");

test.each([
  [6, installedIn("../agent-clis")],
  [7, installedIn("../..")],
])("TypeScript %i, started from the trunk's run, finds what a cold run finds", async (major, typescript) => {
  const sandbox = repositoryWith(typescript);
  await sandbox.prove();
  // The linked compiler has the relative path that the seed knows only from a checkout as deep as the trunk's.
  sandbox.git("worktree", "add", "--detach", "../wt/change");
  sandbox.repo = join(sandbox.root, "wt/change");
  await sandbox.passes("sh install.sh");
  const typecheck = async (path, from, to) => {
    sandbox.git("checkout", ".");
    sandbox.write({ [path]: TYPES[path].replace(from, to) });
    const { verdict, output } = (await sandbox.gate()).typecheck;
    return verdict === "pass" ? "pass" : /types\/\w\.ts/.exec(output)?.[0];
  };
  expect(await typecheck("types/a.ts", "(): number { return 1", "() { return Number(1)")).toBe("types/a.ts");
  expect(await typecheck("types/a.ts", "return 1", "return ''")).toBe("types/a.ts");
  for (const _ of ["once", "again"])
    expect(await typecheck("types/a.ts", "number { return 1", "string { return ''")).toBe("types/b.ts");
  expect(await typecheck("types/g.ts", /declare.*/, "")).toBe("types/b.ts");
  expect(await typecheck("types/a.ts", /$/, "\nconst unused: number = '';")).toBe("types/a.ts");
  // tsc by itself does not check a module again when what others add to it changes.
  expect(await typecheck("types/t.ts", "1", "2")).toBe("types/o.ts");
  if (major === 7) return;
  expect(await typecheck("types/more.ts", "more: T", "more?: T")).toBe("types/o.ts");

  // An error that is planted in the seed for the importer shows for as long as tsc does not check that file again.
  const proofs = (await sandbox.run("sh", ["-c", "echo ~/.wayari/repositories/*/proofs/*"])).stdout.trim();
  const file = join(
    proofs,
    readdirSync(proofs).find((name) => name.endsWith(".tsbuildinfo")),
  );
  const seed = JSON.parse(readFileSync(file, "utf8"));
  const importer = seed.fileNames.indexOf("../../types/b.ts") + 1;
  seed.semanticDiagnosticsPerFile = [[importer, [{ start: 0, length: 1, category: 1, code: 1, messageText: "Kept" }]]];
  writeFileSync(file, JSON.stringify(seed));
  expect(await typecheck("types/a.ts", "return 1", "return 2")).toBe("types/b.ts");
  const importsMore = `import type { T } from "./t.js"; export function a(): number { return 1 as T; }`;
  expect(await typecheck("types/a.ts", /.*/, importsMore)).toBe("types/b.ts");
  expect(await typecheck("types/a.ts", "n: number", "n: 1")).toBe("pass");
});
