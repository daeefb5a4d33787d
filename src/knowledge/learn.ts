/** Keeps what a gate showed: a green one's lessons for the wayspace, and a red one's markers for the atlas. */

import type { GateRun } from "../core/channel/channel.ts";
import { CONVENTION_FILES, conventionsIn } from "../core/knowledge/conventions.ts";
import { firstFailure } from "../core/excerpt.ts";
import { RECORDS_FOLDER } from "../core/names.ts";
import { failedChecks, isGreen } from "../core/checks/verdict.ts";
import { lessonKey, lessonSentence, type Lesson } from "../core/knowledge/wayspace.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { excluding, type Git } from "../system/git.ts";
import type { Redactor } from "../system/redaction.ts";
import { pathsChangedAt } from "./changed-paths.ts";
import { gateOutcomes, ledger, readWayspace } from "./wayspace.ts";

const MOST_DIFF = 4000;
const MOST_PATHS = 50;

async function conventionsAt(git: Git, commit: string): Promise<Lesson[]> {
  const present = await git.entries(["ls-tree", "-z", "--name-only", "--full-tree", commit, "--", ...CONVENTION_FILES]);
  return (
    await Promise.all(present.map(async (path) => conventionsIn(path, (await git.fileAt(commit, path)) ?? "")))
  ).flat();
}

async function fixes(git: Git, red: GateRun | undefined, green: GateRun): Promise<Lesson[]> {
  const failed = red && red.stage !== "merge" ? failedChecks(red) : [];
  if (!red || failed.length === 0) return [];
  const [paths, patch] = await Promise.all([
    git.changedPaths(red.head, green.head, [RECORDS_FOLDER]),
    git.output(["diff-tree", "--patch", "--unified=1", red.head, green.head, "--", ...excluding([RECORDS_FOLDER])]),
  ]);
  const diff = patch.length > MOST_DIFF ? patch.slice(0, patch.lastIndexOf("\n", MOST_DIFF) + 1) : patch;
  // With nothing changed, the red was chance, and there is no fix to learn.
  return (paths.length === 0 ? [] : failed).map(({ name, output }) => ({
    kind: "fix",
    check: name,
    failure: firstFailure(output),
    failedAt: red.head,
    paths: paths.slice(0, MOST_PATHS),
    diff,
  }));
}

async function markRed(context: ChannelContext, red: GateRun): Promise<void> {
  const { channel, home } = context;
  // What fails on the trunk too, or by chance, says nothing of these paths.
  const failed = failedChecks(red).filter(({ alreadyRed, flaky }) => !alreadyRed && !flaky?.length);
  gateOutcomes(home, channel.repository).append({
    type: "went-red",
    channel: channel.id,
    commit: red.head,
    paths: await pathsChangedAt(context, channel.head),
    checks: failed.map(({ name, output }) => ({ check: name, failure: firstFailure(output) })),
  });
}

async function noteLessons({ channel, home, git }: ChannelContext, redactor: Redactor, green: GateRun): Promise<void> {
  const [conventions, fixed] = await Promise.all([
    conventionsAt(git, green.head),
    fixes(git, channel.gates.at(-1), green),
  ]);
  const commands = green.checks.flatMap(({ name, verdict, command }): Lesson[] =>
    verdict === "pass" && command ? [{ kind: "command", check: name, command }] : [],
  );
  const source = {
    commit: green.head,
    channel: channel.id,
    shift: channel.shifts.findLast(({ seat }) => seat === "builder")?.number ?? null,
  };
  const known = readWayspace(home, channel.repository);
  const holding = new Set(conventions.map(lessonKey));
  const told = new Set(known.map(lessonSentence));
  const newConventions = conventions.filter((lesson) => !told.has(lessonSentence({ ...lesson, ...source })));
  ledger(home, channel.repository).append({
    type: "learned",
    ...source,
    lessons: await redactor.maskAll([...commands, ...fixed, ...newConventions]),
    unlearned: known
      .filter((entry) => entry.kind === "convention")
      .map(lessonKey)
      .filter((key) => !holding.has(key)),
  });
}

/** The output in `run` must already be masked. */
export async function learnFrom(context: ChannelContext, redactor: Redactor, run: GateRun): Promise<void> {
  return isGreen(run) ? noteLessons(context, redactor, run) : markRed(context, run);
}
