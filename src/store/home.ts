/** The data directory: where everything in it lives, and its format number. */

import { chmodSync, existsSync, linkSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Env } from "../core/environment.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import type { Repository } from "../core/trunk.ts";
import { hasCode, namesIn, readJson } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { socketPath } from "../system/socket-path.ts";

const FORMAT = 1;
const STICKY = 0o1000;

export const userHomeOf = (env: Env): string => resolve(env.HOME || homedir());

const plainRoot = (env: Env): string => join(userHomeOf(env), ".wayari");
const appRoot = (env: Env): string =>
  join(userHomeOf(env), process.platform === "darwin" ? "Library/Application Support/Wayari" : ".local/state/wayari");

export class Home {
  constructor(readonly root: string) {
    const format = readJson<{ format: number }>(this.path("format.json"))?.format ?? FORMAT;
    if (format > FORMAT) {
      refuse(
        "newer-format",
        `${root} is in format ${format}, and this Wayari reads up to format ${FORMAT}. Install a newer Wayari, the way that you installed this one.`,
        "wayari --version",
      );
    }
  }

  /** Once the app has made its directory, every copy of the command uses it, so a machine has one factory. */
  static rootFor(env: Env): string {
    if (env.WAYARI_HOME) return resolve(env.WAYARI_HOME);
    return existsSync(join(appRoot(env), "format.json")) ? appRoot(env) : plainRoot(env);
  }

  /** The same for the app's launch, which makes its own directory where there is no data yet. */
  static rootForApp(env: Env): string {
    const hasData = env.WAYARI_HOME || namesIn(plainRoot(env)).some((name) => name !== ".DS_Store");
    return hasData ? Home.rootFor(env) : appRoot(env);
  }

  /** Whether Wayari chose this directory, so that nothing else lives in it. */
  static isUsual(root: string, env: Env): boolean {
    return root === plainRoot(env) || root === appRoot(env);
  }

  /** Makes the directory ready for writing. */
  create(): this {
    const formatFile = this.path("format.json");
    if (existsSync(formatFile)) return this;
    mkdirSync(this.root, { recursive: true });
    // Making a folder such as /tmp private would shut everyone else out of it.
    if (statSync(this.root).mode & STICKY)
      wrongCall(
        "usage",
        `${this.root} is shared by every user. Set WAYARI_HOME to a folder of its own.`,
        "unset WAYARI_HOME",
      );
    chmodSync(this.root, 0o700);
    // Linked into place, so that a process starting beside this one never reads it half written.
    const draft = `${formatFile}.${process.pid}`;
    writeFileSync(draft, `${JSON.stringify({ format: FORMAT })}\n`, { flush: true });
    try {
      linkSync(draft, formatFile);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
    rmSync(draft);
    return this;
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  channel(id: string, ...parts: string[]): string {
    return this.path("channels", id, ...parts);
  }

  shift(id: string, number: number, ...parts: string[]): string {
    return this.channel(id, "shifts", String(number), ...parts);
  }

  gate(id: string, number: number, head: string, ...parts: string[]): string {
    return this.channel(id, "gates", `${number}-${head.slice(0, 12)}`, ...parts);
  }

  repository({ commonDir }: Repository, ...parts: string[]): string {
    return this.path("repositories", fingerprint(commonDir), ...parts);
  }

  get daemonSocket(): string {
    return socketPath(this.root, "daemon.sock");
  }

  get tmuxSocket(): string {
    return socketPath(this.root, "tmux.sock");
  }
}
