/** What the gate knows of the tools that checks call. */

import type { Step } from "./steps.ts";

export type RunnerName = "vitest" | "jest" | "mocha" | "node";

export interface RunnerCall {
  runner: RunnerName;
  /** Its options, as written. */
  options: string[];
  /** The files, folders or patterns that it names, as written. */
  subjects: string[];
  /** The values of the options that load a module first. */
  preloads: string[];
}

/** Options with which each test file still passes or fails by itself. Any other runs the command as written. */
const OPTIONS: Record<RunnerName, { flags: RegExp; valued: RegExp }> = {
  vitest: {
    flags:
      /^--(?:run|no-watch|watch=false|coverage|no-coverage|coverage\.enabled(?:=\w+)?|globals|silent(?:=\S+)?|passWithNoTests|no-color|dom|(?:no-)?isolate|no-file-parallelism|allowOnly|typecheck(?:\.enabled)?)$/,
    valued:
      /^(?:-c|-r|--(?:config|root|dir|project|environment|pool|mode|testTimeout|hookTimeout|maxWorkers|reporter))$/,
  },
  jest: {
    flags:
      /^(?:-i|--(?:ci|coverage(?:=\w+)?|no-coverage|runInBand|verbose|silent|passWithNoTests|forceExit|detectOpenHandles|colors?|no-cache|watch(?:All)?=false|no-watchman))$/,
    valued: /^(?:-c|-w|--(?:config|maxWorkers|testTimeout|env|rootDir))$/,
  },
  mocha: {
    flags: /^(?:-c|--(?:recursive|exit|colors?|check-leaks|forbid-only|forbid-pending|full-trace|enable-source-maps))$/,
    valued: /^(?:-[rRtus]|--(?:require|reporter|timeout|ui|slow|config|extension|file|ignore|exclude|spec))$/,
  },
  node: {
    flags:
      /^--(?:test|test-force-exit|enable-source-maps|no-warnings|expose-gc|experimental-(?:strip-types|transform-types|vm-modules|test-module-mocks|test-snapshots))$/,
    valued: /^(?:-r|--(?:require|import|test-concurrency|test-timeout|test-reporter|disable-warning))$/,
  },
};

export function runnerCall({ words, written }: Step): RunnerCall | null {
  const runner = words[0]?.replace(/^(?:\.\/)?node_modules\/\.bin\//, "") ?? "";
  if (!Object.hasOwn(OPTIONS, runner)) return null;
  const call: RunnerCall = { runner: runner as RunnerName, options: [], subjects: [], preloads: [] };
  const { flags, valued } = OPTIONS[call.runner];
  if (runner === "vitest" && /^(?:watch|dev|related|bench|list|init|typecheck)$/.test(words[1] ?? "")) return null;
  for (let at = runner === "vitest" && words[1] === "run" ? 2 : 1; at < words.length; at += 1) {
    const word = words[at] ?? "";
    const [name = "", inline] = word.split(/=(.*)/s);
    if (!word.startsWith("-")) call.subjects.push(written[at] ?? "");
    // Node takes what follows a file as that file's arguments.
    else if (runner === "node" && call.subjects.length > 0) return null;
    else if (flags.test(word)) call.options.push(written[at] ?? "");
    else if (valued.test(name)) {
      const value = inline ?? words[at + 1] ?? "";
      if (name.endsWith("reporter") && !/^(?:default|verbose|dot|spec|tap|min|list|progress)$/.test(value)) return null;
      if (/^(?:-r|--require|--import)$/.test(name) && runner !== "vitest") call.preloads.push(value);
      call.options.push(...written.slice(at, inline === undefined ? (at += 1) + 1 : at + 1));
    } else return null;
  }
  return runner === "node" && !call.options.includes("--test") ? null : call;
}

/** The tsconfig that a plain, single run of `tsc` reads, relative to the step's folder. */
export function tscProject({ words: [program, ...args] }: Step): string | null {
  const at = args.findIndex((arg) => arg === "-p" || arg === "--project");
  const others = args.filter((_, index) => at < 0 || (index !== at && index !== at + 1));
  if (program !== "tsc" || !others.every((arg) => /^--(?:noEmit|pretty|skipLibCheck|strict|incremental)$/.test(arg)))
    return null;
  const project = at < 0 ? "." : (args[at + 1] ?? ".");
  return project.endsWith(".json") ? project : `${project}/tsconfig.json`;
}

const SYNTAX_CHECK = /^node --check |^echo(?: |$)/;

/** It reads at most the file that it names. */
export const checksSyntax = ({ words }: Step): boolean => SYNTAX_CHECK.test(words.join(" "));

const READS_ONLY = [
  /^(?:tsc|tsgo|vue-tsc)(?= )(?!.* (?:-b|--build)\b).* --noEmit(?: (?!false)|$)/,
  /^(?:eslint|oxlint|tsd|knip|publint|mypy|pyright|ruff check|go vet|biome (?:check|lint|ci))(?: |$)(?!.*--(?:fix|write|apply|output-file)|.*-o )/,
  /^(?:prettier|oxfmt)(?= ).* (?:--check|-c)(?: |$)(?!.*--write)/,
  SYNTAX_CHECK,
];

/** It writes nothing that another check reads. */
export const onlyReads = ({ words }: Step): boolean => READS_ONLY.some((pattern) => pattern.test(words.join(" ")));

const COMPILERS = /^(?:tsc|tsgo|tsup|tsdown|esbuild|rollup|rolldown|swc|babel|unbuild|vite build)(?: |$)/;
const FILE_TOOLS = /^(?:rm|rimraf|premove|mkdir|cp|chmod|touch|test|true|echo)(?: |$)/;

export const compiles = ({ words }: Step): boolean => COMPILERS.test(words.join(" "));

/** It reads nothing but what its words name. */
export const handlesFiles = ({ words }: Step): boolean => FILE_TOOLS.test(words.join(" "));

/** All that it does for the tests is to write files, which the gate can see. */
const builds = (step: Step): boolean =>
  compiles(step) ||
  handlesFiles(step) ||
  /^(?:pre|post)?build$/.test(step.script?.name ?? "") ||
  /^(?:(?:npm|pnpm|yarn|bun|turbo) run|nx run-many -t) build$/.test(step.words.join(" "));

/** It overrides the variable by which the gate keeps turbo from replaying, so only a check that runs whole is safe from that. */
const mayReplay = ({ words, env }: Step): boolean =>
  "TURBO_FORCE" in env || /\bturbo\b.* --force[= ]false/.test(words.join(" "));

/** Whether a command's test runners may be given fewer files: nothing else in it feeds them unseen, or reads their reports. */
export function canNarrow(steps: readonly Step[]): boolean {
  return (
    steps.some(runnerCall) &&
    !steps.some(mayReplay) &&
    steps.every((step) => runnerCall(step) || onlyReads(step) || builds(step))
  );
}
