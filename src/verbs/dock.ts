import { spawn } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { supersedes } from "../core/install/builds.ts";
import { refuse } from "../core/refusal.ts";
import { copyOf, hasLostFiles } from "../install/package.ts";
import {
  DOCK_ARGUMENT,
  dockAddressFile,
  dockLock,
  issueTicket,
  isUnused,
  type DockAddress,
} from "../store/dock-files.ts";
import { userHomeOf, type Home } from "../store/home.ts";
import { findChromium, quietFlags, snapFolder } from "../system/chromium.ts";
import { readJson } from "../system/files.ts";
import { isLocked, waitForLock } from "../system/lock.ts";
import { defineVerb, described, flag, type CallerCall } from "./verb.ts";

const LOOK_MS = 10;
const WINDOW_PATIENCE_MS = 20_000;

const runningDock = (home: Home): DockAddress | null =>
  isLocked(dockLock(home)) ? readJson<DockAddress>(dockAddressFile(home)) : null;

async function startDock(
  { home, env, self: [node = "", ...entry], signal }: CallerCall,
  port: number,
): Promise<DockAddress> {
  if (!isLocked(dockLock(home))) rmSync(dockAddressFile(home), { force: true });
  const child = spawn(node, [...entry, DOCK_ARGUMENT, String(port)], {
    cwd: home.root,
    env: { ...env, WAYARI_HOME: home.root },
    detached: true,
    stdio: "ignore",
  });
  child.unref();
  for (;;) {
    const isOver = child.exitCode !== null || child.signalCode !== null;
    const address = runningDock(home);
    if (address) return address;
    if (isOver)
      refuse(
        "dock-failed",
        `The dock could not listen on ${port ? `port ${port}` : "any port"} of 127.0.0.1.`,
        "wayari dock",
      );
    await sleep(LOOK_MS, null, { signal });
  }
}

/** Whether the window came in with its ticket. */
async function openWindow(
  { home, env, signal }: CallerCall,
  browser: string,
  url: string,
  ticket: string,
): Promise<boolean> {
  const folder = snapFolder(browser, userHomeOf(env)) ?? home.path("dock");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Every user can read a command line, so the ticket goes through a file that they cannot.
  const doorway = join(folder, "open.html");
  writeFileSync(doorway, `<!doctype html><title>Wayari</title><meta http-equiv="refresh" content="0; url=${url}">`, {
    mode: 0o600,
  });
  const args = [
    `--app=${pathToFileURL(doorway).href}`,
    `--user-data-dir=${join(folder, "browser")}`,
    "--window-size=400,680",
    // The profile holds no password, so the system's keyring need not ask to be unlocked.
    "--password-store=basic",
    "--use-mock-keychain",
    ...quietFlags(),
  ];
  const child = spawn(browser, args, { env, detached: true, stdio: "ignore" }).on("error", () => undefined);
  child.unref();
  for (const began = performance.now(); isUnused(home, ticket); await sleep(LOOK_MS, null, { signal })) {
    // A browser that is open already takes the window over, and this one then exits 0.
    if (child.exitCode || child.signalCode || performance.now() - began > WINDOW_PATIENCE_MS) return false;
  }
  return true;
}

export const dock = defineVerb({
  runsIn: "caller",
  input: {
    print: flag("Print its address, and open no window."),
    port: described(
      z.optional(z.int().check(z.minimum(1024), z.maximum(65_535))),
      "The port on 127.0.0.1, for an SSH tunnel. The default is a free one.",
    ),
    stop: flag("Stop the dock's server. It also stops ten minutes after its last page closes."),
  },
  async run({ print, port, stop }, call) {
    const { env, signal } = call;
    const home = call.home.create();
    const running = runningDock(home);
    const itsCopy = running?.copy ?? {};
    const isOlder = running !== null && (supersedes(copyOf(call.self), itsCopy) || hasLostFiles(itsCopy));
    if (stop || isOlder) {
      if (running) process.kill(running.pid, "SIGTERM");
      using _ended = await waitForLock(dockLock(home), signal);
    }
    if (stop)
      return ok<object>("stopped", running ? "Stopped the dock. The factory goes on." : "No dock was running.", {});
    if (running && !isOlder && port && running.port !== port)
      refuse(
        "dock-running",
        `The dock is already on port ${running.port}.`,
        "wayari dock --stop",
        `wayari dock --port ${port}`,
      );
    // A tunnel may lead to an older dock's port.
    const { copy: _copy, ...address } =
      running && !isOlder ? running : await startDock(call, port ?? running?.port ?? 0);
    const addressWith = (ticket: string): string => `http://127.0.0.1:${address.port}/#${ticket}`;
    const hasScreen =
      Boolean(env.DISPLAY || env.WAYLAND_DISPLAY) || (process.platform === "darwin" && !env.SSH_CONNECTION);
    const browser = hasScreen && !print ? findChromium(env) : null;
    const ticket = issueTicket(home);
    if (browser && (await openWindow(call, browser, addressWith(ticket), ticket)))
      return ok("opened", "The dock is open in a window of its own.", { ...address, url: null }, [
        "wayari dock --print",
      ]);
    // A slow window may yet use the first ticket.
    const url = addressWith(browser ? issueTicket(home) : ticket);
    const failure = browser ? `${browser} opened no window. ` : "";
    const tunnel = env.SSH_CONNECTION ? [`ssh -N -L ${address.port}:127.0.0.1:${address.port} <this machine>`] : [];
    return ok(
      "address",
      `${failure}Open this address within ten minutes. It lets one page in, once.\n${url}`,
      { ...address, url },
      tunnel,
    );
  },
});
