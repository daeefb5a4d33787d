/** Decides whether a step can read any of the docs that a change is made of. Only a tool that the gate knows cannot. */

import { posix } from "node:path";
import { closure } from "../core/checks/reach/modules.ts";
import { isDoc, isSealed, isSource } from "../core/checks/reach/paths.ts";
import { isOpen } from "../core/checks/reach/evidence.ts";
import type { Step } from "../core/checks/steps/steps.ts";
import { compiles, handlesFiles } from "../core/checks/steps/tools.ts";
import { short, unique } from "../core/text.ts";
import type { CheckResult } from "../core/checks/verdict.ts";
import { readText } from "../system/files.ts";
import { Graph } from "./graph/graph.ts";
import type { Ground } from "./ground.ts";

const CHECKS_CODE = /^(?:tsc|tsgo|vue-tsc|tsd|mypy|pyright|node --check)(?: |$)/;
const BUILD_PARTS =
  /^(?:(?:node:)?(?:fs|fs\/promises|module)|tsup|tsdown|esbuild|rollup|rolldown|vite|unbuild|typescript)$/;
/** With one of these, a script can come upon a file that nothing names. */
const FINDS_FILES = /readdir|opendir|\bglob|\bcp(?:Sync)?\b|\bcopy\b|\bonSuccess\b/;

export const isDocsOnly = ({ changed, doubt }: Ground): boolean => !doubt && [...changed.keys()].every(isDoc);

/** The ways in which code could name a path: by its kind, its name, or a folder above it. */
function spellings(path: string): string[] {
  const { name, ext, base } = posix.parse(path);
  const top = path.includes("/") ? [`["'\`/]${path.split("/")[0]?.replace(/\W/g, ".")}["'\`/]`] : [];
  const kind = ext && ext !== ".json" ? [`[.{,]${ext.slice(1)}["'\`?},]`] : [];
  return [...kind, ...top, `["'\`/](${base.replace(/\W/g, ".")}|${name.replace(/\W/g, ".")})["'\`]`];
}

/** No tool acts on the names in these, though a script that reads one may. */
const isAside = (path: string): boolean =>
  isDoc(path) ||
  /[._-](?:test|spec)\.\w+$|^\.git|ignore$|(?:^|\/)package(?:-lock)?\.json$|\.lock$|lock\.yaml$/.test(path);

/** Whether code names one of the changed paths, or names a doc or manifest that leads to one. */
async function isNamedByCode({ gate, tree, changed }: Ground): Promise<boolean> {
  const holding = async (syntax: "-E" | "-F", patterns: readonly string[]): Promise<string[] | null> => {
    const input = `${unique(patterns).join("\n")}\n`;
    const { code, stdout } = await gate.git.attempt(["grep", "-lIz", syntax, "-f", "-", tree], { input });
    return code === 0 || code === 1
      ? stdout
          .split("\0")
          .filter(Boolean)
          .map((row) => row.slice(tree.length + 1))
      : null;
  };
  const leads = new Set(changed.keys());
  for (let fresh = [...leads]; fresh.length > 0;) {
    const [spelled, mentioned] = await Promise.all([
      holding("-E", fresh.flatMap(spellings)),
      holding(
        "-F",
        fresh.map((path) => posix.basename(path)),
      ),
    ]);
    if (!spelled || !mentioned || spelled.some((path) => !isAside(path))) return true;
    fresh = mentioned.filter((path) => (isDoc(path) || posix.basename(path) === "package.json") && !leads.has(path));
    for (const path of fresh) leads.add(path);
  }
  return false;
}

/** Whether the scripts behind a step read only files that something names. */
function readsByNameAlone(ground: Ground, scripts: string[]): boolean {
  const graph = new Graph(ground.files, ground.facts);
  return [...closure(scripts, (path) => graph.module(path).edges.flatMap(({ targets }) => targets))].every(
    (path) =>
      !isOpen(graph.module(path), (specifier) => isSealed(specifier) || BUILD_PARTS.test(specifier)) &&
      !FINDS_FILES.test(readText(posix.join(ground.gate.dir, path)) ?? ""),
  );
}

export async function canReadDocs(ground: Ground, steps: readonly Step[]): Promise<boolean> {
  const paths = [...ground.changed.keys()];
  for (const step of steps) {
    const [program, ...args] = step.words;
    const named = args.map((arg) => posix.join(step.dir, arg).replace(/\/$/, ""));
    if (CHECKS_CODE.test(step.words.join(" "))) {
      if (paths.some((path) => path.endsWith(".json")) && (await isNamedByCode(ground))) return true;
      continue;
    }
    const touches = (name: string): boolean =>
      name === "." ||
      /^[^/]*[*?[]|\.md\b/.test(name) ||
      paths.some((path) => `${path}/`.startsWith(`${name.replace(/\/[^/]*[*?[].*/, "")}/`));
    if (named.some(touches)) return true;
    if (handlesFiles(step)) continue;
    const isScript = program === "node" && isSource(args[0] ?? "") && ground.files.blobs.has(named[0] ?? "");
    if (!isScript && (!compiles(step) || args.some((arg) => /^--(?:on-?success|plugin|copy)/i.test(arg)))) return true;
    const isOwnConfig = (path: string): boolean =>
      posix.dirname(path) === step.dir &&
      new RegExp(`^(?:${program}|build|postcss|tailwind)\\.config\\.`).test(posix.basename(path));
    const configs = [...ground.files.blobs.keys()].filter(
      (path) => isOwnConfig(path) || (named.includes(path) && path.includes("config")),
    );
    if (!readsByNameAlone(ground, isScript ? named.slice(0, 1) : configs) || (await isNamedByCode(ground))) return true;
  }
  return false;
}

export function unchangedResult({ trunkAnswer }: Ground, name: string, command: string): CheckResult {
  const last = trunkAnswer?.verdicts[name];
  const answer = last
    ? `the trunk's last answer was ${last}, at ${short(trunkAnswer.commit)}`
    : "the trunk has no answer yet";
  return {
    name,
    verdict: "unchanged",
    command,
    output: "",
    ms: 0,
    note: `It did not run, as it reads nothing that changed; ${answer}`,
  };
}
