/** Every verb: who may call it, and where its definition is. Definitions load on use, so a read costs little. */

import type { Seat } from "../core/channel/channel.ts";
import type { Verb } from "./verb.ts";

export interface VerbEntry {
  group: "Work" | "Watch" | "Ship" | "Steer" | "Know" | "Set up" | "In a shift";
  summary: string;
  /** `terminal` is a person, and never an MCP client. */
  callers: readonly ("person" | "terminal" | Seat)[];
  /** A verb may differ by seat. */
  load: (seat: Seat | null) => Promise<Verb>;
}

const entry = (
  group: VerbEntry["group"],
  callers: VerbEntry["callers"],
  summary: string,
  load: VerbEntry["load"],
): VerbEntry => ({ group, callers, summary, load });

const PERSON = ["person"] as const;
const WITH_YARI = ["person", "yari"] as const;
const TERMINAL = ["terminal"] as const;
const EVERYONE = ["person", "builder", "planner", "reviewer", "critic", "hunter", "yari"] as const;
const BUILDER = ["builder"] as const;

/** Each seat hands in something of its own. */
const DONE: Partial<Record<Seat, () => Promise<{ done: Verb }>>> = {
  builder: () => import("./done.ts"),
  planner: () => import("./done-planner.ts"),
  reviewer: () => import("./reviewer.ts"),
  critic: () => import("./critic.ts"),
  hunter: () => import("./hunter.ts"),
  yari: () => import("./yari-seat.ts"),
};

