/** Reads a Codex session's rollout file: its tokens, its quota windows, and the turns that failed. */

import { dirname, join } from "node:path";
import type { QuotaReading } from "../core/money/quota.ts";
import { readJson } from "../system/files.ts";
import { noteQuota, Tails, type Meter, type Metering, type Reading } from "./meter.ts";
import { Bill, isPriced } from "./prices.ts";

/** In the shift's folder: the payload of the session's first hook, which names its rollout. */
export const sessionFile = (folder: string): string => join(folder, "codex-session.json");

const rolloutOf = (folder: string): string | undefined =>
  readJson<{ transcript_path?: string }>(sessionFile(folder))?.transcript_path;

/** Running totals. Cached tokens are part of the input, and reasoning is part of the output. */
interface Totals {
  input_tokens: number;
  output_tokens: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
}

interface TurnError {
  message?: string;
  codex_error_info?: unknown;
}

interface Entry {
  timestamp?: string;
  type?: string;
  payload?: {
    type?: string;
    model?: string;
    error?: TurnError;
    info?: { total_token_usage?: Totals } | null;
    rate_limits?: Partial<
      Record<"primary" | "secondary", { used_percent?: number; window_minutes?: number; resets_at?: number } | null>
    > | null;
  };
}

const WEEK_MINUTES = 10_080;

export const codexWindow = (minutes?: number | null): QuotaReading["window"] =>
  minutes === WEEK_MINUTES ? "week" : "short";

class CodexMeter implements Meter {
  private readonly tails = new Tails();
  private readonly bill = new Bill();
  private readonly quota: QuotaReading[] = [];
  private totals: Totals = { input_tokens: 0, output_tokens: 0 };
  private rollout: string | undefined;

  constructor(
    private readonly folder: string,
    private model: string,
  ) {}

  folders(): string[] {
    return this.rollout ? [dirname(this.rollout)] : [];
  }

  async read(): Promise<Reading | null> {
    this.rollout ??= rolloutOf(this.folder);
    if (!this.rollout) return null;
    for (const { type, timestamp = "", payload = {} } of this.tails.entries<Entry>(
      this.rollout,
      /"(?:token_count|turn_context)"/,
    )) {
      if (type === "turn_context") this.model = payload.model ?? this.model;
      if (payload.info?.total_token_usage) await this.count(payload.info.total_token_usage);
      for (const limit of [payload.rate_limits?.primary, payload.rate_limits?.secondary]) {
        const window = codexWindow(limit?.window_minutes);
        const at = Date.parse(timestamp) || Date.now();
        noteQuota(this.quota, { at, window, used: limit?.used_percent, resetsAt: limit?.resets_at });
      }
    }
    return { ...this.bill.total(), quota: [...this.quota] };
  }

  /** A call is the step from one total to the next, and a total can be written twice. */
  private async count(totals: Totals): Promise<void> {
    const before = this.totals;
    const more = (key: keyof Totals): number => (totals[key] ?? 0) - (before[key] ?? 0);
    this.totals = totals;
    if (more("input_tokens") <= 0) return;
    const [cacheRead, cacheWrite] = [more("cached_input_tokens"), more("cache_write_input_tokens")];
    const input = more("input_tokens") - cacheRead - cacheWrite;
    await this.bill.add(String(totals.input_tokens), {
      model: this.model,
      input,
      output: more("output_tokens"),
      cacheRead,
      cacheWrite,
    });
  }
}

export const codexMetering: Metering = {
  open: ({ folder, model }) => new CodexMeter(folder, model),
  hasPrice: isPriced,
};

export interface FailedTurn {
  hook_event_name: "TurnFailed";
  error: TurnError;
}

/** Codex fires no hook for a turn that fails. Each call gives the last turn, as a hook would, if it has newly failed. */
export function watchFailures(folder: string): () => FailedTurn | null {
  const tails = new Tails();
  return () => {
    const rollout = rolloutOf(folder);
    const turns = rollout ? [...tails.entries<Entry>(rollout, /"task_(?:started|complete)"/)] : [];
    const error = turns.findLast(({ payload }) => payload?.type?.startsWith("task_"))?.payload?.error;
    return error ? { hook_event_name: "TurnFailed", error } : null;
  };
}
