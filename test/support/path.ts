/** The PATH that tests give to Wayari. */

import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";

const AGENT_CLIS = fileURLToPath(new URL("../agent-clis/node_modules/.bin", import.meta.url));

/** Agent CLIs come only from the tests' own manifest, never from the machine. */
const AGENT_PROGRAMS = ["claude", "codex"];

export function programPath(name) {
  const fromCondaForge = fileURLToPath(new URL(`../../node_modules/.cache/${name}/bin`, import.meta.url));
  const path = AGENT_PROGRAMS.includes(name) ? AGENT_CLIS : `${process.env.PATH}:${fromCondaForge}`;
  return which.sync(name, { path, nothrow: true });
}

/** A folder of links to the machine's programs, so that a test can leave some out and no agent CLI slips in. */
export function linkPrograms(folder, { without, agents }) {
  mkdirSync(folder);
  const linked = new Set([...without, ...AGENT_PROGRAMS, "wayari"]);
  for (const dir of [dirname(process.execPath), ...process.env.PATH.split(":")].filter(
    (path) => existsSync(path) && !/node_modules|shims/.test(path),
  )) {
    for (const name of readdirSync(dir).filter((program) => !linked.has(program))) {
      linked.add(name);
      symlinkSync(join(dir, name), join(folder, name));
    }
  }
  for (const name of agents) symlinkSync(programPath(name), join(folder, name));
}

/** Vitest's global set-up: one such folder serves every test that leaves nothing out. */
export function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "wy-programs-"));
  linkPrograms(join(folder, "bin"), { without: [], agents: [] });
  provide("programs", join(folder, "bin"));
  return () => rmSync(folder, { recursive: true });
}
