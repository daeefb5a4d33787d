/**
 * Preloaded into every Node process of the trunk's test run. It writes what each test file loaded, ran, read and started.
 *
 * It leans on the runners' internals. Where one has moved, a test file leaves no record, and then always runs.
 */

import { randomUUID } from "node:crypto";
import { realpathSync, writeFileSync } from "node:fs";
import { Session, type Profiler } from "node:inspector";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import { isMainThread, parentPort } from "node:worker_threads";
import { RUNNER_PARTS } from "../../core/checks/reach/paths.ts";
import { BUNDLE, type Trace } from "../../core/checks/reach/proof.ts";
import { atVeryEnd, TRACE_VARIABLE, type TraceOrder } from "./job.ts";
import { callers, LOADER, observe, watch, type Access } from "./watch.ts";

const PARENT_VARIABLE = "WAYARI_TRACE_PARENT";
const LOADERS =
  /^node:internal\/(?:modules|source_map)|\/node_modules\/(?:vite|rolldown|tsx|jest-runtime|jest-runner|jest-resolve|@jest\/transform|@vitest\/mocker)\//;
const TRANSFORMERS = /\/node_modules\/(?:@jest\/transform|babel-jest|@babel\/core|ts-jest)\//;
const DISCOVERY =
  /\/node_modules\/(?:tinyglobby|fdir|fast-glob|@nodelib|jest-haste-map)\/|^node:internal\/(?:main\/)?test_runner/;
const RUNNERS =
  /^node:|\/node_modules\/(?:vitest|@vitest|tinyspy|vite|esbuild|tsx|rolldown|jest[\w-]*|@jest|@babel|@swc|unrs-resolver|@unrs|fsevents)\//;
const EXPORT_TABLE = /\b__export(?:All)?\((?:\w+, )?\{(?:\s*[\w$]+: \(\) => [\w$.]+,?)+\s*\}\)/g;
const CACHES = /(?:^|\/)node_modules\/\.(?:vite|vite-temp|vitest-cache|cache)(?:\/|$)/;

const { root, folder } = JSON.parse(process.env[TRACE_VARIABLE] ?? '{"root":"","folder":""}') as TraceOrder;
// Taken now, before a test can replace them.
const [write, realPath, { stringify }] = [writeFileSync, realpathSync.native, JSON];
const parent = process.env[PARENT_VARIABLE] ?? null;
const isVitestWorker =
  !parent && (isMainThread ? /\/vitest\/dist\/workers\//.test(process.argv[1] ?? "") : !!process.env.VITEST);
const isNodeTest = !parent && isMainThread && !!process.env.NODE_TEST_CONTEXT;

type Lists = "reads" | "fetched" | "shared" | "printed";
type OpenTrace = Omit<Trace, Lists> & Record<Lists, Set<string>>;

function newTrace(test: string | null): OpenTrace {
  const lists = {
    reads: new Set<string>(),
    fetched: new Set<string>(),
    shared: new Set<string>(),
    printed: new Set<string>(),
  };
  return { id: randomUUID(), test, parent, scripts: {}, children: 0, unseen: null, ...lists };
}

const inside = (path: string): string | null =>
  path === root ? "." : path.startsWith(`${root}/`) ? path.slice(root.length + 1) : null;
const isProjectFile = (file: string): boolean =>
  file.includes("/.vite-temp/") || (!file.startsWith("node:") && !file.includes("/node_modules/"));

const runner = newTrace(null);
/** The test file or child that this process is now running. */
let current: OpenTrace | null = null;
let session: Session | undefined;
let isBusy = false;

/** Keeps the recorder from recording itself, and its faults from failing a test. */
function quietly(work: () => void): void {
  if (isBusy) return;
  isBusy = true;
  try {
    work();
  } catch {
    (current ?? runner).unseen = "could not be recorded";
  } finally {
    isBusy = false;
  }
}

function begin(test: string | null): void {
  if (!session) {
    session = new Session();
    session.connect();
    session.post("Profiler.enable");
    session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  }
  current = newTrace(test);
  process.env[PARENT_VARIABLE] = current.id;
}

function save(trace: OpenTrace): void {
  write(
    join(folder, `${trace.id}.json`),
    stringify(trace, (_, value: unknown) => (value instanceof Set ? [...value] : value)),
  );
}

function sourceOf(scriptId: string): string {
  let source = "";
  // Starting it lists every script, so it stays on until `end` has read them all.
  session?.post("Debugger.enable");
  session?.post("Debugger.getScriptSource", { scriptId }, (_, found) => (source = found.scriptSource));
  return source;
}

/** esbuild's `keepNames`, which tsx turns on, makes `f = __name(() => {}, "f")`. The engine has no name for that function. */
function withKeptNames({ scriptId, functions }: Profiler.ScriptCoverage): Profiler.FunctionCoverage[] {
  if (!functions.some(({ functionName }) => /^__name\d*$/.test(functionName))) return functions;
  const source = sourceOf(scriptId);
  const kept = functions.flatMap((one) => {
    const { startOffset = 0, endOffset = 0, count } = one.ranges[0] ?? {};
    const name = /^\s*,\s*"([^"]+)"\s*\)/.exec(source.slice(endOffset, endOffset + 300))?.[1];
    const isWrapped = /__name\d*\(\s*$/.test(source.slice(Math.max(0, startOffset - 20), startOffset));
    return name && (count || isWrapped) ? { ...one, functionName: name } : [];
  });
  return [...functions, ...kept];
}

