/** Compares what the base and the head do, surface by surface. It decides nothing about the ship. */

import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Workshop } from "../checkout/workshop.ts";
import { commandParts } from "../core/checks/check-edits.ts";
import { planChecks } from "../core/checks/checks.ts";
import { brief } from "../core/excerpt.ts";
import { compareSurface, shapeOf, type Capture, type Surface } from "../core/ship/inspection.ts";
import { CONFIG_FILE } from "../core/names.ts";
import { messageOf } from "../core/refusal.ts";
import { clipped, shellLine, shellWord } from "../core/text.ts";
import { inBuiltCheckout, type Runner } from "../review/built-checkout.ts";
import { SKILLS_FOLDER } from "../knowledge/skills.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { declarationsOf, parseManifest, trunkDeclarations } from "../store/declarations.ts";
import { filesThroughLinks } from "../system/git-links.ts";
import type { Git } from "../system/git.ts";
import { listTools } from "./mcp-tools.ts";
import { declaredPictures, printsOf, withPictures, type Pictures } from "./screen-diff.ts";

const CAPTURE_LIMIT_MS = 60_000;
const RUN_SURFACES = ["help", "json", "mcp"] as const;

type Commands = Record<(typeof RUN_SURFACES)[number], string[]>;
type Taken = Capture | Error;

const orError = (taking: Promise<Capture>): Promise<Taken> =>
  taking.catch((error: unknown) => new Error(messageOf(error)));

function surfaceOf(name: Surface["name"], base: Taken, head: Taken): Surface {
  const failed = (side: string, { message }: Error): Surface => ({
    name,
    state: "failed",
    details: [`At the ${side}: ${clipped(message, 600)}`],
  });
  if (head instanceof Error) return failed("head", head);
  return base instanceof Error ? failed("base", base) : compareSurface(name, base, head);
}

export async function behaviourDiff(
  context: ChannelContext,
  workshop: Workshop,
  base: string,
  head: string,
): Promise<Surface[]> {
  const { channel, home, git, signal } = context;
  const bothSides = async (name: Surface["name"], take: (commit: string) => Promise<Capture>): Promise<Surface> =>
    surfaceOf(name, await orError(take(base)), await orError(take(head)));
  const checksAt = async (commit: string): Promise<Capture> => {
    // Until the trunk has it, the config that a person accepted counts as the base's.
    const declared =
      commit === base
        ? await trunkDeclarations(home, channel.repository, git, base)
        : declarationsOf(await git.fileAt(head, "package.json"), await git.fileAt(head, CONFIG_FILE), "");
    return declaredChecks(git, commit, declared);
  };
  const stored = await Promise.all([
    bothSides("checks", checksAt),
    bothSides("skills", (commit) => skillsAt(git, commit)),
  ]);
  const [before, after] = [await runSurfaces(context, workshop, base), await runSurfaces(context, workshop, head)];
  const pictures: Record<string, Pictures> = {};
  // The Critic may just have had the head's taken. The base's could be from before an upgrade of the browser.
  const screens = await bothSides("screens", async (commit) =>
    printsOf((pictures[commit] = await declaredPictures(context, workshop, commit, commit === base))),
  );
  signal.throwIfAborted();
  return [
    ...RUN_SURFACES.map((name) => surfaceOf(name, before[name], after[name])),
    ...stored,
    await withPictures(context, workshop, screens, pictures[base] ?? {}, pictures[head] ?? {}),
  ];
}

/** Each check's command, with the package scripts and the files that are part of it. */
async function declaredChecks(git: Git, commit: string, declared: Parameters<typeof planChecks>[0]): Promise<Capture> {
  const read = (path: string): Promise<string | null> => git.fileAt(commit, path);
  const entries = planChecks(declared, declared, [], "npm").map(async (check): Promise<[string, string[]]> => {
    if (check.command === null) return [check.name, []];
    const { files, scriptNames } = await commandParts(check, declared.scripts, read);
    const scripts = Object.entries(declared.scripts).filter(([name]) => scriptNames.includes(name));
    const texts = await Promise.all(files.map(async (path) => labelled(path, (await read(path)) ?? "")));
    return [check.name, [check.command, ...scripts.map((entry) => entry.join(": ")).toSorted(), ...texts.flat()]];
  });
  return Object.fromEntries(await Promise.all(entries));
}

const labelled = (label: string, text: string): string[] =>
  text ? text.split("\n").map((line) => `${label}: ${line}`) : [];

