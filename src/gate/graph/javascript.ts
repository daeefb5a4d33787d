/** Reads what a JavaScript or TypeScript file asks for, and how else it can reach beyond itself. */

import { isBuiltin } from "node:module";
import type { ModuleFacts, Request } from "../../core/checks/reach/modules.ts";
import { isStateless } from "./state.ts";
import {
  bound,
  child,
  dotted,
  isFunction,
  isOnlyType,
  list,
  nameOf,
  parse,
  stringOf,
  walk,
  type Node,
} from "./syntax.ts";

const LOADS =
  /^(?:require(?:\.resolve)?|module\.require|import\.meta\.resolve|(?:vi|vitest|jest)\.(?:mock|unmock)|(?:[\w.]+\.)?(?:doMock|importActual|importMock|requireActual|requireMock|createMockFromModule|unstable_mockModule)|(?:\w+\.)?mock\.module)$/;
const MOCKS = /\.(?:mock|doMock|unstable_mockModule|module)$/;
const LOADS_UNSEEN =
  /^(?:eval|(?:Shared)?Worker|importScripts|import\.meta\.glob\w*|require\.context|.*\.require|(?:\w+\.)?createRequire|process\.dlopen)$/;
const READS =
  /(?:^|\.)(?:toMatchFileSnapshot|fileSnapshot|getBuiltinModule|loadEnvFile)$|^process\.binding$|^(?:Bun|Deno)\./;
