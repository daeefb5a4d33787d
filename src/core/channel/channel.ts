/** A channel's state, as `fold` builds it from the journal, and the questions that everything asks of it. */

import type { NightState } from "./fold-night.ts";
import type { ReadingState } from "./fold-reading.ts";
import type { ShipState } from "./fold-ship.ts";
import type { Pipeline, Stage } from "./pipeline.ts";
import type { Refusal } from "../refusal.ts";
import type { Repository, Trunk } from "../trunk.ts";
import type { GateResult } from "../checks/verdict.ts";

/** What is fixed when a channel opens. */
export interface Opening {
  id: string;
  goal: string;
  machine: string;
  repository: Repository;
  trunk: Trunk;
  /** The trunk commit that the channel was cut from. */
  base: string;
  checkout: string;
  pipeline: Pipeline;
  /** The repository's own checks at opening. The gate runs these whatever the branch later says. */
  pinnedChecks: string[];
  serial: boolean;
  /** Empty for work that a person took. */
  crew: { name: string; worktree: string }[];
  /** What its builders wear, in order of precedence. The text is kept, so that every restart wears the same. */
  roles?: { name: string; text: string }[];
  /** The channel that it stacks on. With `awaitsCut`, that had not shipped at the opening. */
  after?: string;
  awaitsCut?: true;
  /** Nothing that happens to the pull request starts a shift. */
  noFollow?: true;
  /** It only reads: it has one seat, and no crew, branch or pull request. */
  kind?: "hunt" | "loop" | "general";
  /** Yari started it, under the authority given at `since`, and set this much of that aside for it. */
  byYari?: { since: number; cap: number | null };
}

/** The agent and models that an armed channel may spend on. */
export interface Staffing {
  agent: string;
  lead: string;
  cheapest: string | null;
  /** Takes the cheapest model's place. */
  builder?: string;
  pinned: string | null;
}

export interface Member {
  name: string;
  worktree: string;
  /** Owes work: has not said done since the channel last came back to the crew. */
  due: boolean;
  /** The commit that its accepted `done` named. */
  doneHead: string | null;
  /** The same work as one commit without the task file, once an assembly has made that. */
  handedIn: { from: string; commit: string } | null;
  /** Commits that its branch must contain before `done` counts. */
  incoming: string[];
}

/** These have no edit tool, and sit in a throw-away checkout. */
export type ReadingSeat = "planner" | "reviewer" | "critic" | "hunter" | "yari";
export type Seat = "builder" | ReadingSeat;

export interface ShiftStart {
  number: number;
  member: string;
  seat: Seat;
  /** Where a reading seat sits. A builder sits in its member's worktree. */
  checkout?: string;
  agent: string;
  model: string;
  /** Why routing picked the model. */
  routing: string;
  /** What `done` is compared with. A restart keeps it, so that committed work still counts. */
  startCommit: string;
  /** Whether the agent reports through hooks, or only by output in its pane. */
  hooks: boolean;
  /** How many of the person's messages its task file carried. */
  wordsCarried: number;
  /** How the draw for the slice of the atlas and the wayspace fell. */
  slice?: "given" | "withheld";
}

export type ShiftOutcome =
  | { kind: "done"; head: string; summary: string | null; doubt: string | null }
  | { kind: "no-change"; why: string }
  | { kind: "planned"; plan: string }
  | { kind: "reviewed"; summary: string | null }
  /** Silence, or turn after turn without `done`. */
  | { kind: "stalled" }
  | { kind: "exited"; code: number | null }
  /** The session vanished, as in a reboot. */
  | { kind: "lost" }
  | { kind: "stopped" };

export interface Usage {
  models: string[];
  inputTokens: number;
  outputTokens: number;
  calls?: number;
  /** At list price. Null where a price is unknown, or where a subscription paid. */
  dollars?: number | null;
  /** Its estimated percentage of the week's quota. Null where the vendor reported none. */
  share?: number | null;
}

