/** What happened, as sentences. The thread is folded from events that already exist, so it cannot drift from them. */

import type { Opening } from "../channel/channel.ts";
import type { ChannelEvent, Stamped } from "../channel/events.ts";
import { pathAndLine, type FindingEvent } from "./findings.ts";
import { followUpCause } from "../ship/follow-ups.ts";
import { SEAT_TITLES, seatOf } from "../ship/review.ts";
import { headline, listed, short } from "../text.ts";
import { trunkSentence, type TrunkGated } from "../channel/trunk-gate.ts";
import { failedNames, isGreen } from "../checks/verdict.ts";

/** The one thing that the thread stores. */
export interface Noted {
  type: "noted";
  text: string;
  paths: string[];
}

export type RepositoryEvent = Noted | FindingEvent | TrunkGated;

export interface ThreadEntry {
  at: number;
  kind:
    | "channel"
    | "shift"
    | "gate"
    | "hold"
    | "pull-request"
    | "merge"
    | "words"
    | "act"
    | "finding"
    | "note"
    | "trunk";
  channel: string | null;
  text: string;
  /** The files that it names. */
  paths: readonly string[];
}

type Told = [ThreadEntry["kind"], string] | null;

const MOST = 300;

function told(event: ChannelEvent, { trunk }: Opening, acts: Map<string, string>): Told {
  switch (event.type) {
    case "opened":
      return ["channel", `opened: ${headline(event.opening.goal, MOST)}`];
    case "killed":
      return ["channel", "stopped by a person, which ended its shifts"];
    case "resumed":
      return ["channel", "resumed"];
    case "archived":
      return ["channel", "archived"];
    case "said":
      return ["words", `a person said: ${headline(event.text, MOST)}`];
    case "shift-started":
      return ["shift", `shift ${event.start.number} began: ${event.start.member} on ${event.start.model}`];
    case "shift-asked":
      return event.own ? ["words", `shift ${event.shift} asked: ${headline(event.question, MOST)}`] : null;
    case "adopted":
      return ["channel", "adopted by this machine"];
    case "adopted-away":
      return ["channel", "adopted by another machine"];
    case "shift-ended":
      return ["shift", `shift ${event.shift} ended: ${event.outcome.kind}`];
    case "shift-limited":
      return ["shift", `shift ${event.shift} ended: a usage limit`];
    case "ran-out":
      return ["channel", `stopped by its ${event.cause === "clock" ? "clock" : "cap"}`];
    case "gated": {
      const { run } = event;
      return [
        "gate",
        `${run.stage} gate at ${short(run.head)}: ${isGreen(run) ? "green" : `red on ${listed(failedNames(run))}`}`,
      ];
    }
    case "sent-back":
      return event.failure.kind === "conflict"
        ? ["gate", `conflict with ${event.failure.with} in ${listed(event.failure.paths)}`]
        : null;
    case "held":
      if (event.request) acts.set(event.request.id, event.request.act);
      return ["hold", `held (${event.hold.reason}): ${headline(event.hold.message, MOST)}`];
    case "requested":
      acts.set(event.request.id, event.request.act);
      return ["act", `asked to ${event.request.act}`];
    case "answered":
      return [
        "act",
        `${event.approved ? "approved" : "denied"}${event.by ? ` by ${event.by}` : ""}: ${acts.get(event.request) ?? event.request}`,
      ];
    case "pr-seen":
      return event.pr.draft ? ["pull-request", `draft pull request ${event.pr.url}`] : null;
    case "flattened":
      return ["pull-request", `pull request rewritten as the one commit ${short(event.as)}, as the person asked`];
    case "finding-filed":
      return event.finding.severity === "note"
        ? null
        : [
            "finding",
            `${SEAT_TITLES[seatOf(event.finding)]} filed a ${event.finding.severity} finding on ${pathAndLine(event.finding)}`,
          ];
    case "review-cut":
      return ["shift", `${event.seat ? "design not judged" : "not reviewed"}: ${headline(event.why, MOST)}`];
    case "checks-rerun":
      return ["pull-request", `CI was red at ${short(event.head)}, and runs once more`];
    case "followed-up":
      return ["pull-request", `back to a builder, for ${followUpCause(event.followUp)}`];
    case "granted":
      return ["merge", "a person granted its merge"];
    case "grant-ended":
      return ["merge", `the grant ${event.why === "revoked" ? "was revoked" : "expired"}`];
    case "readied":
      return ["pull-request", `pull request ready at ${short(event.head)}`];
    case "merged":
      return ["merge", `merged into ${trunk.branch} as ${short(event.commit)}`];
    default:
      return null;
  }
}

/** The entries for some or all of one channel's events. */
export function threadEntries(opening: Opening, events: readonly Stamped<ChannelEvent>[]): ThreadEntry[] {
  const acts = new Map<string, string>();
  const seen = new Set<string>();
  return events.flatMap((event) => {
    // A draft is seen again once its review is over, which is no news.
    if (event.type === "pr-seen") {
      if (seen.has(event.pr.url)) return [];
      seen.add(event.pr.url);
    }
    const [kind, text] = told(event, opening, acts) ?? [];
    const paths = event.type === "finding-filed" ? [event.finding.path] : [];
    return kind && text ? [{ at: event.at, kind, channel: opening.id, text, paths }] : [];
  });
}

export function repositoryEntry(event: Stamped<RepositoryEvent>): ThreadEntry {
  const { at } = event;
  switch (event.type) {
    case "noted":
      return { at, kind: "note", channel: null, text: event.text, paths: event.paths };
    case "finding-pinned": {
      const { id, path, line, text, by, channel } = event.finding;
      return {
        at,
        kind: "finding",
        channel,
        text: `${id} by ${by}, on ${path}${line ? `:${line}` : ""}: ${headline(text, MOST)}`,
        paths: [path],
      };
    }
    case "finding-resolved":
      return { at, kind: "finding", channel: null, text: `${event.id} resolved`, paths: [event.path] };
    case "trunk-gated":
      return {
        at,
        kind: "trunk",
        channel: event.after?.channel ?? null,
        text: trunkSentence(event),
        paths: event.after?.paths ?? [],
      };
  }
}
