/** The test runners that the gate can give an exact list of files. */

import { join, resolve } from "node:path";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import { USUAL_RESOLVING } from "../../core/checks/reach/paths.ts";
import type { RunnerName } from "../../core/checks/steps/tools.ts";
import { shellLine, shellWord } from "../../core/text.ts";
import { readText } from "../../system/files.ts";
import { readCache } from "../graph/graph.ts";
import { hook, resolveFrom, type Invocation, type Runner, type RunnerPlace } from "./runner.ts";

/** macOS allows a command about 1 MB. */
const MOST_ARGUMENTS = 3000;

const asWritten = ({ call }: RunnerPlace): string => [...call.options, ...call.subjects].join(" ");
const described = ({ folder }: RunnerPlace): Partial<Suite> | null => readCache(join(folder, "suite.json"));

const driveVitest = (place: RunnerPlace): Invocation => ({
  line: `node ${shellWord(hook("vitest"))} ${asWritten(place)}`,
});
const vitest: Runner = {
  needs: { name: "vitest", major: 3 },
  isRecorded: true,
  takesBatches: true,
  describe: driveVitest,
  suite: described,
  run: driveVitest,
};

const driveMocha = (place: RunnerPlace): Invocation => ({
  line: `mocha --require ${shellWord(hook("mocha"))} ${asWritten(place)}`,
});
const mocha: Runner = {
  needs: { name: "mocha", major: 9 },
  isRecorded: false,
  describe: driveMocha,
  suite: described,
  run: driveMocha,
};

interface JestProject {
  rootDir: string;
  setupFiles: string[];
  setupFilesAfterEnv: string[];
  snapshotSerializers: string[];
  moduleNameMapper: [string, string | string[]][];
  moduleDirectories: string[];
  moduleFileExtensions: string[];
  testEnvironmentOptions?: { customExportConditions?: string[] };
  modulePaths?: string[];
  transform: [string, string, object?][];
  testEnvironment: string;
  runner: string;
  automock: boolean;
  haste?: { defaultPlatform?: string };
  [path: string]: unknown;
}

interface JestSettings {
  configs: JestProject[];
  globalConfig: {
    collectCoverage: boolean;
    coverageThreshold?: object;
    reporters?: [string][];
    bail: number;
    [path: string]: unknown;
  };
}

/** The settings by which a project finds and compiles a module. */
const JEST_WAYS = [
  "moduleNameMapper",
  "moduleFileExtensions",
  "modulePaths",
  "resolver",
  "transform",
  "transformIgnorePatterns",
];