// oxfmt-ignore
export const VERBS: Record<string, VerbEntry> = {
  start: entry("Work", WITH_YARI, "Open a channel for a goal, and put a builder on it.", async (seat) => seat ? (await import("./yari-seat.ts")).start : (await import("./start.ts")).start),
  do: entry("Work", WITH_YARI, "Start a short job; --wait stays for the review.", async (seat) => seat ? (await import("./yari-seat.ts")).start : (await import("./start.ts")).doJob),
  take: entry("Work", PERSON, "Cut a branch and a checkout for work that you do yourself.", async () => (await import("./start.ts")).take),
  adopt: entry("Work", PERSON, "Take a channel over from another machine, through the remote.", async () => (await import("./adopt.ts")).adopt),
  say: entry("Work", WITH_YARI, "Speak to a channel's crew, or ask it for a change.", async (seat) => seat ? (await import("./yari-seat.ts")).say : (await import("./say.ts")).say),
  yari: entry("Work", PERSON, "Talk to the dispatcher, or see what he holds for you.", async () => (await import("./yari.ts")).yari),
  propose: entry("Work", PERSON, "Show the channels that a map would open, or approve them.", async () => (await import("./propose.ts")).propose),
  loop: entry("Work", PERSON, "Hunt pass after pass, until two find nothing new.", async () => (await import("./loop.ts")).loop),

  status: entry("Watch", WITH_YARI, "Show every live channel, or one in full.", async () => (await import("./status.ts")).status),
  open: entry("Watch", PERSON, "Watch a channel live; a typed line reaches the crew.", async () => (await import("./open.ts")).open),
  logs: entry("Watch", WITH_YARI, "Show what a channel's agents and checks printed.", async () => (await import("./logs.ts")).logs),
  diff: entry("Watch", WITH_YARI, "Show a channel's change.", async () => (await import("./diff.ts")).diff),
  cost: entry("Watch", WITH_YARI, "Sum what the agents have spent.", async () => (await import("./cost.ts")).cost),
  dock: entry("Watch", TERMINAL, "Open a small window on the whole factory.", async () => (await import("./dock.ts")).dock),
  attach: entry("Watch", TERMINAL, "Enter a member's tmux session.", async () => (await import("./attach.ts")).attach),

  gate: entry("Ship", PERSON, "Run the gate on any checkout, with no channel and no agent.", async () => (await import("./gate.ts")).gate),
  ship: entry("Ship", PERSON, "Gate a channel's commits and open its pull request.", async () => (await import("./ship.ts")).ship),
  review: entry("Ship", WITH_YARI, "Read a channel's receipts before you merge.", async () => (await import("./review.ts")).review),
  merge: entry("Ship", PERSON, "Merge a ready channel, at the commit that you read.", async () => (await import("./merge.ts")).merge),
  graph: entry("Ship", WITH_YARI, "List a repository's channels in merge order.", async () => (await import("./graph.ts")).graph),
  grant: entry("Ship", TERMINAL, "Let Wayari merge named channels while you are away, or see how that went.", async () => (await import("./grant.ts")).grant),

  kill: entry("Steer", PERSON, "Stop a channel's agents now, and keep its work.", async () => (await import("./kill.ts")).kill),
  arm: entry("Steer", PERSON, "Let a channel's agents run: until done, a clock or a cap.", async () => (await import("./arm.ts")).arm),
  resume: entry("Steer", PERSON, "Lift a hold, with fresh attempts.", async () => (await import("./arm.ts")).resume),
  approve: entry("Steer", TERMINAL, "Allow the one act that a request names.", async () => (await import("./requests.ts")).approve),
  deny: entry("Steer", TERMINAL, "Refuse a request.", async () => (await import("./requests.ts")).deny),
  archive: entry("Steer", PERSON, "End a channel, and keep its record, branches and worktrees.", async () => (await import("./kill.ts")).archive),
  clean: entry("Steer", PERSON, "Remove the checkouts of work that has merged.", async () => (await import("./clean.ts")).clean),

  atlas: entry("Know", EVERYONE, "Show what is known about a file or folder.", async () => (await import("./atlas.ts")).atlas),
  findings: entry("Know", WITH_YARI, "List open findings, then gate verdicts.", async () => (await import("./findings.ts")).findings),
  finding: entry("Know", ["person", "hunter", "reviewer", "critic"], "Pin a finding to a path, or resolve one.", async (seat) => (await (seat === "hunter" ? import("./hunter.ts") : seat === "critic" ? import("./critic.ts") : seat ? import("./reviewer.ts") : import("./findings.ts"))).finding),
  thread: entry("Know", WITH_YARI, "Show what happened in a repository, in order.", async () => (await import("./thread.ts")).thread),
  note: entry("Know", PERSON, "Add a note to the thread.", async () => (await import("./note.ts")).note),
  wayspace: entry("Know", WITH_YARI, "Show what work here has proved, or whether that helps.", async () => (await import("./wayspace.ts")).wayspace),
  standing: entry("Know", PERSON, "List, add or remove the orders that every shift is given.", async () => (await import("./standing.ts")).standing),
  skills: entry("Know", EVERYONE, "List the skills of this repository and your home.", async () => (await import("./skills.ts")).skills),
  skill: entry("Know", EVERYONE, "Show one skill whole.", async () => (await import("./skills.ts")).skill),
  taste: entry("Know", EVERYONE, "Show what a design is judged by.", async () => (await import("./taste.ts")).taste),
  look: entry("Know", EVERYONE, "Picture the declared screens of the checkout you stand in.", async (seat) => (await import("./look.ts"))[seat ? "lookFromSeat" : "look"]),
  promote: entry("Know", PERSON, "Draft a skill from what a channel taught.", async () => (await import("./promote.ts")).promote),

  doctor: entry("Set up", PERSON, "Check this machine and repository, with the fix beside each miss.", async () => (await import("./doctor.ts")).doctor),
  init: entry("Set up", PERSON, "Propose the checks that a repository lacks, and try them.", async () => (await import("./init.ts")).init),
  lead: entry("Set up", PERSON, "Pick Yari's model, or list the models.", async () => (await import("./lead.ts")).lead),
  roles: entry("Set up", WITH_YARI, "List the roles that a builder can wear.", async () => (await import("./roles.ts")).roles),
  role: entry("Set up", WITH_YARI, "Show one role whole.", async () => (await import("./roles.ts")).role),
  plan: entry("Set up", PERSON, "Say which plan your agents are paid on, and set a ceiling on its quota.", async () => (await import("./plan.ts")).plan),
  connect: entry("Set up", PERSON, "Register Wayari with Claude Code and Codex, over MCP.", async () => (await import("./connect.ts")).connect),
  mcp: entry("Set up", TERMINAL, "Serve the verbs as MCP tools, on standard input and output.", async () => (await import("./mcp.ts")).mcp),
  tour: entry("Set up", TERMINAL, "See the whole job on a sample repository.", async () => (await import("./tour.ts")).tour),
  completions: entry("Set up", TERMINAL, "Print the completion script for bash, zsh or fish.", async () => (await import("./completions.ts")).completions),
  licence: entry("Set up", TERMINAL, "Show this build's licence, or enter a key.", async () => (await import("./licence.ts")).licence),
  uninstall: entry("Set up", TERMINAL, "Remove the MCP registrations, the service and the link.", async () => (await import("./uninstall.ts")).uninstall),
  feedback: entry("Set up", PERSON, "Open a prefilled issue: the version, the platform and the doctor's verdicts.", async () => (await import("./feedback.ts")).feedback),
  serve: entry("Set up", TERMINAL, "Run the daemon, or install it as a service.", async () => (await import("./serve.ts")).serve),
  stop: entry("Set up", TERMINAL, "Stop the daemon. Agents keep working.", async () => (await import("./serve.ts")).stop),

  map: entry("In a shift", ["yari"], "Hand in a map of tickets, for the person to approve.", async () => (await import("./propose.ts")).map),
  claim: entry("In a shift", BUILDER, "Claim files before you edit them.", async () => (await import("./claim.ts")).claim),
  done: entry("In a shift", Object.keys(DONE) as Seat[], "Hand in your work.", async (seat) => (await (DONE[seat ?? "builder"]?.() ?? import("./done.ts"))).done),
  ask: entry("In a shift", ["builder", "planner"], "Ask the person a question, and wait for the answer.", async () => (await import("./ask.ts")).ask),
  "request-act": entry("In a shift", BUILDER, "Ask a person to allow one irreversible act, and wait.", async () => (await import("./requests.ts")).requestAct),
};

export function findVerb(name: string): VerbEntry | undefined {
  return Object.hasOwn(VERBS, name) ? VERBS[name] : undefined;
}

/** `seat` is null for a person. */
export function mayCall({ callers }: VerbEntry, seat: Seat | null): boolean {
  return seat ? callers.includes(seat) : callers.includes("person") || callers.includes("terminal");
}

export function verbNames(seat: Seat | null): string[] {
  return Object.entries(VERBS).flatMap(([name, verb]) => (mayCall(verb, seat) ? [name] : []));
}
