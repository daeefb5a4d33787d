/** Works out which checks a gate runs, and with what command. A branch can add checks and never take one away. */

import type { Declarations } from "../config.ts";
import { readShellScript } from "./shell-script.ts";
import { shellWord, unique } from "../text.ts";
import { CANONICAL_CHECKS, type CanonicalCheck } from "./verdict.ts";

export const SCRIPT_SPELLINGS: Record<CanonicalCheck, readonly string[]> = {
  typecheck: [
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "types:check",
    "typecheck:all",
    "test:types",
    "tsc",
  ],
  build: ["build"],
  tests: ["test", "tests"],
};

export interface RunnableCheck {
  name: string;
  command: string;
  /** Every package script that the command reaches, `pre` and `post` ones included. */
  scripts: Record<string, string>;
  /** The words of every simple command in the command and those scripts. */
  calls: string[][];
}

export type Check = RunnableCheck | { name: string; command: null; why: string };

export const isCanonical = (name: string): name is CanonicalCheck =>
  (CANONICAL_CHECKS as readonly string[]).includes(name);

/** The checks that a repository adds to the canonical three. */
export function ownCheckNames({ config }: Declarations): string[] {
  return unique([...(config.gates ?? []), ...Object.keys(config.checks ?? {})]).filter((name) => !isCanonical(name));
}

/** Every check that `branch` must pass, canonical ones first. */
export function planChecks(
  branch: Declarations,
  trunk: Declarations,
  pinned: readonly string[],
  packageManager: string,
): Check[] {
  const names = unique([...CANONICAL_CHECKS, ...pinned, ...ownCheckNames(trunk), ...ownCheckNames(branch)]);
  const declared = { ...trunk.config.checks, ...branch.config.checks };
  return names.map((name) => resolveCheck(name, declared, branch.scripts, packageManager));
}

function resolveCheck(
  name: string,
  declared: Record<string, string>,
  scripts: Record<string, string>,
  packageManager: string,
): Check {
  const spellings = isCanonical(name) ? SCRIPT_SPELLINGS[name] : [name];
  const script = spellings.find((spelling) => Object.hasOwn(scripts, spelling));
  const command = Object.hasOwn(declared, name)
    ? declared[name]
    : script && `${packageManager} run ${shellWord(script)}`;
  if (command === undefined) {
    return {
      name,
      command: null,
      why: `There is no "${spellings[0]}" script in package.json, and no "checks.${name}" in wayari.json.`,
    };
  }
  const reached: Record<string, string> = {};
  const calls: string[][] = [];
  if (follow(command, scripts, reached, calls)) return { name, command, scripts: reached, calls };
  const shown = Object.values(reached).find(Boolean) ?? command;
  return { name, command: null, why: shown.trim() ? `Its command checks nothing: ${shown}` : "Its command is blank." };
}

const PACKAGE_MANAGERS = new Set(["npm", "pnpm", "yarn", "bun"]);
const SCRIPT_RUNNERS = new Set(["run-s", "run-p", "npm-run-all", "npm-run-all2"]);
const ELSEWHERE = /^(?:-r|-w|-ws|-C|-F|--(?:recursive|workspaces?|filter|prefix|cwd|dir)(?:=.*)?|workspaces?)$/;
const NPM_PLACEHOLDER = /^echo\s+\\?["']?Error: no test specified/;

/** The scripts of this package that one simple command starts. */
function scriptsCalledBy([program = "", ...args]: string[], scripts: Record<string, string>): string[] {
  const names = Object.keys(scripts);
  if (SCRIPT_RUNNERS.has(program)) {
    return names.filter((name) =>
      args.some((arg) => (arg.includes("*") ? name.startsWith(arg.split("*")[0] ?? "") : arg === name)),
    );
  }
  if (!PACKAGE_MANAGERS.has(program) || args.some((arg) => ELSEWHERE.test(arg))) return [];
  const [first, second] = args.filter((arg) => !arg.startsWith("-"));
  const target = first === "run" || first === "run-script" ? second : first === "t" ? "test" : first;
  const isBuiltIn = program === "bun" && (first === "test" || first === "build");
  return isBuiltIn ? [] : names.filter((name) => name === target);
}

function doesNothing([program, ...args]: string[]): boolean {
  if (program === "exit") return (args[0] ?? "0") === "0";
  // Only reached when the package has no such script.
  if (PACKAGE_MANAGERS.has(program ?? ""))
    return args.includes("--if-present") && !args.some((arg) => ELSEWHERE.test(arg));
  return program === undefined || /^(?:(?:\/usr)?\/bin\/)?(?:true|:|echo|printf|cd|pwd|set|export)$/.test(program);
}

/** Collects what a shell line reaches, and says whether any of it can find a fault. */
function follow(
  line: string,
  scripts: Record<string, string>,
  reached: Record<string, string>,
  calls: string[][],
): boolean {
  if (NPM_PLACEHOLDER.test(line)) return false;
  const { commands, plain } = readShellScript(line);
  let checksSomething = !plain;
  for (const words of commands) {
    calls.push(words);
    const called = scriptsCalledBy(words, scripts);
    if (called.length === 0) checksSomething ||= !doesNothing(words);
    for (const name of called.flatMap((script) => [script, `pre${script}`, `post${script}`])) {
      const text = scripts[name];
      if (text === undefined || Object.hasOwn(reached, name)) continue;
      reached[name] = text;
      // A real `pretest` does not make up for a `test` that does nothing.
      if (follow(text, scripts, reached, calls) && called.includes(name)) checksSomething = true;
    }
  }
  return checksSomething;
}