/** A bundler's table of exports has a getter named after each function. To run that is not to run the function. */
function withoutExportGetters({ scriptId, functions }: Profiler.ScriptCoverage): Profiler.FunctionCoverage[] {
  const source = sourceOf(scriptId);
  const tables = [...source.matchAll(EXPORT_TABLE)].map(({ index, 0: { length } }) => [index, index + length] as const);
  const isGetter = (at = 0): boolean => tables.some(([from, to]) => from < at && at < to);
  return functions.filter(({ ranges }) => !isGetter(ranges[0]?.startOffset));
}

function noteScript(trace: OpenTrace, coverage: Profiler.ScriptCoverage): void {
  const { url } = coverage;
  const [name = "", query] = (url.startsWith("file:") ? fileURLToPath(url) + new URL(url).search : url).split("?");
  const path = inside(name);
  if (!path && name.startsWith("/") && !name.startsWith(__dirname) && !RUNNER_PARTS.test(name)) trace.strays = true;
  if (!path) return;
  const isBundle = path.includes("node_modules/.vite/");
  if (!isBundle && CACHES.test(path)) trace.unseen ??= "loads code from a cache";
  else if (!isBundle && (query !== undefined || path.includes("node_modules/"))) trace.reads.add(path);
  else {
    const script = (trace.scripts[isBundle ? BUNDLE : path] ??= { ran: [], idle: [] });
    const functions = withKeptNames(coverage);
    for (const { functionName, ranges } of isBundle ? withoutExportGetters({ ...coverage, functions }) : functions)
      (ranges[0]?.count ? script.ran : script.idle).push(functionName);
  }
}

function end(): void {
  const trace = current;
  if (!trace) return;
  // A session in the same thread answers before `post` returns.
  session?.post("Profiler.takePreciseCoverage", (_, taken) =>
    taken.result.forEach((script) => noteScript(trace, script)),
  );
  session?.post("Debugger.disable");
  if (isVitestWorker)
    trace.test = inside((Reflect.get(globalThis, "__vitest_worker__") as { filepath: string }).filepath);
  save(trace);
  current = null;
}

/** A path as it was named, and as it is behind any link. */
function namesOf(absolute: string): string[] {
  let real = absolute;
  try {
    real = realPath(absolute);
  } catch {
    // That it is missing is what the test depends on.
  }
  return [...new Set([absolute, real])].flatMap((path) => inside(path) ?? []).filter((path) => !CACHES.test(path));
}

