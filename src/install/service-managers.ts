/** systemd and launchd, each as the files and command lines that it takes. */

import { join } from "node:path";
import type { Env } from "../core/environment.ts";
import { launchdPlist, systemdUnit, type ServicePlan } from "../core/install/service-files.ts";

export interface Service {
  /** `launchd-ssh` is the domain that a Mac gives a user with no desktop. */
  manager: "systemd" | "launchd" | "launchd-ssh";
  name: string;
  file: string;
}

interface Manager {
  /** Succeeds where this manager serves the user. */
  probe: string[];
  place(name: string, userHome: string, env: Env): Omit<Service, "manager">;
  text(plan: ServicePlan): string;
  /** Reads the file afresh. */
  load(service: Service): string[][];
  start(service: Service): string[];
  /** Also ends the daemon. */
  unload(service: Service): string[];
  /** Succeeds while a service that was unloaded has yet to leave, for a manager whose `unload` does not wait. */
  lingers?(service: Service): string[];
}

const systemctl = (...words: string[]): string[] => ["systemctl", "--user", ...words];

const systemd: Manager = {
  probe: systemctl("show", "--property=Version"),
  place: (name, userHome, env) => ({
    name: `${name}.service`,
    file: join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "systemd/user", `${name}.service`),
  }),
  text: systemdUnit,
  // By its path, as the manager may not have the shell's XDG_CONFIG_HOME.
  load: ({ file }) => [systemctl("enable", file)],
  // `start` would sit out the pause that follows a crash.
  start: ({ name }) => systemctl("restart", name),
  unload: ({ name }) => systemctl("disable", "--now", name),
};

function launchd(kind: "gui" | "user"): Manager {
  const domain = `${kind}/${process.getuid?.()}`;
  return {
    probe: ["launchctl", "print", domain],
    place: (name, userHome) => ({
      name: `local.${name}`,
      file: join(userHome, "Library/LaunchAgents", `local.${name}.plist`),
    }),
    text: (plan) => launchdPlist(plan, kind === "gui" ? "Aqua" : "Background"),
    load: ({ name, file }) => [
      ["launchctl", "enable", `${domain}/${name}`],
      ["launchctl", "bootstrap", domain, file],
    ],
    start: ({ name }) => ["launchctl", "kickstart", `${domain}/${name}`],
    unload: ({ name }) => ["launchctl", "bootout", `${domain}/${name}`],
    lingers: ({ name }) => ["launchctl", "print", `${domain}/${name}`],
  };
}

/** In the order in which they are tried. */
export const MANAGERS: Record<Service["manager"], Manager> = {
  systemd,
  launchd: launchd("gui"),
  "launchd-ssh": launchd("user"),
};
