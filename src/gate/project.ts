/** Reads a checkout's packages and workspace, and runs a step as its package manager would have. */

import { appendFileSync, existsSync, realpathSync, writeFileSync } from "node:fs";
import { randomUUID } from "node:crypto";
import { dirname, join, posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import picomatch from "picomatch";

import { parseDocument } from "yaml";
import type { Env } from "../core/environment.ts";
import type { Step } from "../core/checks/steps/steps.ts";
import type { Package, Project, TaskSettings } from "../core/checks/steps/workspaces.ts";
import { shellWord } from "../core/text.ts";
import { readText } from "../system/files.ts";
import { findProgram } from "../system/process.ts";
import { runShell, type ShellResult } from "../system/shell.ts";
import type { Files } from "./graph/graph.ts";
import type { Ground } from "./ground.ts";
import { logName } from "./job-files.ts";

type Json = Record<string, unknown>;

const SCRIPT_SETTINGS =
  /node[-_]?options|script[-_]?shell|ignore[-_]?scripts *[=:] *true|shell[-_]?emulator|pre[-_]?post[-_]?scripts|use[-_]?node[-_]?version|include[-_]?workspace[-_]?root|^\s*workspaces?\s*=|injectEnvironmentFiles|^\[run\]/im;

export function readJsonc(path: string): Json {
  const value: unknown = parseJsonc(readText(path) ?? "");
  return typeof value === "object" && value !== null ? (value as Json) : {};
}

function packageIn(dir: string, manifest: Json): Package {
  const scripts = Object.entries(manifest.scripts ?? {}).filter(([, line]) => typeof line === "string");
  const needs = ["dependencies", "devDependencies", "peerDependencies"].flatMap((key) =>
    Object.keys(manifest[key] ?? {}),
  );
  const { name, version } = manifest as { name?: string; version?: string };
  return { dir, name, version, scripts: Object.fromEntries(scripts), needs };
}

export function projectOf({ root, blobs }: Files, env: Env): Project {
  const paths = [...blobs.keys()];
  const text = (path: string): string => readText(join(root, path)) ?? "";
  const manifests = new Map(
    paths
      .filter((path) => posix.basename(path) === "package.json")
      .map((path) => [posix.dirname(path), readJsonc(join(root, path))]),
  );
  const packages = new Map([...manifests].map(([dir, manifest]) => [dir, packageIn(dir, manifest)]));
  const declared = blobs.has("pnpm-workspace.yaml")
    ? parseDocument(text("pnpm-workspace.yaml")).toJS()
    : manifests.get(".")?.workspaces;
  const listed: unknown = Array.isArray(declared) ? declared : (declared as Json | null)?.packages;
  const globs = (Array.isArray(listed) ? listed : []).map((glob) => String(glob).replace(/^(!?)\.\/|\/$/g, "$1"));
  const matching = (patterns: string[], dir: string): boolean => patterns.some((glob) => glob && picomatch(glob)(dir));
  const [wanted, unwanted] = [
    globs.filter((glob) => glob[0] !== "!"),
    globs.filter((glob) => glob[0] === "!").map((glob) => glob.slice(1)),
  ];

  const turbo = readJsonc(join(root, "turbo.json"));
  const nx = readJsonc(join(root, "nx.json"));
  const nxHasMore =
    Object.keys(nx.plugins ?? {}).length > 0 ||
    nx.extends !== undefined ||
    [...manifests.values()].some((manifest) => manifest.nx) ||
    paths.some((path) => path.endsWith("project.json")) ||
    [...packages.keys()].some((dir) =>
      [".env", ".env.local", ".env.test"].some((name) => existsSync(join(root, dir, name))),
    );
  const settings = [".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "bunfig.toml"].map(text);
  return {
    packages,
    members: [...packages.values()].filter(
      ({ dir }) => dir !== "." && matching(wanted, dir) && !matching(unwanted, dir),
    ),
    runsScriptsItsOwnWay:
      existsSync(join(root, ".pnp.cjs")) ||
      [...manifests.values()].some((manifest) => manifest.config) ||
      [
        ...settings,
        Object.keys(env)
          .filter((name) => /^npm_config/i.test(name))
          .join(),
      ].some((one) => SCRIPT_SETTINGS.test(one)),
    tasks: {
      turbo: paths.some((path) => /\/turbo\.jsonc?$/.test(path))
        ? null
        : ((turbo.tasks ?? turbo.pipeline ?? null) as TaskSettings | null),
      nx: nxHasMore || !blobs.has("nx.json") ? null : ((nx.targetDefaults ?? {}) as TaskSettings),
    },
  };
}

export function stepEnvironment({ gate }: Ground, root: string, step: Step): Env {
  const env = { ...gate.checkouts.checkEnvOf(root), ...step.env };
  if (!step.script && step.env.npm_command !== "exec") return env;
  const home = join(root, step.script?.of.dir ?? step.dir);
  const bins: string[] = [];
  for (let dir = home; dir !== dirname(dir); dir = dirname(dir)) bins.push(join(dir, "node_modules", ".bin"));
  const { name, of, startedBy = "" } = step.script ?? {};
  const manager = /^(?:p?npm|yarn|bun)$/.test(startedBy) ? findProgram(startedBy, env) : null;
  const marks = {
    INIT_CWD: root,
    npm_execpath: manager ? realpathSync(manager) : undefined,
    npm_lifecycle_event: name,
    npm_lifecycle_script: name && of?.scripts[name],
    npm_package_json: join(home, "package.json"),
    npm_package_name: of?.name,
    npm_package_version: of?.version,
  };
  const set = Object.entries(marks).filter((mark): mark is [string, string] => mark[1] !== undefined);
  return { ...env, ...Object.fromEntries(set), PATH: [...bins, env.PATH].join(":") };
}

export interface StepOptions {
  /** The checkout. */
  root: string;
  /** In place of the step's own words. */
  line?: string;
  env?: Env;
  /** The check whose log gets the output. */
  log?: string;
}

export async function runStep(ground: Ground, step: Step, { root, line, env, log }: StepOptions): Promise<ShellResult> {
  const { gate, scratch } = ground;
  const id = randomUUID();
  const [script, logFile] = [join(scratch, `${id}.sh`), join(scratch, `${id}.log`)];
  // A list of files can be longer than one argument may be.
  writeFileSync(script, line ?? step.written.join(" "));
  const ran = await runShell(`cd ${shellWord(join(root, step.dir))} && . ${shellWord(script)}`, {
    cwd: root,
    env: { ...stepEnvironment(ground, root, step), ...env },
    limit: gate.timers.check,
    signal: gate.signal,
    mark: gate.mark && `${gate.mark}-${id}`,
    logFile,
  });
  if (log && gate.logFolder) appendFileSync(join(gate.logFolder, logName(log)), readText(logFile) ?? "");
  return ran;
}