export interface Shift extends ShiftStart {
  startedAt: number;
  launchedAt: number | null;
  /** The agent has taken up its task. */
  working: boolean;
  /** What it waits for a person to answer. */
  question: string | null;
  /** The question is its own `ask`, which only the person's words answer. */
  asks: boolean;
  /** Its turn is over and it has not said done. */
  idle: boolean;
  reminders: number;
  /** The vendor's fault that broke its last turn off, and how often it has been tried again since it last made progress. */
  outage: string | null;
  retries: number;
  /** How many of the person's messages were typed into its pane, and how many it is known to have received. */
  wordsTyped: number;
  wordsReceived: number;
  outcome: ShiftOutcome | null;
  endedAt: number | null;
  /** Its processes are gone and its unsaved work is checkpointed. */
  closed: boolean;
  lastOutput: string;
  usage: Usage | null;
}

export interface GateRun extends GateResult {
  /** When it was recorded. `fold` adds this. */
  at?: number;
  number: number;
  /** `merge` gates the trunk and the channel together, just before a merge. */
  stage: Stage | "merge";
  head: string;
  /** The follower whose gate stood for this one. Nothing ran. */
  provedBy?: string;
}

/** Why the work came back. Only the last one is kept. */
export type Failure =
  | { kind: "red"; gate: number }
  | { kind: "conflict"; with: string; commit: string; paths: string[] };

export interface PullRequest {
  number: number;
  url: string;
  draft: boolean;
}

/** Something that only a person may allow, once. */
export interface Request {
  id: string;
  act: string;
  /** What approving lets through: fingerprints of check commands or of suspected secrets. */
  covers: string[];
  /** The shift that waits for the answer. Null when the request came with a hold. */
  shift: number | null;
  answer: "approved" | "denied" | null;
  /** Who answered. A request that lapsed has nobody. */
  signedBy?: string;
  /** For a merge: the crew's commits as they stood. Work handed in beyond them is not covered. */
  merges?: string[];
}

/** A person's press on merge, pinned to a commit. */
export interface MergeOrder {
  number: number;
  head: string;
  onLocalGate: boolean;
  /** A try of the person's grant, and no press. */
  granted?: true;
  /** The commit is new, so CI is given time to run. */
  awaitsChecks?: boolean;
  /** The person lets the pull request be rewritten as one commit, where only that can be rebased. */
  flatten?: true;
}

/** An effect that failed and will be tried again. */
export interface Setback {
  effect: string;
  message: string;
  tries: number;
  at: number;
  /** When the cause is known to pass. */
  notBefore?: number;
}

/** What an assembled commit changes against the trunk, less Wayari's record. */
export interface Change {
  /** The trunk commit that it is measured from. */
  base: string;
  /** `base` is the commit of a blocker that had not merged. */
  stacked?: true;
  /** The first of them, when there are very many. */
  files: { path: string; added: number; removed: number }[];
  total: { files: number; added: number; removed: number };
}

export type TrunkOccasion = "first-shift" | "merge";

export type Step = "prepare" | "work" | "assemble" | "gate" | "publish" | "ready";

