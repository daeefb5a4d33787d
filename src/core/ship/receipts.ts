/** The account of a channel that its pull request and its review both give. Every figure comes from the journal. */

import prettyMs from "pretty-ms";
import { behaviourSentence, findingLine, shipConcerns } from "./attention.ts";
import { isTaken, planOf, type Change, type Channel, type GateRun, type Shift } from "../channel/channel.ts";
import { followUpCause } from "./follow-ups.ts";
import { SURFACE_TITLES, uncleanSurfaces, type Inspection } from "./inspection.ts";
import { blocks, codeSpan, fenced, inert, section, table } from "../markdown.ts";
import { reviewSentence, SEAT_TITLES, standingFindings } from "./review.ts";
import { screensSection } from "./screens-section.ts";
import { withoutMeasurements } from "./sanitizer.ts";
import { costOf, costPhrase, type Plan } from "../money/spend.ts";
import { clipped, count, grouped, headline, listed, short } from "../text.ts";
import { isGreen } from "../checks/verdict.ts";

/** Keep a body well inside the 65,536 characters that GitHub takes. */
const MOST_PROSE = 6000;
const MOST_ROWS = 30;

export const titleOf = (goal: string): string => inert(headline(goal.trim().split("\n")[0] ?? "", 72));

export function changeSentence({ total }: Change): string {
  return `${count(total.files, "file")} changed, +${total.added} -${total.removed}`;
}

export function gateSentence(run: GateRun): string {
  if (run.provedBy) return `proved at ${short(run.head)} by its follower ${run.provedBy}, and gated before it merges`;
  const checks = run.checks.map(({ name, verdict }) => `${name} ${verdict}`).join(", ");
  return `${isGreen(run) ? "green" : "red"} at ${short(run.head)} in ${prettyMs(run.ms)}: ${checks}`;
}

export function tokensOf({ usage }: Shift): string {
  return usage ? `${grouped(usage.inputTokens)} in, ${grouped(usage.outputTokens)} out` : "unknown";
}

/** The models that answered, where the agent reports them. An alias can stand for another model than it did. */
export const modelsOf = ({ usage, model }: Shift): string => usage?.models.join(", ") || model;

export function builderNotes(channel: Channel, kind: "summary" | "doubt"): { member: string; text: string }[] {
  const own = channel.shifts.flatMap(({ member, outcome }) =>
    outcome?.kind === "done" && outcome[kind] ? [{ member, text: outcome[kind] }] : [],
  );
  const inherited = (channel.inherited?.[kind === "doubt" ? "doubts" : "summaries"] ?? [])
    .filter((text) => !own.some((note) => note.text === text))
    .map((text) => ({ member: "on another machine", text }));
  return [...inherited, ...own]
    .map(({ member, text }) => ({ member, text: withoutMeasurements(text) }))
    .filter(({ text }) => text);
}

const quoted = (items: readonly string[]): string | false =>
  items.length > 0 && fenced(clipped(items.join("\n\n"), MOST_PROSE));

function changeSection(change: Change | undefined): string {
  if (!change) return "";
  const rows = change.files
    .slice(0, MOST_ROWS)
    .map(({ path, added, removed }) => [codeSpan(path), `+${added}`, `-${removed}`]);
  return section(
    "## Change",
    `${changeSentence(change)}.`,
    rows.length > 0 && table(["File", "Added", "Removed"], rows),
  );
}

/** What the gate of a commit said beyond its verdicts: how much ran, what is flaky, and what the change did to the tests. */
export function gateRemarks({ gates }: Channel, head: string): string[] {
  const run = gates.findLast((candidate) => candidate.head === head);
  const remarks = (run?.checks ?? []).flatMap(({ name, note, flaky }) => [
    ...(note ? [`${name}: ${note}`] : []),
    ...(flaky?.length ? [`${name}: flaky, as it failed and then passed: ${listed(flaky)}`] : []),
  ]);
  return [...(run?.cautions ?? []), ...remarks];
}

