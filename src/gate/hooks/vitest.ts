/** Runs the project's own vitest on an exact list of files. Its command line only takes substrings. */

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { TestModule, TestProject, TestSpecification, Vitest } from "vitest/node";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import { USUAL_RESOLVING } from "../../core/checks/reach/paths.ts";
import { takeJob } from "./job.ts";

const OWN_PLUGINS = /^(?:vite[:-]|vitest|builtin:|alias$|commonjs$|native:)/;
const FOREIGN_PLUGINS = /^vite[:-](?:plugin|vue|react-babel$)/;
const LOOK_MS = 25;
const job = takeJob();

const load = createRequire(join(process.cwd(), "/"));

const isInstalled = (name: string): boolean =>
  (load.resolve.paths(name) ?? []).some((folder) => existsSync(join(folder, name)));

function wholeReason({ config, projects }: Vitest): string | null {
  const configs = projects.map((project) => project.config);
  const { enabled, thresholds, provider } = config.coverage as {
    enabled: boolean;
    thresholds?: object;
    provider: string;
  };
  if (enabled && !isInstalled(`@vitest/coverage-${provider}`)) return "its coverage has no known provider";
  if (enabled && Object.keys(thresholds ?? {}).length > 0) return "its coverage has thresholds";
  if (configs.some(({ browser }) => browser?.enabled)) return "it runs in a browser";
  if (config.changed || config.related || config.shard || config.bail) return "its config chooses which files run";
  if (config.reporters.some((reporter) => !Array.isArray(reporter) || /[./]/.test(reporter[0])))
    return "it has a reporter of its own";
  return null;
}

const waysOf = ({ resolve, plugins, esbuild }: TestProject["vite"]["config"]): string =>
  JSON.stringify([resolve, esbuild, plugins.map(({ name }) => name)], (_, value: unknown) =>
    value instanceof RegExp ? String(value) : value,
  );

const isTypeTest = ({ pool }: TestSpecification): boolean => pool === "typescript";

function describe(vitest: Vitest, specifications: TestSpecification[]): Suite {
  const projects = [...new Set([vitest.getRootProject(), ...vitest.projects])];
  const plugins = projects.flatMap(({ vite }) => vite.config.plugins.map(({ name }) => name));
  const foreign = plugins.find((name) => !OWN_PLUGINS.test(name) || FOREIGN_PLUGINS.test(name));
  const aliases = projects.flatMap(({ vite }) => vite.config.resolve.alias);
  const environment = projects
    .map(({ config }) => config.environment)
    .find((name) => !/^(?:node|jsdom|happy-dom|edge-runtime)$/.test(name));
  const injects = projects.some(({ vite }) =>
    /"jsxInject"/.test(JSON.stringify([vite.config.esbuild, vite.config.oxc])),
  );
  const ways = projects.flatMap(({ vite: { config } }) => [
    ...config.resolve.extensions,
    ...config.resolve.mainFields,
    ...config.resolve.conditions,
    ...(config.ssr.resolve?.conditions ?? []),
  ]);
  const resolvesItself =
    injects || !ways.every((way) => USUAL_RESOLVING.test(way)) || aliases.some(({ customResolver }) => customResolver);
  return {
    tests: specifications.filter((one) => !isTypeTest(one)).map(({ moduleId }) => moduleId),
    ...(specifications.some(isTypeTest) && { hasTypeTests: true }),
    setup: projects.flatMap(({ config }) =>
      [
        ...config.setupFiles,
        ...config.snapshotSerializers,
        config.runner ?? [],
        typeof config.diff === "string" ? config.diff : [],
      ].flat(),
    ),
    config: projects.flatMap(({ vite, config }) =>
      [vite.config.configFile ?? [], vite.config.configFileDependencies, config.globalSetup ?? []].flat(),
    ),
    aliases: aliases.map(({ find, replacement }) =>
      typeof find === "string"
        ? {
            pattern: `^${find.replace(/[^\w/]/g, "\\$&")}${find.endsWith("/") ? "" : "(?=/|$)"}`,
            flags: "",
            replacement,
          }
        : { pattern: find.source, flags: find.flags.replace(/[gy]/g, ""), replacement },
    ),
    shared: projects.some(
      ({ config }) =>
        !config.isolate ||
        /"(?:isolate":false|single\w+":true)/.test(JSON.stringify(Reflect.get(config, "poolOptions") ?? {})),
    ),
    checksTypes: false,
    mixed: new Set(vitest.projects.map(({ vite }) => waysOf(vite.config))).size > 1,
    foreign: foreign
      ? `the plugin ${foreign}`
      : environment
        ? `the environment ${environment}`
        : resolvesItself
          ? "its config"
          : null,
    whole: wholeReason(vitest),
  };
}

async function runBatches(vitest: Vitest, specifications: TestSpecification[]): Promise<void> {
  const configs = [vitest.config, ...vitest.projects.map(({ config }) => config)];
  // Left to itself, vitest keeps one core free. Before version 4, a pool kept the size that it started with.
  const mayWiden =
    Number.parseInt(vitest.version) >= 4 &&
    configs.every(({ maxWorkers, globalSetup }) => !maxWorkers && [globalSetup ?? []].flat().length === 0);
  if (process.env.NODE_COMPILE_CACHE)
    for (const { config } of vitest.projects)
      if (config.pool === "forks") config.execArgv?.push("--require", join(__dirname, "code-cache.js"));
  for (const { files, needsBuild, contends, workers } of job.batches ?? []) {
    if (needsBuild) while (!job.hasCome("built")) await sleep(LOOK_MS);
    if (contends) while (!job.hasCome("alone")) await sleep(LOOK_MS);
    if (mayWiden) Object.assign(vitest.config, { maxWorkers: workers });
    const wanted = new Set(files);
    await vitest.runTestSpecifications(specifications.filter(({ moduleId }) => wanted.has(moduleId)));
  }
}

async function main(): Promise<void> {
  const entry = load.resolve("vitest/node");
  const api = (await import(pathToFileURL(entry).href)) as typeof import("vitest/node");
  const { filter, options } = api.parseCLI(["vitest", "run", ...process.argv.slice(2)]);
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  // With no thresholds, coverage decides nothing.
  const coverage = job.files ? { coverage: { enabled: false } } : {};
  const vitest = await api.createVitest("test", { ...options, ...coverage, watch: false });
  const specifications = await vitest.getRelevantTestSpecifications(filter);
  if (!job.files) {
    job.describe(describe(vitest, specifications));
    await vitest.close();
    process.exit();
  }
  (Reflect.get(vitest, "reporters") as object[]).push({
    onTestModuleEnd(module: TestModule) {
      const { duration, collectDuration } = module.diagnostic();
      job.report({ file: module.moduleId, passed: module.ok(), ms: Math.round(duration + collectDuration) });
    },
  });
  await (vitest.standalone ?? vitest.init).call(vitest);
  if (job.typeTests) await vitest.runTestSpecifications(specifications.filter(isTypeTest));
  else
    await runBatches(
      vitest,
      specifications.filter((one) => !isTypeTest(one)),
    );
  await vitest.exit();
}

main().catch((error: unknown) => {
  process.stderr.write(`${error instanceof Error ? error.stack : String(error)}\n`);
  process.exit(1);
});
