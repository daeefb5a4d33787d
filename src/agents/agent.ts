/** What Wayari needs to know about an agent CLI. */

import type { Seat } from "../core/channel/channel.ts";
import type { Env } from "../core/environment.ts";
import type { QuotaReading } from "../core/money/quota.ts";
import type { Verdict } from "../core/money/watch.ts";

/** What a seat may reach beyond its own checkout. */
export interface Sandbox {
  /** Writable. */
  paths: string[];
  hosts: string[];
  sockets: string[];
}

export interface Launch {
  seat: Seat;
  model: string;
  prompt: string;
  worktree: string;
  /** The pane's. */
  env: Env;
  /** The shift's private folder, for files that the agent is launched with. */
  folder: string;
  /** A line of `sh` that reports the payload on its standard input and always exits 0. */
  hookLine: string;
  /** A line of `sh` that exits 2 for an edit to another member's file. Null with nobody to clash with. */
  editHook: string | null;
  repositoryRoot: string;
  /** Null when it is turned off, or cannot run on this machine. */
  sandbox: Sandbox | null;
}

/** What a hook's payload means. */
export type Signal =
  /** `began` and `ended` name a tool call, so that a long command is not taken for a stall. */
  | { kind: "working"; began?: string; ended?: string }
  /** For a plan's usage limit, give `{ kind: "limited", readings: [] }`: the shift's meter says until when. */
  | Verdict
  | { kind: "prompted"; prompt: string }
  /** `said` is the turn's last message. */
  | { kind: "turn-ended"; said?: string | undefined }
  /** The turn broke off on a fault of the vendor's that may pass. */
  | { kind: "turn-failed"; message: string }
  /** A prompt is open in its pane. */
  | { kind: "asking"; question: string }
  /** A fault that no further attempt would mend. */
  | { kind: "blocked"; reason: string; message: string; fix: string[] };

/** A dialog on the screen, and the one key that is known to be right for it, if there is one. */
export interface Dialog {
  question: string;
  key: string | null;
}

export interface Agent {
  name: string;
  /** The models that it is known to take. Empty when any name will do. */
  models: readonly string[];
  cheapest: string | null;
  /** Refuses when it is missing or signed out. Spends nothing. */
  requireReady(env: Env): Promise<void>;
  /** Refuses when its sandbox cannot run on this machine. Absent for an agent that has none. */
  requireSandbox?(env: Env): Promise<void>;
  /** What to put before a command to run it as in a builder's sandbox, with no model. Null where there is no way. */
  confined?(sandbox: Sandbox, worktree: string): string[] | null;
  /** Patterns of the files that its sandbox puts in a checkout while a command runs. */
  placeholders?: readonly string[];
  /** Refuses when the model cannot take a turn. Null for an agent that is never run as a probe. */
  probe: ((model: string, env: Env) => Promise<void>) | null;
  /** How much of a subscription's quota is used now. Calls no model. */
  askQuota?(model: string, env: Env, signal: AbortSignal): Promise<QuotaReading[]>;
  /** Writes what it needs into the shift's folder, and gives the command line. */
  commandLine(launch: Launch): string[] | Promise<string[]>;
  /** Null for an agent whose only sign of life is output in its pane. */
  hooks: {
    meaning(payload: unknown): Signal | null;
    /** Opens a watch for what fires no hook. Each look gives a new payload for `meaning`, or null. */
    unreported?(folder: string): () => object | null;
    dialog(screen: string, worktree: string, env: Env): Promise<Dialog | null>;
  } | null;
}

/** `said` is the vendor's own account of the fault. */
export function blocked(reason: string, cause: string, said: string, ...fix: string[]): Signal {
  return { kind: "blocked", reason, message: `${cause}: ${said}`, fix };
}
