/** Meters a Claude Code session: tokens from its transcripts, and its own total and the quota from its status line. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../core/environment.ts";
import type { QuotaReading } from "../core/money/quota.ts";
import { shellWord } from "../core/text.ts";
import { namesIn, readText } from "../system/files.ts";
import { noteQuota, Tails, type Meter, type Metering, type Reading } from "./meter.ts";
import { Bill, isPriced } from "./prices.ts";

/** In the shift's folder; holds the session's id. */
export const SESSION_FILE = "claude-session";
const STATUS_FILE = "claude-status.jsonl";

/** Claude Code knows the price of whatever an alias of its own stands for, a model newer than any table here too. */
const ALIAS = /^(?:haiku|sonnet|opus|fable|opusplan|best|default)(?:\[1m\])?$/;

/** The status line is the only place where Claude Code gives its own total and the account's quota. */
export function statusLine(folder: string): string {
  return `printf '{"at":%s,"status":%s}\\n' "$(date +%s)" "$(cat)" >>${shellWord(join(folder, STATUS_FILE))}`;
}

interface TranscriptEntry {
  type?: string;
  timestamp?: string;
  totalCostUSD?: number;
  apiError?: string;
  quotaLimits?: { resetsAt?: number };
  message?: { id: string; model: string; usage?: Record<string, number | undefined> };
}

interface StatusEntry {
  at: number;
  status: {
    cost?: { total_cost_usd?: number };
    rate_limits?: Record<string, { used_percentage?: number; resets_at?: number } | undefined>;
  };
}

class ClaudeMeter implements Meter {
  private readonly tails = new Tails();
  private readonly bill = new Bill();
  private readonly quota: QuotaReading[] = [];
  /** Claude Code's running total. It trails the transcript, and has the side requests that the transcript lacks. */
  private reported = 0;
  /** The transcript's path, less its extension. */
  private stem: string | undefined;

  constructor(private readonly shift: { folder: string; model: string; env: Env }) {}

  folders(): string[] {
    return this.stem ? [this.shift.folder, dirname(this.stem), join(this.stem, "subagents")] : [];
  }

  async read(): Promise<Reading | null> {
    this.readStatus();
    this.stem ??= this.findTranscript();
    if (this.stem) {
      const subagents = join(this.stem, "subagents");
      const others = namesIn(subagents).flatMap((name) => (name.endsWith(".jsonl") ? join(subagents, name) : []));
      for (const path of [`${this.stem}.jsonl`, ...others]) await this.readTranscript(path);
    } else if (this.reported === 0) return null;

    const { dollars, ...usage } = this.bill.total();
    const isKnown = dollars !== null || ALIAS.test(this.shift.model);
    const quota = this.quota.toSorted((a, b) => a.at - b.at);
    return { ...usage, dollars: isKnown ? Math.max(dollars ?? 0, this.reported) : null, quota };
  }

  private findTranscript(): string | undefined {
    const { folder, env } = this.shift;
    const session = readText(join(folder, SESSION_FILE));
    if (!session) return undefined;
    const projects = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? "", ".claude"), "projects");
    return namesIn(projects)
      .map((project) => join(projects, project, session))
      .find((stem) => existsSync(`${stem}.jsonl`));
  }

  private readStatus(): void {
    for (const { at, status } of this.tails.entries<StatusEntry>(join(this.shift.folder, STATUS_FILE), /"cost"/)) {
      this.reported = Math.max(this.reported, status.cost?.total_cost_usd ?? 0);
      for (const [name, window] of [
        ["five_hour", "short"],
        ["seven_day", "week"],
      ] as const) {
        const { used_percentage: used, resets_at: resetsAt } = status.rate_limits?.[name] ?? {};
        noteQuota(this.quota, { at: at * 1000, window, used, resetsAt });
      }
    }
  }

  private async readTranscript(path: string): Promise<void> {
    for (const entry of this.tails.entries<TranscriptEntry>(path, /"type":\s*"(?:assistant|cost-state)"/)) {
      if (entry.type === "cost-state") this.reported = Math.max(this.reported, entry.totalCostUSD ?? 0);
      // Whichever window it was, this says when work can go on, and nothing of the week's use.
      if (entry.apiError === "usage_limit_reached") {
        const at = Date.parse(entry.timestamp ?? "") || Date.now();
        noteQuota(this.quota, { at, window: "short", used: 100, resetsAt: entry.quotaLimits?.resetsAt });
      }
      if (entry.type !== "assistant" || !entry.message || entry.message.model === "<synthetic>") continue;
      // A response is written once per content block, each time with its whole usage.
      const { id, model, usage = {} } = entry.message;
      await this.bill.add(id, {
        model,
        input: usage.input_tokens ?? 0,
        output: usage.output_tokens ?? 0,
        cacheRead: usage.cache_read_input_tokens ?? 0,
        cacheWrite: usage.cache_creation_input_tokens ?? 0,
      });
    }
  }
}

export const claudeMetering: Metering = {
  open: (shift) => new ClaudeMeter(shift),
  hasPrice: async (model) => ALIAS.test(model) || isPriced(model),
};