const LEAKS =
  /\b(?:global|globalThis|window|document|(?:local|session)Storage|process|prototype|sinon|should|mock|spyOn|stub\w+|useFakeTimers|setSystemTime|setTimeout|setInterval|defineProperty|Reflect)\b|\.(?:use|extend|only|assign)\(|\brequire\.(?:cache|extensions)/;
const HOOKS = /^(?:before|after|beforeEach|afterEach|setup|teardown|suiteSetup|suiteTeardown)$/;

/** The request that a top-level `import` or `export from` makes. */
export function staticRequest(node: Node): Request | null {
  const specifier = stringOf(child(node, "source"));
  if (specifier === undefined || !/^(?:Import|Export\w+)Declaration$/.test(node.type)) return null;
  if (isOnlyType(node)) return { specifier, kind: "types" };
  const names = list(node, "specifiers").filter((name) => !isOnlyType(name));
  const named = (name: Node, key: string): string => nameOf(child(name, key)) ?? "*";
  if (node.type === "ExportAllDeclaration")
    return { specifier, kind: "static", passesOn: [[named(node, "exported"), "*"]] };
  if (node.type !== "ImportDeclaration")
    return {
      specifier,
      kind: "static",
      passesOn: names.map((name) => [named(name, "exported"), named(name, "local")]),
    };
  const imported = (name: Node): string =>
    name.type === "ImportDefaultSpecifier" ? "default" : named(name, "imported");
  return { specifier, kind: "static", imports: names.map((name) => [named(name, "local"), imported(name)]) };
}

export function factsIn(program: Node, text: string): ModuleFacts {
  const facts: ModuleFacts = { requests: [] };
  const declared = new Set(["module", "exports", "this"]);
  const assigned: string[] = [];
  const builtins = new Set<string>();
  const env = new Set<string>();
  // Code made from text sees no local name, and loads a module only if some text says so.
  const madeCode = { isRun: false, mayLoad: false };
  const load = (argument: Node | undefined, kind: Request["kind"] = "dynamic"): string | undefined => {
    const specifier = stringOf(argument?.type === "ImportExpression" ? child(argument, "source") : argument);
    if (specifier === undefined) facts.blind = true;
    else facts.requests.push({ specifier, kind });
    return specifier;
  };
  walk(program, (node, parent) => {
    const { type } = node;
    if (type === "Literal" || type === "TemplateElement")
      madeCode.mayLoad ||= /\b(?:import|require)\b/.test(JSON.stringify(node.raw ?? node.value));
    const request = parent === program ? staticRequest(node) : null;
    // Under another name, its mocks would pass unnoticed.
    if (request?.imports?.some(([as, name]) => /^(?:vi|vitest|jest)$/.test(name) && as !== name)) facts.blind = true;
    if (request && isBuiltin(request.specifier)) for (const [as] of request.imports ?? []) builtins.add(as);
    if (request) facts.requests.push(request);
    else if (type === "ImportExpression") load(child(node, "source"));
    else if (type === "TSExternalModuleReference") load(child(node, "expression"));
    else if (type === "TSImportType") load(child(node, "source"), "types");
    else if (type === "JSXElement" || type === "JSXFragment") facts.jsx = true;
    else if (type === "AssignmentExpression") assigned.push(dotted(child(node, "left")));
    else if (type === "UpdateExpression" || node.operator === "delete") assigned.push(dotted(child(node, "argument")));
    else if (type === "VariableDeclarator" || type === "ClassDeclaration" || isFunction(node)) {
      const from = dotted(child(node, "init"));
      const names = [child(node, "id"), ...list(node, "params")].flatMap(bound);
      if (from !== "require") for (const name of names) declared.add(name);
      else if (isBuiltin(stringOf(list(child(node, "init"), "arguments")[0]) ?? ""))
        for (const name of names) builtins.add(name);
      if (from.endsWith(".env"))
        for (const key of list(child(node, "id"), "properties")) env.add(nameOf(child(key, "key")) ?? "");
    } else if (type === "MemberExpression") {
      const name = /(?:^|\.)env\.(\w+)$/.exec(dotted(node))?.[1];
      if (name) env.add(name);
    } else if (type === "Identifier" && node.name === "require") {
      // Under another name, its calls would pass unnoticed.
      if (parent?.callee !== node && parent?.type !== "MemberExpression" && parent?.key !== node) facts.blind = true;
    } else if (type === "CallExpression" || type === "NewExpression") {
      const callee = child(node, "callee");
      const name = dotted(callee);
      // In `require("a").b()`, the inner call is the one that loads.
      if (callee?.type === "CallExpression" || child(callee, "object")?.type === "CallExpression") {
        if (READS.test(name)) facts.reads = true;
      } else if (LOADS.test(name)) {
        const specifier = load(list(node, "arguments")[0]);
        if (specifier && MOCKS.test(name)) (facts.mocks ??= []).push(specifier);
      } else if (name === "Function") madeCode.isRun = true;
      else if (LOADS_UNSEEN.test(name)) facts.blind = true;
      else if (READS.test(name)) facts.reads = true;
    } else if (type === "ExpressionStatement" && parent === program && HOOKS.test(dotted(child(node, "expression"))))
      facts.leaks = true;
  });
  if (LEAKS.test(text) || assigned.some((target) => !declared.has(target.split(".")[0] ?? ""))) facts.leaks = true;
  if (/\bchdir\(/.test(text) || assigned.some((target) => builtins.has(target.split(".")[0] ?? "")))
    facts.patchesNode = true;
  if (/\.stack\b|\.[cm]?[jt]sx?:\d/.test(text)) facts.readsStacks = true;
  if (madeCode.isRun && madeCode.mayLoad) facts.blind = true;
  if (facts.blind && /import\.meta\.glob|require\.context|\.wayari/.test(text)) facts.findsRecords = true;
  if (isStateless(program)) facts.stateless = true;
  if (env.size > 0) facts.env = [...env];
  for (const [, specifier = ""] of text.matchAll(/<reference path=["']([^"']+)/g))
    facts.requests.push({ specifier: specifier.replace(/^(?!\.)/, "./"), kind: "types" });
  // A docblock can name a test environment of the project's own, or where JSX comes from.
  if (/@(?:jest|vitest)-environment\s+(?!(?:node|jsdom|happy-dom|edge-runtime)\b)/.test(text)) facts.blind = true;
  if (/@jsxImportSource\s+(?!p?react\b)/.test(text)) facts.namesJsx = true;
  return facts;
}

export function javascriptFacts(path: string, text: string): ModuleFacts {
  const parsed = parse(path, text);
  return parsed ? factsIn(parsed.program, text) : { requests: [], blind: true };
}
