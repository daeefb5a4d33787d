import { ok } from "../core/envelope.ts";
import { defineVerb, flag } from "./verb.ts";

export const serve = defineVerb({
  runsIn: "caller",
  input: { detach: flag("Run it in the background.") },
  async run({ detach }, { daemon, home, progress }) {
    if (!detach) {
      await daemon.serve(() => progress(`Serving ${home.root} as pid ${process.pid}.`));
      return ok("stopped", "The daemon has stopped. Agents keep working.", { pid: process.pid });
    }
    const running = await daemon.pid();
    const pid = await daemon.start();
    return ok("serving", `The daemon ${running ? "was already running" : "is running"} as pid ${pid}.`, { pid }, [
      "wayari status",
    ]);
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
