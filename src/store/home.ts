/** The data directory: where everything in it lives, and its format number. */

import { chmodSync, existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import type { Repository } from "../core/trunk.ts";
import { hasCode, readJson } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { socketPath } from "../system/socket-path.ts";

const FORMAT = 1;

export class Home {
  constructor(readonly root: string) {
    const format = readJson<{ format: number }>(this.path("format.json"))?.format ?? FORMAT;
    if (format > FORMAT) {
      refuse(
        "newer-format",
        `${root} is in format ${format}, and this Wayari reads up to format ${FORMAT}.`,
        "npm install --global wayari@latest",
      );
    }
  }

  static rootFor(env: Env): string {
    return resolve(env.WAYARI_HOME || join(env.HOME || homedir(), ".wayari"));
  }

  /** Makes the directory ready for writing. */
  create(): this {
    const formatFile = this.path("format.json");
    if (existsSync(formatFile)) return this;
    mkdirSync(this.root, { recursive: true });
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
