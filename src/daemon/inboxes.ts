/** Watches the inboxes of one channel's open shifts, and acts on what arrives. The inbox says who is speaking. */

import { existsSync, mkdirSync, rmSync, watch, type FSWatcher } from "node:fs";
import { join } from "node:path";
import type { Signal } from "../agents/agent.ts";
import { allAgents } from "../agents/registry.ts";
import { isLive, shiftNumbered, type Channel, type Shift } from "../core/channel/channel.ts";
import { noteCommands } from "../shift/commands.ts";
import { inboxOf, readSitter } from "../shift/folder.ts";
import { arrivals, isNews, type Arrival } from "../shift/inbox.ts";
import { noteLimit } from "../shift/limits.ts";
import { eventsOf } from "../shift/signals.ts";
import type { Home } from "../store/home.ts";
import type { Settings } from "../store/settings.ts";
import type { Factory } from "../verbs/verb.ts";
import { prepareCall } from "./calls.ts";
import { logFault } from "./log.ts";

export class Inboxes {
  private readonly watchers = new Map<number, FSWatcher>();
  private readonly unreported = new Map<number, () => object | null>();
  private readonly beingAnswered = new Set<string>();

  constructor(
    private readonly home: Home,
    private readonly factory: Factory,
    private readonly id: string,
    private readonly onNews: () => void,
  ) {}

  async read(settings: Settings): Promise<void> {
    const channel = this.factory.channel(this.id);
    this.watchOpenShifts(channel);
    for (const { number, agent } of channel.shifts.filter(({ closed }) => !closed)) {
      const folder = this.home.shift(this.id, number);
      const { hooks } = allAgents(settings).find(({ name }) => name === agent) ?? {};
      for (const arrival of arrivals(folder)) {
        if (arrival.kind === "request") {
          await this.answer(arrival, folder);
          continue;
        }
        const verdict = (arrival.payload as { warden?: Signal } | null)?.warden;
        await this.heed(verdict ?? hooks?.meaning(arrival.payload), number, settings);
        rmSync(arrival.path);
      }
      if (!hooks?.unreported) continue;
      if (!this.unreported.has(number)) this.unreported.set(number, hooks.unreported(folder));
      await this.heed(hooks.meaning(this.unreported.get(number)?.()), number, settings);
    }
  }

  private async heed(signal: Signal | null | undefined, number: number, { timers }: Settings): Promise<void> {
    const { home, factory, id } = this;
    const now = (): { channel: Channel; shift: Shift } => {
      const channel = factory.channel(id);
      return { channel, shift: shiftNumbered(channel, number) };
    };
    if (!signal || !isLive(now().shift)) return;
    if (signal.kind === "limited") await noteLimit(home, timers, now(), signal.readings);
    noteCommands(home.shift(id, number), signal);
    const { channel, shift } = now();
    for (const event of eventsOf(signal, channel, shift)) factory.record(id, event);
  }

  private async answer(
    { path, message, answer }: Extract<Arrival, { kind: "request" }>,
    folder: string,
  ): Promise<void> {
    const sitter = readSitter(folder);
    if (!sitter || this.beingAnswered.has(path)) return;
    this.beingAnswered.add(path);
    const call = {
      home: this.home,
      factory: this.factory,
      sitter,
      cwd: sitter.worktree,
      env: {},
      signal: new AbortController().signal,
      progress() {},
    };
    const { waits, run } = await prepareCall(message, call);
    const answered = run()
      .then(answer)
      .finally(() => this.beingAnswered.delete(path));
    if (waits) answered.catch((error: unknown) => logFault(this.id, error));
    else await answered;
  }

  private watchOpenShifts({ shifts }: Channel): void {
    for (const { number, closed } of shifts) {
      if (closed) {
        this.watchers.get(number)?.close();
        this.watchers.delete(number);
        this.unreported.delete(number);
      } else if (!this.watchers.has(number)) {
        const inbox = inboxOf(this.home.shift(this.id, number));
        mkdirSync(inbox, { recursive: true, mode: 0o700 });
        const watcher = watch(inbox, { persistent: false }, (_change, name) => {
          if (name === null || (isNews(name) && existsSync(join(inbox, name)))) this.onNews();
        });
        // The tick still reads the inbox, only later.
        this.watchers.set(
          number,
          watcher.on("error", (error) => logFault(this.id, error)),
        );
      }
    }
  }
}
