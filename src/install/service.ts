/** Registers a data directory's daemon with the user's service manager. */

import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { shellLine, unique } from "../core/text.ts";
import { Home, userHomeOf } from "../store/home.ts";
import { readJson, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { attempt, complaint, type Ran } from "../system/process.ts";
import { writeJson } from "../system/write.ts";
import { DAEMON_FLAGS, type Installation } from "./package.ts";
import { MANAGERS, type Service } from "./service-managers.ts";

const LIMIT_MS = 30_000;
const LOOK_MS = 100;
/** Homebrew deletes a Node when it upgrades it, and keeps these links. */
const LASTING_NODES = ["/opt/homebrew/bin/node", "/usr/local/bin/node", "/home/linuxbrew/.linuxbrew/bin/node"];

const recordFile = (home: Home): string => home.path("service.json");

const run = ([program = "", ...args]: readonly string[], env: Env): Promise<Ran> =>
  attempt(program, args, { env, cwd: "/", limit: LIMIT_MS });

/** Null too once the person has deleted its file. */
export function installedService(home: Home): (Service & { command: string[] }) | null {
  const service = readJson<Service & { command: string[] }>(recordFile(home));
  return service && existsSync(service.file) ? service : null;
}

function serviceCommand([node = "", ...entry]: readonly string[]): string[] {
  const lasting = LASTING_NODES.find((link) => unlessMissing(() => realpathSync(link), null) === node);
  return [lasting ?? node, ...DAEMON_FLAGS, ...entry, "serve", "--supervised"];
}

/** The service that this machine can run. Nothing is written yet. */
export async function planService({ home, env }: Installation): Promise<Service> {
  const name = home.root === Home.rootFor({ HOME: userHomeOf(env) }) ? "wayari" : `wayari-${fingerprint(home.root)}`;
  const complaints: string[] = [];
  for (const manager of Object.keys(MANAGERS) as Service["manager"][]) {
    const probed = await run(MANAGERS[manager].probe, env);
    if (probed.code === 0) return { manager, ...MANAGERS[manager].place(name, userHomeOf(env), env) };
    if (probed.code !== null) complaints.push(complaint(probed));
  }
  return refuse(
    "no-service-manager",
    ["Neither systemd nor launchd serves this login, so nothing was installed.", ...unique(complaints)].join("\n"),
    "wayari serve --detach",
  );
}

/** launchd refuses to load a name that is still leaving, with "Bootstrap failed: 5". */
async function unload(service: Service, env: Env): Promise<void> {
  const manager = MANAGERS[service.manager];
  // It fails when the service is not loaded, or with no manager to ask. With no file, neither starts it again.
  await run(manager.unload(service), env);
  const lingers = manager.lingers?.(service);
  const began = performance.now();
  if (!lingers) return;
  while (performance.now() - began < LIMIT_MS && (await run(lingers, env)).code === 0) await sleep(LOOK_MS);
}

/** Ends a daemon that the service runs, and nothing that the daemon started. */
export async function removeService({ home, env }: Installation): Promise<Service | null> {
  const service = installedService(home);
  if (service) {
    await unload(service, env);
    rmSync(service.file, { force: true });
  }
  rmSync(recordFile(home), { force: true });
  return service;
}

export async function writeService(installation: Installation, service: Service): Promise<void> {
  const { home, env, self } = installation;
  const manager = MANAGERS[service.manager];
  const command = serviceCommand(self);
  // No secret goes in the file. The daemon asks a login shell for the rest.
  const variables = { PATH: env.PATH ?? "/usr/bin:/bin", WAYARI_HOME: home.root };
  const text = manager.text({ name: service.name, command, env: variables, log: home.create().path("daemon.log") });
  await removeService(installation);
  mkdirSync(dirname(service.file), { recursive: true });
  writeFileSync(service.file, text, { mode: 0o644 });
  writeJson(recordFile(home), { ...service, command });
  for (const line of manager.load(service)) {
    const ran = await run(line, env);
    if (ran.code === 0) continue;
    await removeService(installation);
    refuse("service-failed", `${shellLine(line)} failed: ${complaint(ran)}`, "wayari serve --install");
  }
}

/**
 * Has the service start this copy's daemon, which then belongs to no login. False when there is no service, or its
 * manager cannot be reached, as from cron.
 */
export async function startService(installation: Installation): Promise<boolean> {
  const { home, env, self } = installation;
  const service = installedService(home);
  if (!service) return false;
  const manager = MANAGERS[service.manager];
  if (shellLine(service.command) !== shellLine(serviceCommand(self))) {
    if ((await run(manager.probe, env)).code !== 0) return false;
    await writeService(installation, service);
  }
  return (await run(manager.start(service), env)).code === 0;
}

/** Without lingering, systemd ends a user's services with their last login and starts none at boot. Gives why not, or null. */
export async function enableLinger(env: Env): Promise<string | null> {
  const user = String(process.getuid?.());
  const lingers = await run(["loginctl", "show-user", user, "--property=Linger"], env);
  if (lingers.stdout.trim() === "Linger=yes") return null;
  const enabled = await run(["loginctl", "--no-ask-password", "enable-linger", user], env);
  return enabled.code === 0 ? null : complaint(enabled);
}
