/** Unfolds a check's command, through package scripts and workspaces, into the plain commands that it runs. */

import { posix } from "node:path";
import type { Env } from "../../environment.ts";
import { readChain, type Link } from "./chain.ts";
import { fanoutOf, isShorthand, type Package, type Project } from "./workspaces.ts";

export interface Step extends Link {
  /** Where it runs, relative to the checkout. */
  dir: string;
  /** The package script that it belongs to. */
  script: { name: string; of: Package; startedBy: string } | null;
}

const DEEPEST = 8;
const EXECUTES = /^(?:npx|(?:pnpm|yarn) exec)$/;
const FROM_PACKAGES = { npm_command: "exec" };
const INSTALLED = /^(?:vitest|jest|mocha|tsc|turbo|nx)$/;

/** Takes off `cross-env A=1` and `npx`. */
function unwrapped(link: Link): Link {
  const drop = (count: number, env: Env = {}): Link =>
    unwrapped({ env: { ...link.env, ...env }, words: link.words.slice(count), written: link.written.slice(count) });
  const [first = "", second = "", third = ""] = link.words;
  if (first === "env" || first === "cross-env") {
    const end = link.words.findIndex((word, index) => index > 0 && !/^\w+=[^$:;]*$/.test(word));
    const pairs = link.words.slice(1, end).map((word) => [word.split("=")[0], word.slice(word.indexOf("=") + 1)]);
    return end > 0 && /^\w[^=]*$/.test(link.words[end] ?? "") ? drop(end, Object.fromEntries(pairs)) : link;
  }
  if (EXECUTES.test(first) && INSTALLED.test(second)) return drop(1, FROM_PACKAGES);
  return EXECUTES.test(`${first} ${second}`) && INSTALLED.test(third) ? drop(2, FROM_PACKAGES) : link;
}

/** The script that `npm run x -- a` or `yarn x a` names, and the arguments for it as written. */
function scriptCall({ words, written }: Link): { name: string; extra: string[] } | null {
  const [program = "", first = ""] = words;
  if (!/^(?:npm|pnpm|yarn|bun)$/.test(program)) return null;
  const isNamed = program === "npm" ? first === "test" : program !== "bun" && isShorthand(first);
  const at = first === "run" ? 2 : isNamed ? 1 : 0;
  const [name = "", ...extra] = written.slice(at);
  if (at === 0 || name.startsWith("-")) return null;
  if (program !== "npm") return extra.includes("--") ? null : { name: words[at] ?? "", extra };
  return extra.length === 0 || extra[0] === "--" ? { name: words[at] ?? "", extra: extra.slice(1) } : null;
}

function scriptSteps(
  project: Project,
  of: Package,
  name: string,
  extra: string[],
  outer: Step,
  depth: number,
): Step[] | null {
  const names = [`pre${name}`, name, `post${name}`].filter((one) => Object.hasOwn(of.scripts, one));
  // Whether Yarn runs `pre` and `post` scripts depends on its version.
  if (!names.includes(name) || (names.length > 1 && outer.words[0] === "yarn")) return null;
  const parts = names.map((one) => {
    const line = [of.scripts[one], ...(one === name ? extra : [])].join(" ");
    return unfold(
      project,
      line,
      { dir: of.dir, env: outer.env, script: { name: one, of, startedBy: outer.words[0] ?? "" } },
      depth + 1,
    );
  });
  return parts.every((part) => part !== null) ? parts.flat() : null;
}

function unfold(
  project: Project,
  line: string,
  place: Pick<Step, "dir" | "env" | "script">,
  depth: number,
): Step[] | null {
  const chain = depth > DEEPEST ? null : readChain(line);
  if (!chain) return null;
  const steps: Step[] = [];
  let { dir } = place;
  for (const link of chain.map(unwrapped)) {
    const step: Step = { ...link, dir, env: { ...place.env, ...link.env }, script: place.script };
    if (link.words[0] === "cd") {
      if (link.words.length !== 2 || !/^\w[\w./-]*$/.test(link.words[1] ?? "")) return null;
      dir = posix.join(dir, link.words[1] ?? "");
      continue;
    }
    if (/^(?:export|set|unset|source|\.|exit|exec|eval|alias|umask|ulimit|trap)$/.test(link.words[0] ?? ""))
      return null;
    const fanout = dir === "." ? fanoutOf(link.words, project) : null;
    const call = fanout ? null : scriptCall(link);
    const own = project.packages.get(dir);
    const inner = fanout
      ? fanout.packages
          .filter(({ scripts }) => Object.hasOwn(scripts, fanout.script))
          .map((member) => scriptSteps(project, member, fanout.script, [], step, depth))
      : [call && own ? scriptSteps(project, own, call.name, call.extra, step, depth) : null];
    if (inner.length === 0 || inner.includes(null)) steps.push(step);
    else {
      if (fanout?.first) steps.push({ ...step, words: fanout.first, written: fanout.first });
      steps.push(...inner.flatMap((part) => part ?? []));
    }
  }
  return steps;
}

/** A call that cannot be unfolded stays as one step. Null when the line itself is more than a chain of commands. */
export function stepsOf(command: string, project: Project): Step[] | null {
  return project.runsScriptsItsOwnWay ? null : unfold(project, command, { dir: ".", env: {}, script: null }, 0);
}
