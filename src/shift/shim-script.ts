/** The programs that come first on a pane's PATH. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { READ_FIRST } from "../core/crew/briefing.ts";
import type { Env } from "../core/environment.ts";
import { taskPath } from "../core/names.ts";
import { shellLine, shellWord } from "../core/text.ts";
import { findProgram } from "../system/process.ts";
import { gitFaultFile, SHIFT_VARIABLE, type Sitter } from "./folder.ts";
import { unreadMark } from "./inbox.ts";

export const shimFolder = (folder: string): string => join(folder, "bin");

/** `command` keeps a name that the shell holds read-only from ending the script. */
export function exported(env: Env): string {
  return Object.entries(env)
    .map(([name, value]) => `command export ${shellWord(`${name}=${value}`)}`)
    .join("\n");
}

function writeScript(folder: string, name: string, lines: (string | false)[]): void {
  writeFileSync(join(shimFolder(folder), name), `#!/bin/sh\n${lines.filter(Boolean).join("\n")}\n`, { mode: 0o700 });
}

/** The shim carries its own `bearings`, for agents that clear the environment of their commands. */
export function writeShim(
  folder: string,
  { seat, member, worktree }: Sitter,
  bearings: Env,
  self: readonly string[],
): void {
  const lockIndex = shellLine(["git", "-C", worktree, "add", "--dry-run", "--force", "--", taskPath(member)]);
  writeScript(folder, "wayari", [
    exported(bearings),
    // An agent confirms a message at once, and shows it to the model only with the next tool result.
    `if [ "$1" = done ] && /bin/rm ${shellWord(unreadMark(folder))} 2>/dev/null; then echo ${shellWord(READ_FIRST)}; exit 1; fi`,
    // Only from the agent's side of a sandbox can it be seen that git cannot write.
    seat === "builder" && `[ "$1" != done ] || LC_ALL=C ${lockIndex} >${shellWord(gitFaultFile(folder))} 2>&1`,
    `exec ${shellLine(self)} "$@"`,
  ]);
}

/** Flags may stand between a command and its verb. */
const verbs = (commands: string[], names: string[]): string[] =>
  commands.flatMap((command) => names.flatMap((name) => [`*" ${command} ${name} "*`, `*" ${command} -"*" ${name} "*`]));

const REST_MERGES = ["/merge", "/merges", "/merge-async"].map((path) => `*" api "*${path}[\\ ?]*`);
const MUTATIONS = ["mergePullRequest", "enablePullRequestAutoMerge", "enqueuePullRequest", "mergeBranch"];

/** By forge CLI, shell patterns for the arguments that merge. */
const MERGES = {
  gh: [...verbs(["pr"], ["merge"]), ...REST_MERGES, ...MUTATIONS.map((name) => `*" api "*${name}*`)],
  tea: [...verbs(["pulls", "pull", "pr"], ["merge", "m"]), ...REST_MERGES],
  fj: verbs(["pr"], ["merge"]),
};

/** A forge's CLI keeps a sign-in of its own, so taking the tokens out of a pane does not stop it from merging. */
export function writeMergeGuards(folder: string, env: Env): void {
  for (const [name, patterns] of Object.entries(MERGES)) {
    const program = findProgram(name, env);
    if (!program) continue;
    writeScript(folder, name, [
      // A test suite that gives it an environment of its own is talking to a forge of its own.
      `[ -n "$${SHIFT_VARIABLE}" ] || exec ${shellWord(program)} "$@"`,
      `case " $* " in ${patterns.join("|")})`,
      `  echo "Wayari: agents never merge. Ask with: wayari request-act merge" >&2; exit 1;;`,
      "esac",
      `exec ${shellWord(program)} "$@"`,
    ]);
  }
}
