/** Finds out whether a branch changed what a check runs, as opposed to the code that the check looks at. */

import { posix } from "node:path";
import type { RunnableCheck } from "./checks.ts";
import { readShellScript, SHELLS } from "./shell-script.ts";
import { unique } from "../text.ts";

const INTERPRETERS = /^(?:node|tsx|ts-node|bun|deno|python3?|ruby|perl)$/;
/** With one of these, the files that follow are what is checked, not what does the checking. */
const TAKES_SUBJECTS = /^(?:--check|--test|-c|-m|-n|-e|-p|test|build)$/;
const TEST_FILE = /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|specs?)(?:[._-][^/]*)?\.\w+$/;

/** `scripts/test.mjs` starts the tests, whatever its name suggests. */
const TOOL_FILE = /(?:^|\/)(?:scripts?|tools?|bin|\.?ci)\/|(?:^|\/)run[^/]*$/;
const TAKES_A_VALUE = /^(?:-r|--require|--import|--loader|--env-file|-[a-z]*o|-W|-X|run)$/;
/** Any argument of these may name a package script, here or in a workspace. */
const STARTS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|node|turbo|nx|lerna|concurrently|run-[sp]|npm-run-all2?)$/;

const SETTINGS_OF: Record<string, readonly string[]> = {
  npm: [".npmrc"],
  pnpm: [".npmrc", ".pnpmfile.cjs"],
  yarn: [".npmrc", ".yarnrc", ".yarnrc.yml"],
  bun: ["bunfig.toml"],
  make: ["Makefile", "makefile", "GNUmakefile"],
  just: ["justfile", "Justfile"],
};

function filesRunBy([program = "", ...args]: string[]): readonly string[] {
  const isShell = SHELLS.test(program) || program === "source" || program === ".";
  const name = posix.basename(program);
  const own = program.includes("/") ? [program] : [];
  const settings = [...own, ...(Object.hasOwn(SETTINGS_OF, name) ? (SETTINGS_OF[name] ?? []) : [])];
  if (name === "make") return [...settings, ...args.filter((_, index) => args[index - 1] === "-f")];
  if (!isShell && (!INTERPRETERS.test(name) || args.some((arg) => TAKES_SUBJECTS.test(arg)))) return settings;
  const file = args.find(
    (arg, index) => !/^-|^run$/.test(arg) && (args[index - 1] === "run" || !TAKES_A_VALUE.test(args[index - 1] ?? "")),
  );
  return file && (isShell || TOOL_FILE.test(file) || !TEST_FILE.test(file)) ? [...settings, file] : settings;
}

/** The folders that a command may move the ones after it into. */
function foldersOf([program, ...args]: string[]): string[] {
  return args.filter((_, index) => program === "cd" || /^(?:-C|--prefix|--cwd|--dir)$/.test(args[index - 1] ?? ""));
}

export interface CommandParts {
  /** The scripts that a check calls, and the settings of what runs them. Some may not exist. */
  files: string[];
  /** The package scripts that it may start, in any package. */
  scriptNames: string[];
}

/** Everything that is part of a check's command, through package scripts and shell scripts at any depth. */
export async function commandParts(
  check: RunnableCheck,
  scripts: Record<string, string>,
  read: (path: string) => Promise<string | null>,
): Promise<CommandParts> {
  const files = new Set<string>();
  const scriptNames = new Set(Object.keys(check.scripts));
  const folders = new Set(["."]);
  // A set's iterator also visits what is added meanwhile.
  const calls = new Set(check.calls);
  const follow = (text: string): void => readShellScript(text).commands.forEach((words) => calls.add(words));
  for (const words of calls) {
    for (const folder of foldersOf(words)) folders.add(folder);
    const names = STARTS_SCRIPTS.test(words[0] ?? "") ? words.slice(1).flatMap((word) => word.split(/\s+/)) : [];
    for (const name of names.map((word) => word.replace(/^(?:npm|pnpm|yarn):/, ""))) {
      if (!scriptNames.has(name) && Object.hasOwn(scripts, name)) follow(scripts[name] ?? "");
      scriptNames.add(name);
    }
    // `"$(dirname "$0")/lint.sh"` is looked for in every folder met so far.
    const named = filesRunBy(words).map((file) => file.replace(/^.*\$[^/]*\//, ""));
    const paths = named.flatMap((file) => [...folders].map((folder) => posix.join(folder, file)));
    for (const path of unique(paths).filter((candidate) => !files.has(candidate))) {
      files.add(path);
      const text = await read(path);
      if (text === null || !(path.endsWith(".sh") || /^#!.*\b(?:ba|da|z)?sh\b/.test(text))) continue;
      folders.add(posix.dirname(path));
      follow(text);
    }
  }
  return { files: [...files], scriptNames: [...scriptNames] };
}

export function isReworded(before: RunnableCheck, after: RunnableCheck): boolean {
  const text = ({ command, scripts }: RunnableCheck): string => JSON.stringify([command, scripts]);
  return text(before) !== text(after);
}