function jestSuite({ folder, cwd, call }: RunnerPlace): Partial<Suite> | null {
  const settings = readCache<JestSettings>(join(folder, "settings.json"));
  const tests = readCache<string[]>(join(folder, "tests.json"));
  if (!settings || !tests) return null;
  const { configs, globalConfig: global } = settings;
  const transforms = configs.flatMap(({ transform }) => transform.map(([, path]) => path));
  const named = call.options.flatMap(
    (option) => resolveFrom(cwd, resolve(cwd, option.replace(/^--config=/, ""))) ?? [],
  );
  const usual = [cwd, ...configs.map(({ rootDir }) => rootDir)]
    .flatMap((dir) =>
      ["jest.config", "babel.config", ".babelrc"].flatMap((name) =>
        ["", ".js", ".cjs", ".mjs", ".ts", ".json"].map((end) => join(dir, name + end)),
      ),
    )
    .filter((path) => readText(path) !== null);
  const hasPlugins = usual.some((path) => path.includes("babel") && /plugins|macros/.test(readText(path) ?? ""));
  const resolvesItself = configs.some(
    (one) =>
      one.resolver ||
      one.automock ||
      ![...one.moduleFileExtensions, ...(one.testEnvironmentOptions?.customExportConditions ?? [])].every((way) =>
        USUAL_RESOLVING.test(way),
      ) ||
      one.modulePaths?.length ||
      one.haste?.defaultPlatform ||
      one.moduleDirectories.length > 1,
  );
  const isOdd = (path: string): boolean => !/\/node_modules\/(?:babel-jest|ts-jest|@swc\/jest)\//.test(path);
  const tools = [...configs, global].flatMap((one) =>
    [
      "globalSetup",
      "globalTeardown",
      "resolver",
      "testEnvironment",
      "snapshotResolver",
      "testSequencer",
      "testRunner",
    ].map((key) => one[key]),
  );
  const decides =
    global.bail ||
    global.testResultsProcessor ||
    global.filter ||
    global.onlyChanged ||
    global.reporters?.some(([name]) => !/^(?:default|summary|github-actions)$|\/jest-junit\//.test(name)) ||
    configs.some(({ runner }) => !/(?:^|\/)jest-runner(?:\/|$)/.test(runner));
  return {
    tests,
    setup: configs.flatMap((one) => [...one.setupFiles, ...one.setupFilesAfterEnv, ...one.snapshotSerializers]),
    config: [...named, ...usual, ...transforms, ...tools.filter((path) => typeof path === "string")],
    aliases: configs.flatMap(({ moduleNameMapper }) =>
      moduleNameMapper.flatMap(([pattern, targets]) =>
        // jest replaces the whole specifier, whatever part of it matched.
        [targets].flat().map((replacement) => ({ pattern: `^.*?(?:${pattern}).*$`, flags: "", replacement })),
      ),
    ),
    checksTypes: transforms.some((path) => !/\/node_modules\/(?:babel-jest|@swc\/jest)\//.test(path)),
    sharesNode: true,
    mixed: new Set(configs.map((one) => JSON.stringify(JEST_WAYS.map((key) => one[key])))).size > 1,
    foreign: transforms.some(isOdd) || hasPlugins ? "a transform" : resolvesItself ? "jest's way of resolving" : null,
    whole:
      global.collectCoverage && global.coverageThreshold
        ? "its coverage has thresholds"
        : decides
          ? "its config changes how files are run"
          : null,
  };
}

const jest: Runner = {
  needs: { name: "jest", major: 29 },
  takesCache: true,
  mostFiles: MOST_ARGUMENTS,
  isRecorded: true,
  describe(place) {
    const to = (name: string): string => shellWord(join(place.folder, name));
    const line = `jest ${asWritten(place)} --cacheDirectory=${shellWord(place.cache)} --no-watchman`;
    return {
      line: `${line} --showConfig > ${to("settings.json")} && ${line} --listTests --json > ${to("tests.json")}`,
    };
  },
  suite: jestSuite,
  run({ call, cache }, files) {
    const options = call.options.filter((option) => !option.includes("coverage"));
    const own = [
      `--cacheDirectory=${cache}`,
      "--no-watchman",
      "--coverage=false",
      "--reporters=default",
      `--reporters=${hook("jest")}`,
    ];
    return { line: `jest ${options.join(" ")} ${shellLine([...own, "--runTestsByPath", ...files])}` };
  },
};

const node: Runner = {
  mostFiles: MOST_ARGUMENTS,
  isRecorded: true,
  describe: (place) => ({ line: `node ${asWritten(place)}`, preloads: [hook("node")] }),
  suite({ call, cwd }, ended) {
    const own = call.preloads.filter((name) => /^[./]/.test(name));
    return {
      tests: ended,
      setup: own.map((name) => resolveFrom(cwd, name) ?? resolve(cwd, name)),
      checksTypes: call.preloads.some((name) => name.includes("ts-node")),
      foreign: call.preloads.find((name) => !own.includes(name) && !/^tsx(?:\/|$)/.test(name)) ?? null,
    };
  },
  run({ call }, files) {
    // From Node 21 on, each argument is a glob.
    const names = `case $(node -v) in v20.*|v1?.*) set -- ${shellLine(files)};; *) set -- ${shellLine(files.map((file) => file.replace(/[[*?({]/g, "[$&]")))};; esac`;
    return { line: `${names}\nnode ${call.options.join(" ")} "$@"`, preloads: [hook("node")] };
  },
};

export const RUNNERS: Record<RunnerName, Runner> = { vitest, jest, mocha, node };
