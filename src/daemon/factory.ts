/** The one writer of channel journals. It holds the live channels, and keeps a loop running for each. */

import { EventEmitter } from "node:events";
import { existsSync, statSync } from "node:fs";
import { reasonToWait, hasSpareSeat } from "../core/channel/admission.ts";
import { isSettled, type Channel } from "../core/channel/channel.ts";
import { forgeTokensIn, newerLogin, workEnvironment, type Env } from "../core/environment.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import { advance, opened } from "../core/channel/fold.ts";
import { isGranted, nextUnderGrant } from "../core/ship/grants.ts";
import { Refused } from "../core/refusal.ts";
import { unmergedBlocker } from "../core/ship/stacks.ts";
import { hasWork } from "../core/money/watch.ts";
import { observePanes } from "../shift/observe.ts";
import { repointShims } from "../shift/repoint.ts";
import { liveRoot, type ChannelContext } from "../store/channel-context.ts";
import {
  findChannel,
  JOURNAL_DAMAGED,
  journalPath,
  listChannels,
  markSettled,
  readChannel,
  resolveChannelId,
} from "../store/channels.ts";
import type { Home } from "../store/home.ts";
import { appendToJournal } from "../store/journal.ts";
import { underPlan } from "../store/plan.ts";
import { currentPause } from "../store/quota.ts";
import { defaultSettings, readSettings, type Settings } from "../store/settings.ts";
import { ifPossible, readJson } from "../system/files.ts";
import { Git } from "../system/git.ts";
import { Tmux, type TmuxPane } from "../system/tmux.ts";
import { writeJson } from "../system/write.ts";
import type { Factory } from "../verbs/verb.ts";
import { carryOut } from "./effects.ts";
import { Inboxes } from "./inboxes.ts";
import { logFault } from "./log.ts";
import { NightWatch } from "./night-watch.ts";
import { Reconciler } from "./reconciler.ts";
import { SleepWatch } from "./sleep-watch.ts";

interface Live {
  channel: Channel;
  reconciler: Reconciler;
  env: Env;
  /** Kept in memory only. A new daemon has its own, until a person next calls a verb on the channel. */
  forgeTokens: Env;
}

export class LiveFactory implements Factory {
  private readonly live = new Map<string, Live>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly sleepWatch: SleepWatch;
  readonly night: NightWatch;
  /** A new daemon waits its turn too, so that restarts cannot hurry a grant. */
  private lastGrantTry = Date.now();
  private lastSettings = { stamp: "", settings: defaultSettings() };
  private lastListing: Promise<unknown> = Promise.resolve();
  private nextListing: Promise<Map<string, TmuxPane>> | null = null;

  constructor(
    private readonly home: Home,
    private readonly env: Env,
    private readonly self: readonly string[],
  ) {
    this.night = new NightWatch({ home, env, self, settings: () => this.settings(), channels: () => this.channels() });
    this.sleepWatch = new SleepWatch(
      () => this.settings().timers.sleep,
      (ms) => this.afterSleep(ms),
    );
  }

  /** Takes up every channel that is not over. Live sessions and running gates are found by the first pass. */
  adoptAll(): void {
    const { channels, unreadable } = listChannels(this.home, "unsettled");
    for (const problem of unreadable) logFault("journal", problem);
    for (const channel of channels) {
      repointShims(this.home, channel, this.self);
      if (isSettled(channel)) markSettled(this.home, channel);
      else this.wake(this.makeLive(channel));
    }
    this.night.begin();
  }

  takeUp(id: string): void {
    this.wake(this.liveOne(id));
  }

  channel(word: string): Channel {
    const id = this.live.has(word) ? word : resolveChannelId(this.home, word);
    return this.live.get(id)?.channel ?? readChannel(this.home, id);
  }

  open(event: Extract<ChannelEvent, { type: "opened" }>, env: Env): void {
    const { id, repository } = event.opening;
    const stamped = { ...event, at: Date.now() };
    writeJson(this.envFile(id), workEnvironment(env, repository.root));
    appendToJournal(journalPath(this.home, id), stamped);
    const live = this.makeLive(opened(stamped));
    this.useEnvironment(id, env, "tokensOnly");
    this.wake(live);
  }

  record(id: string, event: ChannelEvent): Channel {
    const live = this.liveOne(id);
    const before = live.channel;
    if (before.hold?.reason === JOURNAL_DAMAGED) throw new Refused(before.hold);
    const stamped = { ...event, at: Date.now() };
    // Folded first, so that an event which does not fit the state never reaches the disk.
    const channel = advance(before, stamped);
    appendToJournal(journalPath(this.home, id), stamped);
    live.channel = channel;
    if (event.type === "merge-ordered" && event.order.granted) this.lastGrantTry = stamped.at;
    this.changes.emit(id, channel);
    this.wake(live);
    this.night.afterEvent(event, before, channel, live.env);
    for (const other of this.live.values())
      if (other.channel.waitingFor || other.channel.after === id || event.type === "paused") this.wake(other);
    if (isSettled(channel)) {
      markSettled(this.home, channel);
      void live.reconciler.quiet().then(() => this.live.get(id) === live && this.live.delete(id));
    }
    return channel;
  }

  useEnvironment(id: string, env: Env, tokensOnly?: "tokensOnly"): void {
    const live = this.liveOne(id);
    live.forgeTokens = forgeTokensIn(env);
    if (tokensOnly) return this.useLogin(id, env);
    live.env = workEnvironment(env, live.channel.repository.root);
    writeJson(this.envFile(id), live.env);
  }

