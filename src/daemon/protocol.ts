/** What crosses the daemon's socket: one line of JSON in, then lines of progress and one envelope out. */

import type { Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import type { Message } from "../shift/inbox.ts";
import type { Home } from "../store/home.ts";

export interface SocketRequest extends Message {
  cwd: string;
  env: Env;
}

export type SocketReply = { progress: string } | { envelope: Envelope };

export const lockFile = (home: Home): string => home.path("daemon.lock");
/** Holds the pid. A daemon that was killed leaves it behind, so it is believed only while the socket answers. */
export const pidFile = (home: Home): string => home.path("daemon.json");
/** There from a person's `stop` until the next daemon. */
export const stoppedFile = (home: Home): string => home.path("stopped");
export const wardenLock = (home: Home): string => home.path("warden.lock");

/** First arguments that make the program one of the daemon's helpers. */
export const WARDEN_ARGUMENT = "--warden";
export const SETTLE_ARGUMENT = "--settle";
