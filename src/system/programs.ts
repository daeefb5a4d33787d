/** The system programs that Wayari needs, and how to get one that is missing. */

import { statSync } from "node:fs";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { attempt, complaint, findProgram, type Ran } from "./process.ts";

const INSTALLERS: Record<string, string[]> = {
  brew: ["brew", "install"],
  "apt-get": ["apt-get", "install", "-y"],
  dnf: ["dnf", "install", "-y"],
  pacman: ["pacman", "-S", "--noconfirm"],
  apk: ["apk", "add"],
};

/** The line that installs a system package here. It starts with `sudo` where it needs a password. */
export function installLine(name: string, env: Env): string {
  const manager =
    Object.keys(INSTALLERS).find((candidate) => findProgram(candidate, env)) ??
    (process.platform === "darwin" ? "brew" : "apt-get");
  const packageName = name === "gh" && (manager === "pacman" || manager === "apk") ? "github-cli" : name;
  const sudo = manager === "brew" || process.getuid?.() === 0 ? [] : ["sudo"];
  return [...sudo, ...(INSTALLERS[manager] ?? []), packageName].join(" ");
}

/** npm 12 runs a package's install script only when told to, and Claude Code has no binary without its own. */
export const INSTALL_CLAUDE_CODE =
  "npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code";

/** Whether a line only installs one package, with no password and no sign-in. */
export function isUnattendedInstall(line: string): boolean {
  if (line === INSTALL_CLAUDE_CODE) return true;
  const starts = [...Object.values(INSTALLERS).map((words) => words.join(" ")), "npm install --global"];
  return starts.some((start) => line.startsWith(`${start} `) && /^[@\w][\w@/.-]*$/.test(line.slice(start.length + 1)));
}

/** The line that opens a file in the person's editor. */
export const editLine = (path: string): string => `\${EDITOR:-vi} ${shellWord(path)}`;

/** The program's path. */
export function requireProgram(name: string, env: Env): string {
  return (
    findProgram(name, env) ??
    refuse(`no-${name}`, `${name} is not installed, or not on the PATH.`, installLine(name, env))
  );
}

function rankOf(version: string): number {
  const [major = 0, minor = 0] = version.split(".").map((part) => Number.parseInt(part));
  return major * 100 + minor;
}

/** What each program that passed said, by its path and the time that its file last changed. */
const passed = new Map<string, Ran>();

/** The program's version, when it is new enough. A build from a development branch has no number, and passes. */
async function requireVersion(name: string, flag: string, oldest: string, env: Env): Promise<string> {
  const path = requireProgram(name, env);
  const key = `${path} ${statSync(path).ctimeMs}`;
  const ran = passed.get(key) ?? (await attempt(name, [flag], { env }));
  if (ran.code !== 0) refuse(`${name}-failed`, `${name} does not run: ${complaint(ran)}`, `${name} ${flag}`);
  const version = /(?<=^(?:git version|tmux) )\d+(?:\.\d+)+[a-z]?/.exec(ran.stdout)?.[0];
  if (version && rankOf(version) < rankOf(oldest))
    refuse(`old-${name}`, `Wayari needs ${name} ${oldest} or newer, and this is ${version}.`, installLine(name, env));
  passed.set(key, ran);
  return version ?? ran.stdout.trim().replace(`${name} `, "");
}

/** `git merge-tree --write-tree` came with 2.38. */
export const requireGit = (env: Env): Promise<string> => requireVersion("git", "--version", "2.38", env);

/** `copy-mode -q`, without which nothing can be typed to an agent, came with 3.2. */
export const requireTmux = (env: Env): Promise<string> => requireVersion("tmux", "-V", "3.2", env);