  useLogin(id: string, env: Env): void {
    const live = this.liveOne(id);
    const login = newerLogin(live.env, env, existsSync);
    if (Object.keys(login).length === 0) return;
    live.env = { ...live.env, ...login };
    // A full disk must not stop the `clean` that makes room.
    ifPossible(() => writeJson(this.envFile(id), live.env));
  }

  context(id: string, signal: AbortSignal): ChannelContext {
    const { channel, env, forgeTokens } = this.liveOne(id);
    const { home, self } = this;
    const git = new Git(liveRoot(channel.repository), { ...env, ...forgeTokens });
    const record = (event: ChannelEvent): void => void this.record(id, event);
    return {
      channel,
      home,
      settings: this.settings(),
      env: underPlan(home, env),
      git,
      tmux: new Tmux(home.tmuxSocket, env),
      self,
      signal,
      record,
    };
  }

  until(id: string, isReached: (channel: Channel) => boolean, signal: AbortSignal): Promise<Channel> {
    return new Promise((resolve, reject) => {
      const stopListening = (): void => {
        this.changes.off(id, look);
        signal.removeEventListener("abort", giveUp);
      };
      const giveUp = (): void => {
        stopListening();
        reject(signal.reason as Error);
      };
      const look = (channel: Channel): void => {
        if (!isReached(channel)) return;
        stopListening();
        resolve(channel);
      };
      signal.throwIfAborted();
      signal.addEventListener("abort", giveUp);
      this.changes.on(id, look);
      look(this.channel(id));
    });
  }

  async quiet(id: string): Promise<void> {
    await this.live.get(id)?.reconciler.quiet();
  }

  private channels(): Channel[] {
    return [...this.live.values()].map(({ channel }) => channel);
  }

  /** Timers stand still while the machine sleeps, so every deadline is looked at afresh. */
  private afterSleep(ms: number): void {
    for (const live of this.live.values()) {
      this.wake(live);
      try {
        if (hasWork(live.channel)) this.record(live.channel.id, { type: "slept", ms });
      } catch (error) {
        logFault(live.channel.id, error);
      }
    }
  }

  private unmergedBlocker(channel: Channel): Channel | null {
    const id = unmergedBlocker(channel);
    return id === null ? null : (this.live.get(id)?.channel ?? findChannel(this.home, id));
  }

  private envFile(id: string): string {
    return this.home.channel(id, "environment.json");
  }

  /** A settings file that a person has just broken does not stop the night: the last good one holds. */
  private settings(): Settings {
    const stat = statSync(this.home.path("settings.json"), { throwIfNoEntry: false });
    // An editor empties a file and fills it within one tick of the file system's clock.
    const stamp = `${stat?.ctimeMs} ${stat?.size}`;
    if (stamp === this.lastSettings.stamp) return this.lastSettings.settings;
    this.lastSettings.stamp = stamp;
    try {
      this.lastSettings.settings = readSettings(this.home);
    } catch (error) {
      logFault("settings", error);
    }
    return this.lastSettings.settings;
  }

  /** One `list-panes` serves every channel that asks in the same turn of the event loop, or while the last one runs. */
  private listPanes(env: Env): Promise<Map<string, TmuxPane>> {
    this.nextListing ??= this.lastListing
      .then(() => new Promise((resolve) => setImmediate(resolve)))
      .then(() => {
        this.nextListing = null;
        const listing = new Tmux(this.home.tmuxSocket, env).panes();
        this.lastListing = listing.catch(() => undefined);
        return listing;
      });
    return this.nextListing;
  }

  private liveOne(id: string): Live {
    return this.live.get(id) ?? this.makeLive(readChannel(this.home, id));
  }

  private wake({ channel, reconciler }: Live): void {
    if (channel.hold?.reason !== JOURNAL_DAMAGED) reconciler.wake();
  }

  private makeLive(channel: Channel): Live {
    const { id } = channel;
    const inboxes = new Inboxes(this.home, this, id, () => this.wake(live));
    const live: Live = {
      channel,
      env: readJson<Env>(this.envFile(id)) ?? workEnvironment(this.env, channel.repository.root),
      forgeTokens: forgeTokensIn(this.env),
      reconciler: new Reconciler({
        channel: () => live.channel,
        timers: () => this.settings().timers,
        observePanes: () =>
          observePanes(this.home, live.channel, () => this.listPanes(live.env)).catch((error: unknown) => {
            logFault(id, error);
            return null;
          }),
        readInboxes: () => inboxes.read(this.settings()),
        surroundings: () => ({
          awakeSince: this.sleepWatch.awakeSince(),
          blocker: this.unmergedBlocker(live.channel),
          grantTurn: isGranted(live.channel, Date.now())
            ? { channel: nextUnderGrant(this.channels(), Date.now()), lastTriedAt: this.lastGrantTry }
            : null,
          blockedBy: reasonToWait(live.channel, this.channels(), this.settings().shifts),
          hasSpareSeat: hasSpareSeat(live.channel, this.channels(), this.settings().shifts),
          pause: live.channel.staffing && currentPause(this.home, live.channel.staffing.agent),
        }),
        record: (event) => void this.record(id, event),
        carryOut: async (effect, signal) => {
          const context = this.context(id, signal);
          if (effect.kind === "launch") await this.night.requireWarden(context.channel, signal);
          await carryOut(effect, context);
        },
      }),
    };
    this.live.set(id, live);
    return live;
  }
}
