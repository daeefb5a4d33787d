/** Starts, stops and replaces the daemon's process. Agents, gates and the warden are not its to end, so they go on. */

import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { supersedes } from "../core/install/builds.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { lastLines, shellWord } from "../core/text.ts";
import { copyOf, DAEMON_FLAGS, hasLostFiles, type Installation } from "../install/package.ts";
import { startService } from "../install/service.ts";
import type { Home } from "../store/home.ts";
import { hasCode, readText } from "../system/files.ts";
import { takeLock, waitForLock, type Lock } from "../system/lock.ts";
import { writeJson } from "../system/write.ts";
import { lockFile, pidFile, runningDaemon, stoppedFile, type Running } from "./protocol.ts";

const LOOK_MS = 10;
const START_PATIENCE_MS = 30_000;
const STOP_PATIENCE_MS = 10_000;
const LARGEST_LOG = 5_000_000;

/** Commands that come together start one daemon, and none ends the one that another has just started. */
const takeTurn = (home: Home): Promise<Lock> => waitForLock(home.create().path("start.lock"));

/** Resolves once it has let go. The lock is null when another daemon was quicker to take it. */
async function end(home: Home, { pid }: Running): Promise<Lock | null> {
  try {
    process.kill(pid, "SIGTERM");
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
  for (const began = performance.now(); performance.now() - began < STOP_PATIENCE_MS; await sleep(LOOK_MS)) {
    const lock = takeLock(lockFile(home));
    if (lock || ((await runningDaemon(home))?.pid ?? pid) !== pid) return lock;
  }
  return refuse("still-serving", `The daemon (pid ${pid}) did not stop. Killing it loses nothing.`, `kill -9 ${pid}`);
}

export async function stopDaemon(home: Home): Promise<number | null> {
  const running = await runningDaemon(home);
  writeFileSync(stoppedFile(home.create()), "");
  using _released = running && (await end(home, running));
  return running?.pid ?? null;
}

/** The daemon that runs, unless it was older or had lost its files, and has now been ended. */
export async function endOlderDaemon({ home, self }: Installation): Promise<Running | null> {
  const running = await runningDaemon(home);
  if (!running || !(supersedes(copyOf(self), running) || hasLostFiles(running))) return running;
  using released = await end(home, running);
  // With this file in place, an agent's call waits for the next daemon and is not turned away.
  if (released) writeJson(pidFile(home), running);
  return null;
}

function spawnDaemon({ home, env, self: [node = "", ...entry] }: Installation, logFile: string): ChildProcess {
  const log = openSync(logFile, "a", 0o600);
  const child = spawn(node, [...DAEMON_FLAGS, ...entry, "serve"], {
    cwd: home.root,
    env: { ...env, WAYARI_HOME: home.root },
    detached: true,
    stdio: ["ignore", log, log],
  });
  child.unref();
  closeSync(log);
  return child;
}

/** Gives the pid of a daemon that is at least as new as this copy. */
export async function startDaemon(installation: Installation): Promise<number> {
  const { home } = installation;
  using _turn = await takeTurn(home);
  const running = await endOlderDaemon(installation);
  if (running) return running.pid;
  const logFile = home.path("daemon.log");
  const isLarge = (statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_LOG;
  writeFileSync(logFile, "", { flag: isLarge ? "w" : "a", mode: 0o600 });
  const earlier = readText(logFile)?.length;
  const child = (await startService(installation)) ? null : spawnDaemon(installation, logFile);
  const began = performance.now();
  // It also exits, with 1, when another daemon took the lock first.
  const mayYetStart = (): boolean => (child?.exitCode ?? 1) === 1 && !child?.signalCode;
  while (performance.now() - began < START_PATIENCE_MS && mayYetStart()) {
    const started = await runningDaemon(home);
    if (started) return started.pid;
    await sleep(LOOK_MS);
  }
  return wrongCall(
    "daemon-failed",
    `The daemon did not start. ${lastLines(readText(logFile)?.slice(earlier) ?? "", 5) || "It has printed nothing."}`,
    `tail ${shellWord(logFile)}`,
  );
}
