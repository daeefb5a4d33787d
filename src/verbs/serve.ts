import { actionRequired, ok, type Envelope } from "../core/envelope.ts";
import { wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { enableLinger, installedService, planService, removeService, writeService } from "../install/service.ts";
import { defineVerb, flag, type CallerCall } from "./verb.ts";

const LASTS = {
  systemd: "It starts with the machine, and goes on after you log out.",
  launchd: "It starts when you log in, and takes up the night where it was. A logout ends it, so lock the screen.",
  "launchd-ssh": "It starts with your first login after a boot, and goes on after you log out.",
};

async function inBackground({ daemon }: CallerCall): Promise<Envelope> {
  const before = await daemon.pid();
  const pid = await daemon.start();
  const state =
    pid === before ? "was already running" : before ? "replaced an older one, and is running" : "is running";
  return ok("serving", `The daemon ${state} as pid ${pid}.`, { pid }, ["wayari status"]);
}

async function install(call: CallerCall): Promise<Envelope> {
  const service = await planService(call);
  const lingerFault = service.manager === "systemd" ? await enableLinger(call.env) : null;
  // One that a login started would end with that login.
  const stopped = await call.daemon.stop();
  try {
    await writeService(call, service);
  } catch (error) {
    if (stopped) await call.daemon.start();
    throw error;
  }
  const data = { pid: await call.daemon.start(), service };
  const running = `The daemon is a service now, as pid ${data.pid}. Its file is ${service.file}.`;
  if (lingerFault === null) return ok("installed", `${running}\n${LASTS[service.manager]}`, data, ["wayari status"]);
  const message = `${running}\nIt will end when you log out, until lingering is on. loginctl said: ${lingerFault}`;
  return actionRequired({ reason: "no-linger", message, next: ['sudo loginctl enable-linger "$USER"'] }, data);
}

async function uninstall(call: CallerCall): Promise<Envelope> {
  if (!installedService(call.home)) return ok("uninstalled", "No service was installed.", { service: null });
  const stopped = await call.daemon.stop();
  const service = await removeService(call);
  const pid = stopped && (await call.daemon.start());
  return ok("uninstalled", `Removed the service.${pid ? ` The daemon goes on as pid ${pid}.` : ""}`, { pid, service });
}

export const serve = defineVerb({
  runsIn: "caller",
  input: {
    detach: flag("Run it in the background."),
    install: flag("Run it as a systemd or launchd service, so that a night survives a reboot."),
    uninstall: flag("Remove that service."),
    supervised: flag("For a service manager: read a login shell's environment, and end quietly if a daemon runs."),
  },
  async run(input, call) {
    const given = Object.entries(input).flatMap(([name, isOn]) => (isOn ? `--${name}` : []));
    if (given.length > 1) wrongCall("usage", `Give only one of ${listed(given)}.`, "wayari serve --help");
    if (input.install) return install(call);
    if (input.uninstall) return uninstall(call);
    if (input.detach) return inBackground(call);
    const { daemon, home, progress } = call;
    const served = await daemon.serve(() => progress(`Serving ${home.root} as pid ${process.pid}.`), input.supervised);
    return served
      ? ok("stopped", "The daemon has stopped. Agents keep working.", { pid: process.pid })
      : ok("serving", "Another daemon is running.", { pid: await daemon.pid() });
  },
});

export const stop = defineVerb({
  runsIn: "caller",
  input: {},
  async run(_input, { daemon }) {
    const pid = await daemon.stop();
    const message = pid
      ? "Stopped the daemon. Agents keep working, and the next daemon adopts them."
      : "No daemon was running.";
    return ok("stopped", message, { pid }, ["wayari serve --detach"]);
  },
});
