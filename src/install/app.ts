/** What opening the packaged app does: it links the command, starts the daemon, opens the dock and counts the launch. */

import { dirname } from "node:path";
import type { Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import { messageOf } from "../core/refusal.ts";
import { Home, userHomeOf } from "../store/home.ts";
import { waitForLock } from "../system/lock.ts";
import { loginEnvironment } from "../system/login-shell.ts";
import { attempt, complaint } from "../system/process.ts";
import { countLaunch } from "./counter.ts";
import { renewKey } from "./licence.ts";
import { makeLink, type Link } from "./link.ts";
import { distributionOf, type Installation } from "./package.ts";

/** A desktop starts a program with none of what the person's shell exports: not their PATH, and not DO_NOT_TRACK. */
async function personsEnvironment(given: Env): Promise<Env> {
  const shells = await loginEnvironment(given, "interactive");
  // With no answer, it is unknown whether they turned the counter off.
  return shells ? { ...given, ...shells } : { ...given, WAYARI_TELEMETRY: "0" };
}

async function wayari<Data extends object>(
  { env, self: [node = "", ...entry] }: Installation,
  ...words: string[]
): Promise<Envelope<Data>> {
  const ran = await attempt(node, [...entry, ...words, "--json"], { env, cwd: userHomeOf(env) });
  const answer = ran.stdout ? (JSON.parse(ran.stdout) as Envelope<Data>) : null;
  if (answer?.status !== "ok") throw new Error(answer ? [answer.message, ...answer.next].join("\n") : complaint(ran));
  return answer;
}

async function open(installation: Installation, link: Link): Promise<void> {
  const { home, env } = installation;
  const byHand = await makeLink(home, link, env);
  if (byHand) process.stderr.write(`The wayari command is not linked. To link it, run:\n${byHand}\n`);
  const folder = dirname(link.path);
  if (!env.PATH?.split(":").includes(folder))
    process.stdout.write(`For the wayari command, add ${folder} to your PATH.\n`);
  await wayari(installation, "serve", "--detach");
  const dock = await wayari<{ url: string | null }>(installation, "dock");
  // A Mac may have no Chromium, and the app has no terminal to print the address in.
  if (dock.data.url && process.platform === "darwin")
    await attempt("osascript", [], { env, input: `open location ${JSON.stringify(dock.data.url)}` });
  else process.stdout.write(`${dock.message}\n`);
}

/** Gives the exit code. The launcher shows the person whatever is on standard error. */
export async function launchApp(given: Env, self: readonly string[], link: Link): Promise<number> {
  try {
    const env = await personsEnvironment(given);
    const home = new Home(Home.rootForApp(env)).create();
    const installation = { home, env, self };
    const { licence } = distributionOf(self);
    using _turn = await waitForLock(home.path("launch.lock"));
    await Promise.all([countLaunch(installation), open(installation, link), licence && renewKey(home, licence)]);
    return 0;
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    return 1;
  }
}