/** The weightier findings stand first in the body, under what needs attention. */
function reviewSection(channel: Channel, head: string): string {
  const summaries = Object.keys(SEAT_TITLES).flatMap((reader) => {
    const last = channel.shifts.findLast(({ seat, startCommit }) => seat === reader && startCommit === head)?.outcome;
    return (last?.kind === "reviewed" && withoutMeasurements(last.summary ?? "")) || [];
  });
  const notes = standingFindings(channel, head).filter(({ severity }) => severity === "note");
  return section("## Review", quoted([reviewSentence(channel, head), ...summaries, ...notes.map(findingLine)]));
}

function behaviourSection(inspection: Inspection | undefined): string {
  if (!inspection) return "";
  const details = uncleanSurfaces(inspection).map(({ name, details: lines }) =>
    [SURFACE_TITLES[name], ...lines].join("\n"),
  );
  return section("## Behaviour", `Against the base: ${behaviourSentence(inspection)}.`, quoted(details));
}

function gatesSection({ gates }: Channel): string {
  const rows = gates.map((run, index) => [
    String(index + 1),
    run.stage,
    short(run.head),
    run.provedBy ? "proved by a follower" : isGreen(run) ? "green" : "**red**",
    run.checks.map(({ name, verdict }) => `${codeSpan(name)} ${verdict}`).join(", "),
    prettyMs(run.ms),
  ]);
  return section(
    "## Gate attempts",
    rows.length > 0 && table(["Attempt", "Stage", "Commit", "Result", "Checks", "Time"], rows.slice(-MOST_ROWS)),
  );
}

function crewSection(channel: Channel, plan: Plan | null): string {
  if (isTaken(channel) && channel.shifts.length === 0)
    return section("## Who did what", "A person wrote this change. No agent took a shift, so nothing was spent.");
  const rows = channel.shifts.map((shift) => [
    String(shift.number),
    shift.member,
    `${codeSpan(shift.agent)} on ${codeSpan(modelsOf(shift))}`,
    shift.routing,
    shift.outcome?.kind ?? "at work",
    tokensOf(shift),
    ...(plan ? [costPhrase(costOf([shift], plan))] : []),
  ]);
  return section(
    "## Who did what",
    isTaken(channel) && "A person wrote this change.",
    rows.length > 0 &&
      table(
        ["Shift", "Member", "Model", "Why", "Ended", "Cost in tokens", ...(plan ? ["Cost"] : [])],
        rows.slice(-MOST_ROWS),
      ),
    `Cost in all: ${costPhrase(costOf(channel.shifts, plan))}.`,
  );
}

export interface Task {
  member: string;
  text: string;
}

/** A task file quotes what earlier shifts said, so it is sanitized like their words. */
function tasksSection(tasks: readonly Task[]): string {
  const room = Math.floor((2 * MOST_PROSE) / Math.max(2, tasks.length));
  const folded = ({ member, text }: Task): string =>
    blocks(`<details><summary>${member}</summary>`, fenced(clipped(withoutMeasurements(text), room)), "</details>");
  return section("## Each builder's task", ...tasks.map(folded));
}

/** Markdown in which the words of people and agents stand only inside fences and code spans. */
export function receipts(
  channel: Channel,
  head: string,
  plan: Plan | null = null,
  tasks: readonly Task[] = [],
): string {
  const notes = (kind: "summary" | "doubt"): string | false =>
    quoted(builderNotes(channel, kind).map(({ member, text }) => `${member}: ${text}`));
  const approved = channel.requests.filter(({ answer }) => answer === "approved");
  return blocks(
    section("## Needs attention", quoted(shipConcerns(channel, head))),
    section("## Goal", fenced(clipped(channel.goal, MOST_PROSE))),
    section("## Asked for along the way", quoted(channel.words.map(({ text }) => text))),
    section("## The builders' doubts, in their words", notes("doubt")),
    section("## What the builders did, in their words", notes("summary")),
    section("## The plan", quoted([withoutMeasurements(planOf(channel) ?? "")].filter(Boolean))),
    reviewSection(channel, head),
    section("## Followed up on", quoted(channel.followUps.map(followUpCause))),
    changeSection(channel.changes[head]),
    behaviourSection(channel.inspections[head]),
    screensSection(channel.inspections[head]),
    gatesSection(channel),
    section("## What the last gate noted", quoted(gateRemarks(channel, head))),
    section("## Approved by a person", quoted(approved.map(({ act }) => act))),
    crewSection(channel, plan),
    tasksSection(tasks),
  );
}
