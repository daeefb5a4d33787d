/**
 * The bundle's entry. It runs the chunks with the bytecode that V8 compiled the last time that the same verb ran, which
 * halves what a read costs beyond starting Node. Node 20 keeps no such cache itself.
 */

import { mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import type { Env } from "./core/environment.ts";
import { Home } from "./store/home.ts";
import { ifPossible, namesIn } from "./system/files.ts";

/** Set by the build. Its name holds a hash of every chunk. */
declare const FIRST_CHUNK: string;

/** Longer than a read takes, which then pays nothing for `holdChunks`. */
const HOLD_AFTER_MS = 200;

const root = Home.rootFor(process.env as Env);
const build = `${FIRST_CHUNK}-${process.version}`;
const verb = /^[a-z_-]{1,20}$/.exec(process.argv[2] ?? "status")?.[0] ?? "other";
// V8 refuses bytecode that was made under other flags, such as the daemon's.
const cacheFile = join(root, "cache", "bytecode", build, process.execArgv.includes("--no-opt") ? `${verb}.lean` : verb);
const loaded = new Map<string, { exports: unknown }>();
const scripts = new Map<string, Script>();
const held = new Map<string, number>();
let isCacheStale = false;

/** The file is a line of JSON that lists each chunk's name and size, and then their bytecode. */
function readBytecode(): Map<string, Buffer> {
  const bytes = readFileSync(cacheFile);
  let end = bytes.indexOf("\n") + 1;
  const sizes = JSON.parse(bytes.toString("utf8", 0, end)) as [string, number][];
  return new Map(sizes.map(([name, size]) => [name, bytes.subarray(end, (end += size))]));
}

const bytecode = ifPossible(readBytecode);

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const chunk = { exports: {} };
  loaded.set(name, chunk);
  const filename = join(__dirname, name);
  const cachedData = bytecode?.get(name);
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(held.get(name) ?? filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  scripts.set(name, script);
  isCacheStale ||= script.cachedDataRejected ?? true;
  (script.runInThisContext() as (...scope: unknown[]) => void)(chunk.exports, load, chunk, filename, __dirname);
  return chunk.exports;
}

/**
 * An upgrade deletes these files under a daemon, a warden, a gate, a dock or an MCP session, which may need one of them
 * hours later. A file that is open can still be read, and costs no memory.
 */
function holdChunks(): void {
  for (const name of namesIn(__dirname).map((file) => `./${file}`))
    if (name.endsWith(".js") && !loaded.has(name)) held.set(name, openSync(join(__dirname, name), "r"));
}

function keepBytecode(): void {
  if (!isCacheStale || !namesIn(root).includes("format.json")) return;
  const builds = dirname(dirname(cacheFile));
  for (const other of namesIn(builds)) if (other !== build) rmSync(join(builds, other), { recursive: true });
  mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
  const kept = new Map(bytecode);
  for (const [name, script] of scripts) kept.set(name, script.createCachedData());
  const sizes = JSON.stringify([...kept].map(([name, { length }]) => [name, length]));
  const draft = `${cacheFile}.${process.pid}`;
  // V8 trusts what it is given, so the file is whole and on disk before it has its name.
  writeFileSync(draft, Buffer.concat([Buffer.from(`${sizes}\n`), ...kept.values()]), { flush: true });
  renameSync(draft, cacheFile);
}

setTimeout(() => ifPossible(holdChunks), HOLD_AFTER_MS).unref();
process.on("exit", () => ifPossible(keepBytecode));
load(`./${FIRST_CHUNK}`);
