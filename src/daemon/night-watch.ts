/** What the daemon does for the machine as a whole: it keeps a warden up and the machine awake, and tells the person. */

import { spawn } from "node:child_process";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "../core/channel/channel.ts";
import type { Env } from "../core/environment.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import { noticeOf } from "../core/channel/notices.ts";
import { hasWork, needsWarden } from "../core/money/watch.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import type { Settings } from "../store/settings.ts";
import { KeepAwake } from "../system/keep-awake.ts";
import { isLocked } from "../system/lock.ts";
import { logFault } from "./log.ts";
import { notify } from "./notify.ts";
import { WARDEN_ARGUMENT, wardenLock } from "./protocol.ts";

/** The events that change what the warden watches. */
const WARDENS_NEWS = new Set<ChannelEvent["type"]>(["armed", "shift-started", "shift-launched", "shift-closed"]);
/** It does little, and should take little. */
const WARDEN_FLAGS = ["--max-semi-space-size=1", "--no-opt", "--v8-pool-size=1"];
const START_PATIENCE_MS = 20_000;
const LOOK_MS = 20;

interface Machine {
  home: Home;
  env: Env;
  self: readonly string[];
  settings(): Settings;
  channels(): Channel[];
}

export class NightWatch {
  private readonly keepAwake: KeepAwake;
  private readonly telling = new Set<Promise<void>>();
  private wardenStartedAt = -Infinity;

  constructor(private readonly machine: Machine) {
    this.keepAwake = new KeepAwake(machine.env);
  }

  /** Looks now and on every tick, which also replaces a warden that was killed. */
  begin(): void {
    this.look(false);
    setTimeout(() => this.begin(), this.machine.settings().timers.tick).unref();
  }

  afterEvent(event: ChannelEvent, before: Channel, after: Channel, env: Env): void {
    const notice = noticeOf(before, after, this.machine.channels());
    if (notice) {
      const telling = notify(notice, this.machine.settings(), env)
        .catch((error: unknown) => logFault("notify", error))
        .finally(() => this.telling.delete(telling));
      this.telling.add(telling);
    }
    this.look(WARDENS_NEWS.has(event.type));
  }

  /** For a process that is about to end. */
  async told(): Promise<void> {
    await Promise.all(this.telling);
  }

  /** No shift under a clock or a cap is launched unwatched. */
  async requireWarden({ allowance }: Channel, signal: AbortSignal): Promise<void> {
    const { home } = this.machine;
    const began = performance.now();
    if (!allowance) return;
    while (!isLocked(wardenLock(home))) {
      if (performance.now() - began > START_PATIENCE_MS)
        throw new Error(`The warden, which keeps clocks and caps, did not start. See ${home.path("daemon.log")}.`);
      this.startWarden();
      await sleep(LOOK_MS, null, { signal });
    }
  }

  private look(nudges: boolean): void {
    const { home } = this.machine;
    try {
      const channels = this.machine.channels();
      this.keepAwake.set(channels.some(hasWork));
      const plan = readPlan(home);
      if (channels.some((channel) => needsWarden(channel, plan)) && !isLocked(wardenLock(home))) this.startWarden();
      if (nudges) writeFileSync(home.path("warden.nudge"), "");
    } catch (error) {
      logFault("night watch", error);
    }
  }

  private startWarden(): void {
    const { home, env, self } = this.machine;
    if (performance.now() - this.wardenStartedAt < START_PATIENCE_MS / 10) return;
    this.wardenStartedAt = performance.now();
    const [node = "", ...entry] = self;
    const log = openSync(home.path("daemon.log"), "a", 0o600);
    spawn(node, [...WARDEN_FLAGS, ...entry, WARDEN_ARGUMENT, String(this.machine.settings().timers.tick)], {
      cwd: home.root,
      env: { ...env, WAYARI_HOME: home.root },
      detached: true,
      stdio: ["ignore", log, log],
    })
      .on("error", (error) => logFault("warden", error))
      .on("exit", (code) => code === 0 && (this.wardenStartedAt = -Infinity))
      .unref();
    closeSync(log);
  }
}
