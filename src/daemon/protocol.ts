/** What crosses the daemon's socket: one line of JSON in, then lines of progress and one envelope out. */

import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect, type Socket } from "node:net";
import type { Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import type { Copy } from "../core/install/builds.ts";
import type { Message } from "../shift/inbox.ts";
import type { Home } from "../store/home.ts";
import { hasCode, readJson } from "../system/files.ts";

export interface SocketRequest extends Message {
  cwd: string;
  env: Env;
}

export type SocketReply = { progress: string; kind?: "warning" | undefined } | { envelope: Envelope };

/** What a daemon says of itself, in its pid file. */
export interface Running extends Copy {
  pid: number;
}

export const lockFile = (home: Home): string => home.path("daemon.lock");
/** Holds the pid. A daemon that was killed leaves it behind, so it is believed only while the socket answers. */
export const pidFile = (home: Home): string => home.path("daemon.json");
/** There from a person's `stop` until the next daemon. */
export const stoppedFile = (home: Home): string => home.path("stopped");
export const wardenLock = (home: Home): string => home.path("warden.lock");

export async function reach(home: Home): Promise<Socket | null> {
  if (!existsSync(pidFile(home))) return null;
  const socket = connect(home.daemonSocket);
  try {
    await once(socket, "connect");
    return socket;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ECONNREFUSED", "ECONNRESET")) return null;
    throw error;
  }
}

export async function runningDaemon(home: Home): Promise<Running | null> {
  const socket = await reach(home);
  socket?.destroy();
  return socket && readJson<Running>(pidFile(home));
}

/** First arguments that make the program one of the daemon's helpers. */
export const WARDEN_ARGUMENT = "--warden";
export const SETTLE_ARGUMENT = "--settle";

/** In bytes, with the caller's environment. */
export const LARGEST_REQUEST = 4_000_000;
