/** Finds how a checkout installs its dependencies, without changing its lockfile. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { detect, resolveCommand } from "package-manager-detector";
import { LOCKS } from "package-manager-detector/constants";
import { Refused } from "../core/refusal.ts";
import { shellLine } from "../core/text.ts";
import { parseManifest, type Manifest } from "../store/declarations.ts";
import { readText } from "../system/files.ts";

const JS_LOCKFILES = Object.keys(LOCKS).filter((name) => !name.includes("workspace"));

export const LOCKFILES = [
  ...JS_LOCKFILES,
  "uv.lock",
  "poetry.lock",
  "go.sum",
  "Cargo.lock",
  "Gemfile.lock",
  "composer.lock",
];

/** The files, in any folder, whose change calls for another install. */
export const DEPENDENCY_FILES = [
  ...LOCKFILES,
  "pnpm-workspace.yaml",
  "package.json",
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".pnpmfile.cjs",
  "bunfig.toml",
  // patch-package applies these after an install, and no lockfile names them.
  "patches/*.patch",
  ".gitmodules",
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "requirements*.txt",
  "requirements/*.txt",
  "uv.toml",
  ".python-version",
  "Pipfile.lock",
  "pdm.lock",
];

const WITHOUT_LOCKFILE: Record<string, string> = {
  npm: "npm install --no-package-lock",
  pnpm: "pnpm install --no-lockfile",
  yarn: "yarn install --no-lockfile",
  bun: "bun install --no-save",
};

const detectIn = (dir: string): ReturnType<typeof detect> =>
  detect({ cwd: dir, stopDir: dir, strategies: ["packageManager-field", "lockfile"] });

export async function packageManagerOf(dir: string): Promise<string> {
  return (await detectIn(dir))?.name ?? "npm";
}

/** A broken manifest installs nothing. The gate then goes red on it, which a builder can mend. */
function manifestIn(dir: string): Manifest {
  try {
    return parseManifest(readText(join(dir, "package.json")));
  } catch (error) {
    if (error instanceof Refused) return {};
    throw error;
  }
}

async function javascriptInstall(dir: string): Promise<string | null> {
  const has = (name: string): boolean => existsSync(join(dir, name));
  const manifest = manifestIn(dir);
  const needs = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "workspaces"];
  if (!has("pnpm-workspace.yaml") && needs.every((key) => Object.keys(manifest[key] ?? {}).length === 0)) return null;
  const { agent, name } = (await detectIn(dir)) ?? ({ agent: "npm", name: "npm" } as const);
  const frozen = JS_LOCKFILES.some(has) ? resolveCommand(agent, "frozen", []) : null;
  const line = frozen ? shellLine([frozen.command, ...frozen.args]) : (WITHOUT_LOCKFILE[agent] ?? `${name} install`);
  return name === "npm" ? `${line} --no-audit --no-fund --prefer-offline` : line;
}

/** Go and Cargo fetch what they need as they build, so they have no line here. */
export async function installLines(dir: string): Promise<string[]> {
  const python = existsSync(join(dir, "uv.lock")) ? "uv sync --frozen" : null;
  return [await javascriptInstall(dir), python].filter((line) => line !== null);
}