function access(absolute: string, how: Access): void {
  const isInstalled = absolute.includes("/node_modules/");
  if (isInstalled && how !== "read") {
    // A workspace's own package is linked there.
    const own = namesOf(absolute).find((path) => !path.includes("node_modules"));
    return own && !root.includes("/node_modules") ? access(join(root, own), how) : undefined;
  }
  const paths = namesOf(absolute).map((path) => (how === "list" ? `${path}/` : path));
  if (paths.length === 0) return;
  const stack = isInstalled ? [] : callers();
  const nearest = stack[0]?.file ?? "";
  const isLoader = LOADERS.test(nearest) || (!current && nearest.includes("/node_modules/vitest/"));
  // jest reads a test file's docblock before anything else that it does for that file.
  if (!parent && how === "read" && stack[0]?.name === "runTestInternal" && nearest.includes("/jest-runner/")) {
    end();
    begin(paths.at(-1) ?? null);
  }
  const trace = current ?? runner;
  const byProject = stack.some(({ file }) => isProjectFile(file));
  // git does not hold an env file, so only the record can show that one has appeared.
  if (!current && /\/\.env[^/]*$/.test(absolute)) for (const path of paths) runner.shared.add(path);
  if (!current && !byProject && !isInstalled && (how !== "read" || DISCOVERY.test(nearest))) return;
  if (how === "walk") trace.unseen ??= `walks ${paths[0]}`;
  if (isLoader && how !== "read") return;
  const forAll = !current || isInstalled || stack.some(({ file }) => TRANSFORMERS.test(file));
  // Node itself loads only tools into a runner, such as a plugin and what that imports.
  const isModule = isLoader && !(forAll && !isInstalled && nearest.startsWith("node:internal/modules"));
  for (const path of paths) (isModule ? trace.fetched : forAll ? trace.shared : trace.reads).add(path);
}

function start(program: string, isNode: boolean): void {
  const stack = callers().filter(({ file }) => !file.startsWith("node:"));
  if (program === LOADER && RUNNERS.test(stack[0]?.file ?? "")) return;
  if (!current) {
    if (
      stack.some(({ file }) => isProjectFile(file)) &&
      !RUNNERS.test(stack[0]?.file ?? "node:") &&
      !program.includes("addon")
    )
      runner.unseen ??= `starts ${program}`;
  } else if (
    /\/node_modules\/(?:tsx|jest-resolve|unrs-resolver|@swc)\//.test(
      stack
        .map(({ file }) => file)
        .slice(0, 6)
        .join(),
    ) &&
    !stack.slice(0, 1).some(({ file }) => isProjectFile(file))
  )
    return;
  else if (isNode) current.children += 1;
  else current.unseen ??= `starts ${program}`;
}

function watchPrinting(prototype: object): void {
  const original = Reflect.get(prototype, "toString") as () => string;
  const apply = (target: () => string, self: { name?: unknown }): string => {
    const text = Reflect.apply(target, self, []);
    if (current && !text.endsWith("[native code] }"))
      quietly(() => void (RUNNERS.test(callers()[0]?.file ?? "node:") || current?.printed.add(String(self.name))));
    return text;
  };
  Reflect.set(prototype, "toString", new Proxy(original, { apply }));
}

if (root && (isMainThread || isVitestWorker)) {
  if (parent || isVitestWorker || isNodeTest) begin(isNodeTest ? inside(process.argv[1] ?? "") : null);
  watchPrinting(Function.prototype);
  vm.createContext = new Proxy(vm.createContext, {
    apply(target, self, args) {
      const context = Reflect.apply(target, self, args) as vm.Context;
      quietly(() => watchPrinting(vm.runInContext("Object.getPrototypeOf(() => {})", context) as object));
      return context;
    },
  });
  watch({
    access: (path, how) => quietly(() => access(path, how)),
    start: (program, isNode) => quietly(() => start(program, isNode)),
    contend: () => quietly(() => void (current && (current.contends = true))),
  });
  if (isVitestWorker) {
    // Its workers are ended from outside, once they have said this.
    const sending = (message?: { type?: string }): void => void (message?.type === "testfileFinished" && quietly(end));
    observe(parentPort ?? process, parentPort ? "postMessage" : "send", sending);
  } else {
    atVeryEnd(() =>
      quietly(() => {
        end();
        if (!parent) save(runner);
      }),
    );
  }
}
