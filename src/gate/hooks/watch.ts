/** Wraps the calls by which a Node process reads files and starts others. */

import childProcess from "node:child_process";
import dgram from "node:dgram";
import fs from "node:fs";
import Module, { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";

export type Access = "read" | "probe" | "list" | "walk";

export interface Watcher {
  access(path: string, how: Access): void;
  /** `isNode`: a Node process, which can leave a record of its own. */
  start(program: string, isNode: boolean): void;
  /** It changes the disk or uses a socket. */
  contend: () => void;
}

export const LOADER = "a module loader";

const CALLS: Record<Access, string[]> = {
  read: ["readFile", "open", "createReadStream", "copyFile", "openAsBlob", "readlink", "link", "rename"],
  probe: ["stat", "lstat", "access", "exists", "realpath"],
  list: ["readdir", "opendir"],
  walk: ["cp", "glob", "watch"],
};

const WRITES = [
  "writeFile",
  "appendFile",
  "createWriteStream",
  "copyFile",
  "mkdir",
  "rename",
  "rm",
  "rmdir",
  "unlink",
  "symlink",
  "link",
];

const NATIVE_READS = /^--(?:env-file|experimental-(?:default-)?config-file|run$|run=|openssl-config|snapshot-blob)/;

/** Calls `before` ahead of a function, which keeps its name, its length and its `promisify` form. */
export function observe(owner: object, name: string, before: (...args: never[]) => void): void {
  const original: unknown = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  const handler: ProxyHandler<typeof original> = {
    apply(target, self, args) {
      before(...(args as never[]));
      return Reflect.apply(target, self, args);
    },
    construct(target, args, newTarget) {
      before(...(args as never[]));
      return Reflect.construct(target, args, newTarget);
    },
  };
  Reflect.set(owner, name, new Proxy(original, handler));
}

/** The frames that led to the present call, nearest first, less those of the recorder and of `fs` itself. */
export function callers(): { file: string; name: string }[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: 40 });
  Error.captureStackTrace(holder);
  const sites = Array.isArray(holder.stack) ? holder.stack : [];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites
    .map((site) => ({ file: site.getFileName() ?? "", name: site.getFunctionName() ?? "" }))
    .filter(
      ({ file }) =>
        file && !file.startsWith(__dirname) && !/^node:(?:internal\/)?(?:fs|child_process|util)|graceful-fs/.test(file),
    );
}

export function watch(watcher: Watcher): void {
  const saw = (how: Access) => (given: unknown, options?: { recursive?: boolean }) => {
    const url = (given as URL | null)?.href;
    const path = url?.startsWith("file:") ? fileURLToPath(url) : ArrayBuffer.isView(given) ? String(given) : given;
    if (typeof path === "string") watcher.access(resolve(path), how === "list" && options?.recursive ? "walk" : how);
    else if (Array.isArray(path)) watcher.access(process.cwd(), "walk");
  };
  for (const [how, names] of Object.entries(CALLS) as [Access, string[]][]) {
    for (const name of names) {
      observe(fs, name, saw(how));
      observe(fs, `${name}Sync`, saw(how));
      observe(fs.promises, name, saw(how));
    }
  }
  const opened = (_path: unknown, flags: unknown): void =>
    void (/^(?:string|number)$/.test(typeof flags) && flags !== "r" && flags !== 0 && watcher.contend());
  for (const [name, before] of [...WRITES.map((one) => [one, watcher.contend] as const), ["open", opened] as const]) {
    observe(fs, name, before);
    observe(fs, `${name}Sync`, before);
    observe(fs.promises, name, before);
  }
  observe(net.Server.prototype, "listen", watcher.contend);
  observe(net.Socket.prototype, "connect", watcher.contend);
  observe(dgram.Socket.prototype, "bind", watcher.contend);
  observe(process, "loadEnvFile", (path?: string) => saw("read")(path ?? ".env"));

  const started = (program: string, ...rest: unknown[]): void => {
    const inShell = rest.some((options) => (options as { shell?: unknown } | undefined)?.shell);
    // Node reads the files behind these flags natively, where nothing can record it.
    const readsUnseen = rest.some((args) => Array.isArray(args) && args.some((arg) => NATIVE_READS.test(String(arg))));
    watcher.start(program, !inShell && !readsUnseen && (program === process.execPath || program === "node"));
  };
  // Every asynchronous way to start a process ends here.
  observe(childProcess.ChildProcess.prototype, "spawn", ({ file, args }: { file: string; args?: string[] }) =>
    started(file, args),
  );
  observe(childProcess, "spawnSync", started);
  observe(childProcess, "execFileSync", started);
  observe(childProcess, "execSync", () => watcher.start("a shell", false));
  observe(workerThreads, "Worker", () => watcher.start("a thread", false));
  // Its hooks run in a thread of Node's own.
  observe(Module, "register", () => watcher.start(LOADER, false));
  observe(process, "dlopen", () => watcher.start("a native addon", false));
  // jest opens an addon once for all the test files in a process, and hands it to the later ones from here.
  observe(Module, "_load", (name: string) => void (name.endsWith(".node") && watcher.start("a native addon", false)));
  observe(process, "chdir", saw("probe"));
  syncBuiltinESMExports();
}