export interface Channel extends Opening, NightState, ReadingState, ShipState {
  openedAt: number;
  changedAt: number;
  step: Step;
  stage: Stage;
  head: string;
  readyHead: string | null;
  /** How many of the person's messages the work at `readyHead` had heard. */
  wordsShipped: number;
  /** By assembled commit. */
  changes: Record<string, Change>;
  /** Null while the channel may not spend. */
  staffing: Staffing | null;
  /** Outlasts a kill, so that arming again keeps `--model`. */
  pinnedModel: string | null;
  /** Killed by a person: nothing moves until they ask again. */
  stopped: boolean;
  /** Has its turn among the channels that must not work at once. */
  admitted: boolean;
  waitingFor: string | null;
  hold: Refusal | null;
  ending: { kind: "merged"; head: string; commit: string } | { kind: "archived" } | null;
  members: Member[];
  shifts: Shift[];
  checkpoints: { member: string; commit: string; leftOut: string[] }[];
  gates: GateRun[];
  /** Gates and merges are numbered from one count, so that each has its own folder. */
  jobs: number;
  /** The number of the gate that the last assembly asked for. */
  gateNumber: number;
  /** Counted apart since the stage began or a person last lifted a hold. */
  attempts: { reds: number; stalls: number; conflicts: number; losses: number; limits: number };
  failure: Failure | null;
  setback: Setback | null;
  /** The next gate takes no shortcuts. */
  fullGate: boolean;
  /** A commit holds a secret, and a person has asked for the commits to be rebuilt without it. */
  scrubDue: boolean;
  words: { at: number; text: string }[];
  requests: Request[];
  pr: PullRequest | null;
  mergeOrder: MergeOrder | null;
  mergeRefusal: Refusal | null;
  /** The last commit of each branch that reached the remote. */
  pushed: Record<string, string>;
  /** Counts the moments that left something new to push, and how many of them the remote has caught up with. */
  pushesOwed: number;
  pushesMade: number;
  pushError: string | null;
  cleaned: boolean;
  /** The last occasion on which this channel saw to the trunk's gate. */
  trunkGated: TrunkOccasion | null;
}

export const isLive = (shift: Shift): boolean => shift.outcome === null;

export const liveShifts = (channel: Channel): Shift[] => channel.shifts.filter(isLive);

export const isTaken = (channel: Channel): boolean => channel.crew.length === 0 && !channel.kind;

export function lastShiftOf(channel: Channel, member: string): Shift | undefined {
  return channel.shifts.findLast((shift) => shift.member === member);
}

export function shiftNumbered(channel: Channel, number: number): Shift {
  const shift = channel.shifts[number - 1];
  if (!shift) throw new Error(`${channel.id} has no shift ${number}.`);
  return shift;
}

export function memberNamed(channel: Channel, name: string): Member {
  const member = channel.members.find((candidate) => candidate.name === name);
  if (!member) throw new Error(`${channel.id} has no member ${name}.`);
  return member;
}

export function worktreeOf(channel: Channel, { checkout, member }: ShiftStart): string {
  return checkout ?? memberNamed(channel, member).worktree;
}

/** The channel's own checkout, then each member's. */
export const checkoutsOf = ({ checkout, members }: Channel): string[] => [
  checkout,
  ...members.map(({ worktree }) => worktree),
];

/** Where a commit of the channel's is gated or built, apart from anybody's work. */
export const throwAwayCheckout = ({ checkout }: Opening): string => `${checkout}.gate`;

/** The commit that a change is measured from. */
export const baseOf = ({ changes, base }: Channel, head: string): string => changes[head]?.base ?? base;

export function planOf({ shifts, inherited }: Channel): string | null {
  return (
    shifts.flatMap(({ outcome }) => (outcome?.kind === "planned" ? outcome.plan : [])).at(-1) ?? inherited?.plan ?? null
  );
}

export function failedGate({ failure, gates }: Channel): GateRun | undefined {
  return failure?.kind === "red" ? gates.findLast(({ number }) => number === failure.gate) : undefined;
}

export function approvedFingerprints(channel: Channel): string[] {
  return channel.requests.flatMap(({ answer, covers }) => (answer === "approved" ? covers : []));
}

export const nextRequestId = ({ id, requests }: Channel): string => `${id}.${requests.length + 1}`;

export function openRequests(channel: Channel): Request[] {
  return channel.ending ? [] : channel.requests.filter(({ answer }) => answer === null);
}

export const owesTrunkGate = ({ ending, trunkGated }: Channel): boolean =>
  ending?.kind === "merged" && trunkGated !== "merge";

/** Nothing more can happen without a person. */
export function isSettled(channel: Channel): boolean {
  return channel.ending !== null && !owesTrunkGate(channel) && channel.shifts.every(({ closed }) => closed);
}
