/** Given to mocha's `--require`. It narrows the files that mocha found, since mocha adds its config's to any that are named. */

import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { takeJob } from "./job.ts";

interface Suite {
  file?: string;
  parent?: Suite;
  duration?: number;
}
interface Mocha {
  files: string[];
  options: { parallel?: boolean; bail?: boolean; delay?: boolean };
  run(this: Mocha, done: unknown): { on(event: string, listener: (test: Suite) => void): void };
  loadFilesAsync(this: Mocha, ...args: unknown[]): Promise<void>;
}

const job = takeJob();
const load = createRequire(join(process.cwd(), "/"));
const { prototype } = load("mocha") as { prototype: Mocha };
const { loadOptions } = load("mocha/lib/cli/options.js") as {
  loadOptions(args: string[]): Record<string, string[] | undefined>;
};
const options = loadOptions(process.argv.slice(2));
const first = (options.file ?? []).map((file) => resolve(file));
const { run, loadFilesAsync } = prototype;

function describe({ files, options: { parallel, bail, delay } }: Mocha): never {
  const preloads = [options.require, options.import, options.loader, options["node-option"], process.execArgv].flatMap(
    (value) => value ?? [],
  );
  const own = preloads.filter((name) => name !== __filename);
  const inProject = own.flatMap((name) => {
    try {
      return [load.resolve(resolve(name))];
    } catch {
      return [];
    }
  });
  job.describe({
    tests: files.map((file) => resolve(file)).filter((file) => !first.includes(file)),
    setup: [...first, ...inProject],
    shared: true,
    checksTypes: own.some((name) => name.includes("ts-node")),
    foreign:
      own.find(
        (name) =>
          !/^(?:tsx|ts-node|chai|should)(?:\/|$)/.test(name) &&
          !inProject.some((path) => path.startsWith(resolve(name))),
      ) ?? null,
    whole: parallel || bail || delay ? "its config changes how files are run" : null,
  });
  process.exit(0);
}

prototype.loadFilesAsync = function (...args) {
  const wanted = new Set([...first, ...(job.files ?? describe(this))]);
  this.files = this.files.filter((file) => wanted.has(resolve(file)));
  return loadFilesAsync.apply(this, args);
};

prototype.run = function (done) {
  if (!job.files) describe(this);
  const runner = run.call(this, done);
  const files = new Map(this.files.map((file) => [resolve(file), { passed: true, ms: 0 }]));
  const fileOf = (test: Suite): string => resolve(test.file ?? test.parent?.file ?? "");
  const of = (test: Suite): { passed: boolean; ms: number } | undefined => files.get(fileOf(test));
  runner.on("test end", (test) => Object.assign(of(test) ?? {}, { ms: (of(test)?.ms ?? 0) + (test.duration ?? 0) }));
  runner.on("fail", (test) => {
    // mocha does not say when a file ends, and the first red must not wait for the last file.
    if (of(test)?.passed) job.report({ file: fileOf(test), passed: false, ms: 0 });
    Object.assign(of(test) ?? {}, { passed: false });
  });
  runner.on("end", () => files.forEach((ended, file) => job.report({ file, ...ended })));
  return runner;
};
