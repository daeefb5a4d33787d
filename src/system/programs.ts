/** The system programs that Wayari needs, and how to get one that is missing. */

import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { shellWord } from "../core/text.ts";
import { attempt, findProgram } from "./process.ts";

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

export function requireProgram(name: string, env: Env): void {
  if (!findProgram(name, env))
    refuse(`no-${name}`, `${name} is not installed, or not on the PATH.`, installLine(name, env));
}

/** `git merge-tree --write-tree` came with this version. */
const OLDEST_GIT = "2.38";

/** The version of git, when it is new enough. */
export async function requireGit(env: Env): Promise<string> {
  requireProgram("git", env);
  const version = /\d+(?:\.\d+)+/.exec((await attempt("git", ["--version"], { env })).stdout)?.[0] ?? "0";
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major * 100 + minor < Number(OLDEST_GIT) * 100) {
    refuse("old-git", `Wayari needs git ${OLDEST_GIT} or newer, and this is ${version}.`, installLine("git", env));
  }
  return version;
}