async function skillsAt(git: Git, commit: string): Promise<Capture> {
  const skills = new Map<string, string[]>();
  for (const { path, blob } of await filesThroughLinks(git, commit, SKILLS_FOLDER)) {
    const [, name, file] = /^\/([^/]+)\/?(.*)$/s.exec(path.slice(SKILLS_FOLDER.length)) ?? [];
    if (name) skills.set(name, [...(skills.get(name) ?? []), `${file} at ${blob.slice(0, 12)}`]);
  }
  return Object.fromEntries(skills);
}

async function binsAt(git: Git, commit: string): Promise<string[]> {
  const { bin } = parseManifest(await git.fileAt(commit, "package.json"));
  const files: unknown[] = typeof bin === "string" ? [bin] : Object.values(bin ?? {});
  return [...new Set(files)].filter((file) => typeof file === "string");
}

/** The surfaces that take running the commit. With none declared, no checkout is made. */
async function runSurfaces(
  context: ChannelContext,
  workshop: Workshop,
  commit: string,
): Promise<Record<keyof Commands, Taken>> {
  const { help, json = [], mcp = [] } = workshop.trunk.config.behaviour ?? {};
  try {
    const bins = help ? [] : await binsAt(context.git, commit);
    if (bins.length + (help?.length ?? 0) + json.length + mcp.length === 0) return { help: {}, json: {}, mcp: {} };
    return await inBuiltCheckout(context, workshop, commit, async (runner) => {
      const output = context.home.channel(context.channel.id, "behaviour-output");
      mkdirSync(dirname(output), { recursive: true });
      const each = async (lines: string[], take: (line: string) => Promise<string[]>): Promise<Capture> => {
        const capture: Capture = {};
        for (const line of lines) capture[line] = await take(line);
        return capture;
      };
      const helpLines = async (): Promise<string[]> => help ?? bins.map((file) => helpLine(runner.dir, file));
      return {
        help: await orError(helpLines().then((lines) => each(lines, (line) => helpOf(runner, line, output)))),
        json: await orError(each(json, (line) => shapeOfOutput(runner, line, output))),
        mcp: await orError(toolsOf(runner, mcp, context.signal)),
      };
    });
  } catch (error) {
    const failure = new Error(messageOf(error));
    return {
      help: help?.length === 0 ? {} : failure,
      json: json.length > 0 ? failure : {},
      mcp: mcp.length > 0 ? failure : {},
    };
  }
}

/** npm makes a bin executable when it installs one, so in a checkout its first line says what runs it. */
function helpLine(dir: string, file: string): string {
  const interpreter = /^#!(?:\S*\/env +(?:-S +)?)?(.+)/.exec(readFileSync(join(dir, file), "utf8"))?.[1]?.trim();
  const runsWith = interpreter ?? (/\.[cm]?js$/.test(file) ? "node" : "");
  return `${runsWith} ${shellLine([`./${file.replace(/^\.\//, "")}`, "--help"])}`.trim();
}

/** Through a file, as a shell's result holds only an excerpt of long output. */
async function helpOf({ run, dir }: Runner, line: string, file: string): Promise<string[]> {
  const { passed, output } = await run(`(${line}\n) >${shellWord(file)} 2>&1`, CAPTURE_LIMIT_MS);
  const text = readFileSync(file, "utf8").replaceAll(dir, ".");
  if (!passed) throw new Error(`${line} failed: ${brief(`${text}${output}`)}`);
  return text.replace(/^\(node:\d+\)/gm, "(node)").split("\n");
}

async function shapeOfOutput({ run }: Runner, line: string, file: string): Promise<string[]> {
  const { code, output } = await run(`(${line}\n) >${shellWord(file)}`, CAPTURE_LIMIT_MS);
  try {
    return [`exit code ${code}`, ...shapeOf(JSON.parse(readFileSync(file, "utf8")))];
  } catch {
    throw new Error(`${line} printed no JSON. ${brief(output)}`);
  }
}

async function toolsOf(runner: Runner, lines: string[], signal: AbortSignal): Promise<Capture> {
  const capture: Capture = {};
  for (const line of lines) {
    const tools = await listTools(line, runner, AbortSignal.any([signal, AbortSignal.timeout(CAPTURE_LIMIT_MS)]));
    capture[line] = [];
    for (const tool of tools) capture[`tool ${tool.name}`] = JSON.stringify(tool, null, 1).split(/,?\n */);
  }
  return capture;
}
