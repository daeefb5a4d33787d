/** Finds out whether a branch changed what a check runs, as opposed to the code that the check looks at. */

import { posix } from "node:path";
import type { RunnableCheck } from "./checks.ts";

const INTERPRETERS = /^(?:sh|bash|dash|zsh|source|\.|node|tsx|ts-node|bun|deno|python3?|ruby|perl)$/;
/** With one of these, the files that follow are what is checked, not what does the checking. */
const TAKES_SUBJECTS = /^(?:--check|--test|-c|-m|-n|-e|-p|test|build)$/;
const TEST_FILE = /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|specs?)(?:[._-][^/]*)?\.\w+$/;

const SETTINGS_OF: Record<string, readonly string[]> = {
  npm: [".npmrc"],
  pnpm: [".npmrc", ".pnpmfile.cjs"],
  yarn: [".npmrc", ".yarnrc", ".yarnrc.yml"],
  bun: ["bunfig.toml"],
  make: ["Makefile", "makefile", "GNUmakefile"],
  just: ["justfile", "Justfile"],
};

function filesRunBy([program = "", ...args]: string[]): readonly string[] {
  if (program.includes("/")) return [program];
  const settings = SETTINGS_OF[program] ?? [];
  if (!INTERPRETERS.test(program)) return settings;
  const isShell = /sh$|^source$|^\.$/.test(program);
  if (!isShell && args.some((arg) => TAKES_SUBJECTS.test(arg))) return settings;
  const file = args.find((arg) => !arg.startsWith("-"));
  return file && (isShell || !TEST_FILE.test(file)) ? [...settings, file] : settings;
}

/** The files that are part of a check's command: the scripts it calls, and the settings of what runs them. */
export function commandFiles(check: RunnableCheck): string[] {
  return check.calls.flatMap(filesRunBy).map((path) => posix.normalize(path));
}

export function isEdited(before: RunnableCheck, after: RunnableCheck, changedPaths: ReadonlySet<string>): boolean {
  const text = ({ command, scripts }: RunnableCheck): string => JSON.stringify([command, scripts]);
  return text(before) !== text(after) || commandFiles(before).some((path) => changedPaths.has(path));
}
