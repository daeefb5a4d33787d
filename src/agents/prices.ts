/** List prices. A model that no table knows has no price, and never a price of zero. */

/** One model call. `input` leaves out what was read from a cache or written to one. */
export interface CallTokens {
  model: string;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** Dollars per million tokens, as Claude Code prices the models behind its aliases. The library's table lacks most of them. */
const CURRENT: Record<string, Omit<CallTokens, "model">> = {
  "claude-haiku-5-5": { input: 0.1, output: 0.5, cacheRead: 0.01, cacheWrite: 0.125 },
  "claude-sonnet-5-6": { input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5 },
  "claude-opus-5-6": { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  "claude-fable-5-2": { input: 8, output: 40, cacheRead: 0.2, cacheWrite: 10 },
};

export async function priceOf({ model, input, output, cacheRead, cacheWrite }: CallTokens): Promise<number | null> {
  const rates = Object.hasOwn(CURRENT, model) ? CURRENT[model] : undefined;
  if (rates)
    return (
      (input * rates.input + output * rates.output + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite) / 1e6
    );
  const { calcPrice } = await import("@pydantic/genai-prices");
  const usage = {
    input_tokens: input + cacheRead + cacheWrite,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  return calcPrice(usage, model)?.total_price ?? null;
}

export async function isPriced(model: string): Promise<boolean> {
  return (await priceOf({ model, input: 1, output: 1, cacheRead: 0, cacheWrite: 0 })) !== null;
}

/** A shift's calls, each counted once however often it is reported. */
export class Bill {
  private readonly calls = new Map<string, CallTokens & { dollars: number | null }>();

  async add(id: string, call: CallTokens): Promise<void> {
    this.calls.set(id, { ...call, dollars: await priceOf(call) });
  }

  total(): { models: string[]; inputTokens: number; outputTokens: number; calls: number; dollars: number | null } {
    const calls = [...this.calls.values()];
    const sum = (part: (call: (typeof calls)[number]) => number): number =>
      calls.reduce((total, call) => total + part(call), 0);
    return {
      models: [...new Set(calls.map(({ model }) => model))],
      inputTokens: sum(({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite),
      outputTokens: sum(({ output }) => output),
      calls: calls.length,
      dollars: calls.some(({ dollars }) => dollars === null) ? null : sum(({ dollars }) => dollars ?? 0),
    };
  }
}
