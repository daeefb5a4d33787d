/** Runs a declared app on a free port, for as long as its screens take. */

import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import sirv from "sirv";
import type { Env } from "../core/environment.ts";
import { brief } from "../core/excerpt.ts";
import { refuse } from "../core/refusal.ts";
import type { Apps } from "../core/screens.ts";
import { indented } from "../core/text.ts";
import { runShell } from "../system/shell.ts";

export interface RunningApp extends AsyncDisposable {
  origin: string;
}

export interface AppSurroundings {
  root: string;
  env: Env;
  /** In milliseconds, for the app's whole life. */
  limit: number;
  signal: AbortSignal;
}

const LOOK_MS = 30;
const HANG_UP_PATIENCE_MS = 5000;
const START_PATIENCE_MS = 120_000;
/** A development server told `localhost` may take either. */
const LOOPBACK = ["127.0.0.1", "::1"];

async function listen(handler?: Parameters<typeof createServer>[1]): Promise<RunningApp & { port: number }> {
  const server = createServer({}, handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    port,
    origin: `http://127.0.0.1:${port}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function freePort(): Promise<number> {
  await using taken = await listen();
  return taken.port;
}

/**
 * Vite and others listen for an instant to see that a port is free, and accept nobody. So this hangs up and waits: only a
 * server that took the connection hangs up too, and the other's is reset.
 */
async function isServed(port: number): Promise<boolean> {
  for (const host of LOOPBACK) {
    const socket = connect(port, host).resume().end();
    const wasTaken = await once(socket, "end", { signal: AbortSignal.timeout(HANG_UP_PATIENCE_MS) }).then(
      () => true,
      ({ name }: Error) => name === "AbortError" && !socket.connecting,
    );
    socket.destroy();
    if (wasTaken) return true;
  }
  return false;
}

export async function startApp(
  name: string,
  { dir, serve }: Apps[string],
  { root, env, limit, signal }: AppSurroundings,
): Promise<RunningApp> {
  if (!serve) {
    if (!statSync(join(root, dir), { throwIfNoEntry: false })?.isDirectory())
      refuse("app-failed", `The screens of ${name} are in ${dir}, which is no folder here.`, "wayari look");
    return listen(sirv(join(root, dir), { dev: true }));
  }
  const port = await freePort();
  const stop = new AbortController();
  let lastWords: string | null = null;
  const appEnv = {
    ...env,
    PORT: String(port),
    BROWSER: "none",
    PATH: `${join(root, "node_modules/.bin")}:${env.PATH}`,
  };
  const ended = runShell(serve, { cwd: root, env: appEnv, limit, signal: AbortSignal.any([signal, stop.signal]) }).then(
    ({ output }) => void (lastWords = output),
    () => undefined,
  );
  const end = (): Promise<void> => {
    stop.abort();
    return ended;
  };
  try {
    for (
      const began = performance.now();
      performance.now() - began < START_PATIENCE_MS;
      await sleep(LOOK_MS, null, { signal })
    ) {
      if (lastWords !== null)
        refuse(
          "app-failed",
          `\`${serve}\` ended before ${name} could be looked at. It printed:\n${indented(brief(lastWords))}`,
          "wayari look",
        );
      // By name, as Next.js serves its development scripts to no other origin. Chromium tries both addresses.
      if (await isServed(port)) return { origin: `http://localhost:${port}`, [Symbol.asyncDispose]: end };
    }
    return refuse(
      "app-failed",
      `\`${serve}\` never listened on $PORT. Vite and some others must be told: add --port $PORT to it.`,
      "wayari look",
    );
  } catch (error) {
    await end();
    throw error;
  }
}
