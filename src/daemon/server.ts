/** The daemon: one per data directory, under a kernel lock, listening on a private socket. */

import { once } from "node:events";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Envelope } from "../core/envelope.ts";
import { refuse, Refused } from "../core/refusal.ts";
import { keepLicenceFresh } from "../install/licence.ts";
import { copyOf, type Installation } from "../install/package.ts";
import type { Home } from "../store/home.ts";
import { readJson } from "../system/files.ts";
import { waitForLock, type Lock } from "../system/lock.ts";
import { withLoginEnvironment } from "../system/login-shell.ts";
import { writeJson } from "../system/write.ts";
import type { Call } from "../verbs/verb.ts";
import { prepareCall } from "./calls.ts";
import { LiveFactory } from "./factory.ts";
import { logFault } from "./log.ts";
import {
  LARGEST_REQUEST,
  lockFile,
  pidFile,
  runningDaemon,
  stoppedFile,
  wardenLock,
  type SocketReply,
  type SocketRequest,
} from "./protocol.ts";

/** Long enough for a daemon that is stopping to let go. */
const LOCK_PATIENCE_MS = 1500;
/** A lone `kill`, or the process that checkpoints for the warden, holds the lock for longer and serves nobody. */
const STAND_IN_TRIES = 16;
const HOME_CHECK_MS = 5000;

async function takeDaemonLock(home: Home, tries = STAND_IN_TRIES): Promise<Lock> {
  try {
    return await waitForLock(lockFile(home.create()), AbortSignal.timeout(LOCK_PATIENCE_MS));
  } catch (error) {
    if (!(error instanceof Error && error.name === "AbortError")) throw error;
    if (tries > 1 && !(await runningDaemon(home))) return takeDaemonLock(home, tries - 1);
    const pid = readJson<{ pid: number }>(pidFile(home))?.pid;
    return refuse(
      "already-serving",
      `A daemon${pid ? ` (pid ${pid})` : ""} already serves ${home.root}.`,
      "wayari status",
      "wayari stop",
    );
  }
}

/** False when another daemon runs. A service manager would start a refused one again for ever. */
async function waitForDaemonLock(home: Home, stop: AbortSignal): Promise<boolean> {
  while (!stop.aborted && !(await runningDaemon(home))) {
    try {
      await takeDaemonLock(home, 1);
      return true;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
    }
  }
  return false;
}

/**
 * A warden of another copy may not understand this one's events, or may have lost its files. With its lock's file gone,
 * one of this copy starts beside it, so no cap is unwatched for a moment. The other leaves when the night is over.
 */
function outrankOtherWarden(home: Home, build: string): void {
  const file = home.path("warden.json");
  if (readJson<{ build?: string }>(file)?.build === build) return;
  rmSync(wardenLock(home), { force: true });
  writeJson(file, { build });
}

function answer(socket: Socket, home: Home, factory: LiveFactory): void {
  const gone = new AbortController();
  const send = (reply: SocketReply): void => void socket.write(`${JSON.stringify(reply)}\n`);
  socket.on("close", () => gone.abort()).on("data", () => socket.bytesRead > LARGEST_REQUEST && socket.destroy());
  // A caller that goes away is no fault of the daemon's.
  createInterface({ input: socket })
    .on("error", () => socket.destroy())
    .once("line", (line) => {
      const respond = async (): Promise<void> => {
        const request = JSON.parse(line) as SocketRequest;
        const call = {
          home,
          factory,
          sitter: null,
          cwd: request.cwd,
          env: request.env,
          signal: gone.signal,
          progress: (progress: string, kind?: "warning") => send({ progress, kind }),
        };
        send({ envelope: await (await prepareCall(request, call)).run() });
      };
      respond()
        .catch((error: unknown) => logFault("socket", error))
        .finally(() => socket.end());
    });
}

/** Serves until `stop` fires. Whatever is under way then is left for the next daemon, as after a crash. */
export async function serve(
  installation: Installation,
  stop: AbortSignal,
  onListening: () => void,
  isSupervised: boolean,
): Promise<boolean> {
  const { home, self } = installation;
  const copy = copyOf(self);
  const env = isSupervised ? await withLoginEnvironment(installation.env) : installation.env;
  // Held until the process ends, as effects may still be writing when this function returns.
  if (!isSupervised) await takeDaemonLock(home);
  else if (!(await waitForDaemonLock(home, stop))) return false;
  outrankOtherWarden(home, [copy.build?.id, ...self].join(" "));
  // So that a first `start` or `done` does not wait for its code. Most other verbs never run here, and would take memory.
  await Promise.all([import("../verbs/starting.ts"), import("../shift/done.ts")]);
  process.on("unhandledRejection", (error) => logFault("daemon", error));
  const factory = new LiveFactory(home, env, self);
  const socket = home.daemonSocket;
  for (const stale of [socket, stoppedFile(home)]) rmSync(stale, { force: true });
  writeJson(pidFile(home), { pid: process.pid, ...copy });
  const server = createServer((connection) => answer(connection, home, factory));
  await once(server.listen(socket), "listening");
  chmodSync(socket, 0o600);
  factory.adoptAll();
  onListening();
  keepLicenceFresh(installation);

  await new Promise<void>((resolve) => {
    if (stop.aborted) resolve();
    stop.addEventListener("abort", () => resolve());
    // With its directory or socket gone, nobody could reach it, not even to stop it.
    setInterval(() => !existsSync(socket) && resolve(), HOME_CHECK_MS);
  });
  server.close();
  rmSync(pidFile(home), { force: true });
  return true;
}

/** Runs one daemon verb in this process, touching only the channel that it names. */
export async function runWithoutDaemon(message: unknown, call: Call, self: readonly string[]): Promise<Envelope> {
  await takeDaemonLock(call.home);
  // The loop's own timers keep no process alive.
  const alive = setInterval(() => undefined, HOME_CHECK_MS);
  const prepared = await prepareCall(message, { ...call, factory: new LiveFactory(call.home, call.env, self) });
  return prepared.run().finally(() => clearInterval(alive));
}
