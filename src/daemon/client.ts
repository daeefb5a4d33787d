/** Reaches the daemon from another process: finds it, has it started, and sends it a verb. */

import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Envelope } from "../core/envelope.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { copyOf, distributionOf, hasLostFiles, type Installation } from "../install/package.ts";
import type { Message } from "../shift/inbox.ts";
import { readJson } from "../system/files.ts";
import type { Call, DaemonControl, Verb } from "../verbs/verb.ts";
import {
  LARGEST_REQUEST,
  pidFile,
  reach,
  runningDaemon,
  stoppedFile,
  type Running,
  type SocketReply,
  type SocketRequest,
} from "./protocol.ts";

export class DaemonClient implements DaemonControl {
  constructor(
    private readonly call: Call,
    private readonly self: readonly string[],
  ) {}

  async pid(): Promise<number | null> {
    const { home, sitter } = this.call;
    // A seat's sandbox forbids the socket, so there the file is all that can be known.
    return (sitter ? readJson<Running>(pidFile(home)) : await runningDaemon(home))?.pid ?? null;
  }

  async start(): Promise<number> {
    return (await import("./lifecycle.ts")).startDaemon(this.installation);
  }

  async stop(): Promise<number | null> {
    return (await import("./lifecycle.ts")).stopDaemon(this.call.home);
  }

  async serve(onListening: () => void, isSupervised = false): Promise<boolean> {
    await (await import("./lifecycle.ts")).endOlderDaemon(this.installation);
    return (await import("./server.ts")).serve(this.installation, this.call.signal, onListening, isSupervised);
  }

  private get installation(): Installation {
    return { home: this.call.home, env: this.call.env, self: this.self };
  }

  private mayReplace(running: Partial<Running>): boolean {
    return running.build?.id !== copyOf(this.self).build?.id || hasLostFiles(running);
  }

  /** Runs a daemon verb, starting the daemon if the verb may. */
  async send(message: Message, { whenStopped }: Extract<Verb, { runsIn: "daemon" }>): Promise<Envelope> {
    const { home, cwd, env, progress, signal } = this.call;
    const request = `${JSON.stringify({ ...message, cwd, env } satisfies SocketRequest)}\n`;
    if (Buffer.byteLength(request) > LARGEST_REQUEST)
      wrongCall(
        "too-large",
        `A call takes 4 MB at most, and this ${message.verb} is more.`,
        `wayari ${message.verb} --help`,
      );
    if (distributionOf(this.self).licence)
      await (await import("../install/licence.ts")).requireLicenceFor(message, this.installation);
    let socket = await reach(home);
    // A verb that must always work, such as `kill`, does not wait on an upgrade.
    if (socket && whenStopped !== "works" && this.mayReplace(readJson<Running>(pidFile(home)) ?? {})) {
      socket.destroy();
      await this.start();
      socket = await reach(home);
    }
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

function exchange(socket: Socket, request: string, progress: Call["progress"]): Promise<Envelope | null> {
  const { createInterface } = process.getBuiltinModule("node:readline");
  return new Promise((resolve) => {
    socket.on("close", () => resolve(null)).write(request);
    createInterface({ input: socket })
      .on("error", () => resolve(null))
      .on("line", (line) => {
        // A daemon that is killed can leave half a line.
        const reply = (line.endsWith("}") ? JSON.parse(line) : { progress: "" }) as SocketReply;
        if ("envelope" in reply) resolve(reply.envelope);
        else if (reply.progress) progress(reply.progress, reply.kind);
      });
  });
}
