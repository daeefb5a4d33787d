/** What a reviewer may call from its seat. The Critic files and signs off in the same way. */

import { posix } from "node:path";
import * as z from "zod/mini";
import { worktreeOf, type Channel } from "../core/channel/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { pathAndLine, SEVERITIES, type PinnedFinding } from "../core/knowledge/findings.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { isAuthor, lastReviewBy, seatOf, standingFindings, type Finding } from "../core/ship/review.ts";
import { count } from "../core/text.ts";
import { findingsOf, pinFinding, resolveFinding } from "../knowledge/findings.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { handIn, liveShiftOf } from "./sitting.ts";
import { defineVerb, described, optionalText, prose, type Call, type DaemonCall } from "./verb.ts";

export const MOST_FINDINGS = 50;
const LONGEST_FINDING = 4000;
const PINNED_BY = { reviewer: "a reviewer", critic: "the Critic" } as const;
const AGAIN = "wayari finding <path>:<line> '<text>' --severity <severity>";

function pathInside(checkout: string, given: string): string {
  const path = posix.relative(checkout, posix.resolve(checkout, given));
  if (!path || /^(?:\.\.|\.git)(?:\/|$)/i.test(path) || path.startsWith("-"))
    wrongCall("usage", `${given} is not a path in your checkout.`, AGAIN);
  return path;
}

/** A file that the change deletes has its lines at the base. */
async function requireLine({ channel, git }: ChannelContext, head: string, path: string, line: number): Promise<void> {
  const text = (await git.fileAt(head, path)) ?? (await git.fileAt(channel.changes[head]?.base ?? head, path));
  if (text === null)
    wrongCall("no-such-path", `There is no file ${path}. Give its path from the checkout's root.`, AGAIN);
  const lines = text.replace(/\n$/, "").split("\n").length;
  if (line > lines) wrongCall("no-such-line", `${path} has only ${count(lines, "line")}.`, AGAIN);
}

export async function placeNamed(
  context: ChannelContext,
  checkout: string,
  head: string,
  place: string,
): Promise<{ path: string; line: number }> {
  const colon = place.lastIndexOf(":");
  const [path, line] = [pathInside(checkout, place.slice(0, colon)), Number.parseInt(place.slice(colon + 1))];
  await requireLine(context, head, path, line);
  return { path, line };
}

export const findingFields = {
  place: described(
    z.string().check(z.regex(/.:[1-9]\d{0,8}(?:-\d+)?$/, "it must be <path>:<line>")),
    "Where the fault is, as <path>:<line>.",
  ),
  text: described(
    z
      .string()
      .check(z.regex(/\S/, "must not be blank"), z.maxLength(LONGEST_FINDING, "must be at most 4,000 characters")),
    "The case and the harm.",
  ),
  severity: described(z.enum(SEVERITIES), "blocking, should-fix or note."),
  cites: optionalText("The rule that it breaks."),
};

type Filing = Pick<Finding, "text" | "severity" | "cites"> & { place: string; proof?: string; test?: string };

export async function fileFinding(
  call: DaemonCall,
  { place, text, severity, cites, proof, test }: Filing,
): Promise<Envelope> {
  const { channel, shift } = liveShiftOf(call);
  const context = call.factory.context(channel.id, call.signal);
  const checkout = worktreeOf(channel, shift);
  const { path, line } = await placeNamed(context, checkout, shift.startCommit, place);
  // The shim loads this file too, and has no use for git.
  const { trunk, redactor } = await (await import("../checkout/workshop.ts")).workshopOf(context);
  const filed: Finding = { path, line, severity, ...(await redactor.maskAll({ text, ...(cites && { cites }) })) };
  if (shift.seat === "critic") filed.by = "critic";
  if (proof !== undefined) {
    if (!trunk.config.review?.proof)
      refuse("no-proof-script", "The trunk names no review.proof script, so file this without --proof.", AGAIN);
    filed.proof = { path: pathInside(checkout, proof), test: test ?? "" };
    if ((await context.git.fileAt(shift.startCommit, filed.proof.path)) !== null)
      wrongCall("usage", `${proof} exists already. A proof is a new file.`, AGAIN);
  }

  const findings = lastReviewBy(liveShiftOf(call).channel, seatOf(filed))?.findings ?? [];
  if (findings.length >= MOST_FINDINGS)
    refuse("too-many-findings", `A review takes ${MOST_FINDINGS} findings at most.`, "wayari done");
  if (!findings.some((other) => JSON.stringify(other) === JSON.stringify(filed)))
    context.record({ type: "finding-filed", finding: filed });
  if (severity !== "note") {
    const origin = { by: PINNED_BY[seatOf(filed)], channel: channel.id, commit: shift.startCommit };
    pinFinding(call.home, channel.repository, { path, line, severity, text: filed.text, ...origin });
  }
  return ok("filed", `Filed on ${pathAndLine(filed)} as ${severity}. When you have no more, run wayari done.`, {
    severity,
  });
}

export const finding = defineVerb({
  runsIn: "daemon",
  input: {
    ...findingFields,
    proof: optionalText("The path of a new test that fails because of it. Its text comes on standard input."),
    test: z.optional(prose("The text of that test, in place of standard input.")),
  },
  positionals: ["place", "text"],
  takesSentence: true,
  fromStandardInput: "test",
  standardInputWith: "proof",
  run: (filing, call) => fileFinding(call, filing),
});

/** What an earlier review of this channel pinned, and this one did not file again. */
function unpinMended({ home }: Call, channel: Channel, head: string): void {
  const { id, repository } = channel;
  const nameOf = (one: PinnedFinding | Finding): string => `${pathAndLine(one)} ${one.text}`;
  const standing = new Set(standingFindings(channel, head).map(nameOf));
  for (const pinned of findingsOf(home, repository))
    if (Object.values<string>(PINNED_BY).includes(pinned.by) && pinned.channel === id && !standing.has(nameOf(pinned)))
      resolveFinding(home, repository, pinned);
}

export async function signOff(call: DaemonCall, summary: string | null): Promise<Envelope> {
  const { channel, shift } = liveShiftOf(call);
  if (isAuthor(channel, shift.member))
    refuse("reviewer-is-author", `${shift.member} wrote part of this change, so cannot sign it off.`);
  await (await import("../shift/reading.ts")).requireUntouched(call.factory.context(channel.id, call.signal), shift);
  const answer = handIn(call, { kind: "reviewed", summary }, shift.startCommit);
  unpinMended(call, call.factory.channel(channel.id), shift.startCommit);
  return answer;
}

export const reviewSummary = z.optional(prose("What you made of the change, in a sentence or two."));

export const done = defineVerb({
  runsIn: "daemon",
  input: { summary: reviewSummary },
  run: ({ summary = null }, call) => signOff(call, summary),
});
