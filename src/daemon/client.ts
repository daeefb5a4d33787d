/** Reaches the daemon from another process: finds it, starts it, stops it, and sends it a verb. */

import { once } from "node:events";
import { closeSync, existsSync, openSync, statSync, writeFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Envelope } from "../core/envelope.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { lastLines, shellWord } from "../core/text.ts";
import type { Message } from "../shift/inbox.ts";
import type { Home } from "../store/home.ts";
import { hasCode, readJson, readText } from "../system/files.ts";
import type { Call, DaemonControl, Verb } from "../verbs/verb.ts";
import { lockFile, pidFile, stoppedFile, type SocketReply, type SocketRequest } from "./protocol.ts";

const LOOK_MS = 10;
const START_PATIENCE_MS = 30_000;
const STOP_PATIENCE_MS = 10_000;
const LARGEST_LOG = 5_000_000;

async function reach(home: Home): Promise<Socket | null> {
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

export class DaemonClient implements DaemonControl {
  constructor(
    private readonly call: Call,
    private readonly self: readonly string[],
  ) {}

  async pid(): Promise<number | null> {
    const { home, sitter } = this.call;
    // A seat's sandbox forbids the socket, so there the file is all that can be known.
    const socket = sitter ? null : await reach(home);
    socket?.destroy();
    return socket || sitter ? (readJson<{ pid: number }>(pidFile(home))?.pid ?? null) : null;
  }

  async start(): Promise<number> {
    const running = await this.pid();
    if (running) return running;
    const { home, env } = this.call;
    const { spawn } = await import("node:child_process");
    const logFile = home.create().path("daemon.log");
    const log = openSync(
      logFile,
      (statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_LOG ? "w" : "a",
      0o600,
    );
    const [node = "", ...entry] = this.self;
    const child = spawn(node, [...entry, "serve"], {
      cwd: home.root,
      env: { ...env, WAYARI_HOME: home.root },
      detached: true,
      stdio: ["ignore", log, log],
    });
    child.unref();
    closeSync(log);
    const began = performance.now();
    // It also exits, with 1, when another caller's daemon took the lock first.
    while (performance.now() - began < START_PATIENCE_MS && (child.exitCode ?? 1) === 1 && !child.signalCode) {
      const pid = await this.pid();
      if (pid) return pid;
      await sleep(LOOK_MS);
    }
    return wrongCall(
      "daemon-failed",
      `The daemon did not start. ${lastLines(readText(logFile) ?? "", 5)}`,
      `tail ${shellWord(logFile)}`,
    );
  }

  async stop(): Promise<number | null> {
    const { home } = this.call;
    const pid = await this.pid();
    writeFileSync(stoppedFile(home.create()), "");
    if (!pid) return null;
    process.kill(pid, "SIGTERM");
    const { waitForLock } = await import("../system/lock.ts");
    using _released = await waitForLock(lockFile(home), AbortSignal.timeout(STOP_PATIENCE_MS)).catch(() =>
      refuse("still-serving", `The daemon (pid ${pid}) did not stop. Killing it loses nothing.`, `kill -9 ${pid}`),
    );
    return pid;
  }

  async serve(onListening: () => void): Promise<void> {
    const { home, env, signal } = this.call;
    return (await import("./server.ts")).serve(home, env, this.self, signal, onListening);
  }

  /** Runs a daemon verb, starting the daemon if the verb may. */
  async send(message: Message, { whenStopped }: Extract<Verb, { runsIn: "daemon" }>): Promise<Envelope> {
    const { home, cwd, env, progress, signal } = this.call;
    let socket = await reach(home);
    if (!socket) {
      if (existsSync(stoppedFile(home)) && whenStopped !== "restarts") {
        if (whenStopped === "works")
          return (await import("./server.ts")).runWithoutDaemon(message, this.call, this.self);
        refuse("needs-daemon", `You stopped the daemon, and ${message.verb} needs it.`, "wayari serve --detach");
      }
      await this.start();
      socket = await reach(home);
    }
    if (socket) {
      const request: SocketRequest = { ...message, cwd, env };
      const connection = socket;
      signal.addEventListener("abort", () => connection.destroy());
      const envelope = await exchange(connection, request, progress);
      if (envelope) return envelope;
    }
    signal.throwIfAborted();
    return wrongCall(
      "daemon-gone",
      "The daemon ended before it answered. Nothing is lost: the next one carries on.",
      "wayari serve --detach",
      "wayari status",
    );
  }
}

function exchange(socket: Socket, request: SocketRequest, progress: (text: string) => void): Promise<Envelope | null> {
  const { createInterface } = process.getBuiltinModule("node:readline");
  return new Promise((resolve) => {
    socket.on("close", () => resolve(null)).write(`${JSON.stringify(request)}\n`);
    createInterface({ input: socket })
      .on("error", () => resolve(null))
      .on("line", (line) => {
        // A daemon that is killed can leave half a line.
        const reply = (line.endsWith("}") ? JSON.parse(line) : { progress: "" }) as SocketReply;
        if ("envelope" in reply) resolve(reply.envelope);
        else if (reply.progress) progress(reply.progress);
      });
  });
}
