/** The meters of every open shift on the machine, and what each has spent so far. */

import type { Meter, Reading } from "../agents/meter.ts";
import { meteringOf } from "../agents/meterings.ts";
import type { Channel, Shift, Usage } from "../core/channel/channel.ts";
import type { Env } from "../core/environment.ts";
import { shareOf, type QuotaReading } from "../core/money/quota.ts";
import { channelsWhere } from "../store/digests.ts";
import type { Home } from "../store/home.ts";
import { quotaReports, type QuotaReport } from "../store/quota.ts";
import { readJson } from "../system/files.ts";

export const sourceOf = ({ id }: Channel, { number }: Shift): string => `${id}/${number}`;

export class OpenMeters {
  private readonly open = new Map<string, { agent: string; meter: Meter; reading: Reading | null }>();

  constructor(private readonly home: Home) {}

  /** Reads a shift's meter, and gives it. Null for an agent that has none. */
  async read(channel: Channel, shift: Shift): Promise<Meter | null> {
    const { home } = this;
    const source = sourceOf(channel, shift);
    const { agent, hooks, model, number } = shift;
    const meter =
      this.open.get(source)?.meter ??
      meteringOf(agent, hooks)?.open({
        folder: home.shift(channel.id, number),
        model,
        env: readJson<Env>(home.channel(channel.id, "environment.json")) ?? {},
      });
    if (meter) this.open.set(source, { agent, meter, reading: await meter.read() });
    return meter ?? null;
  }

  /** A share of the week depends on what the other shifts were told, so they are read too. */
  async readMachine(): Promise<this> {
    for (const channel of channelsWhere(this.home, ({ isAtWork }) => isAtWork, "unsettled"))
      for (const shift of channel.shifts) if (!shift.closed) await this.read(channel, shift);
    return this;
  }

  forget(source: string): void {
    this.open.delete(source);
  }

  quotaOf(channel: Channel, shift: Shift): QuotaReading[] {
    return this.open.get(sourceOf(channel, shift))?.reading?.quota ?? [];
  }

  readingsOf(agent: string): QuotaReading[] {
    return this.reports(agent).flatMap(({ readings }) => readings);
  }

  usageOf(channel: Channel, shift: Shift): Usage | null {
    const own = sourceOf(channel, shift);
    const reading = this.open.get(own)?.reading;
    if (!reading) return null;
    const { quota, ...usage } = reading;
    if (quota.length === 0) return { ...usage, share: null };
    // Of two shifts that report a rise at the same moment, exactly one must count as the first.
    const others = this.reports(shift.agent).flatMap(({ source, readings }) =>
      source === own ? [] : readings.map((other) => (source > own ? { ...other, at: other.at + 1 } : other)),
    );
    return { ...usage, share: shareOf(quota, others) };
  }

  private reports(agent: string): QuotaReport[] {
    const live = [...this.open].map(([source, open]) => ({ ...open, source, readings: open.reading?.quota ?? [] }));
    return [...quotaReports(this.home, agent), ...live.filter((report) => report.agent === agent)];
  }
}

/** The channels, with what their open shifts have spent so far. */
export async function withLiveUsage(home: Home, channels: readonly Channel[]): Promise<Channel[]> {
  if (channels.every(({ shifts }) => shifts.every(({ closed, hooks }) => closed || !hooks))) return [...channels];
  const meters = await new OpenMeters(home).readMachine();
  return channels.map((channel) => ({
    ...channel,
    shifts: channel.shifts.map((shift) => (shift.closed ? shift : { ...shift, usage: meters.usageOf(channel, shift) })),
  }));
}
