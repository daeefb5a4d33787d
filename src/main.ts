/** Binds the faces to the verbs and to the daemon. */

import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommandLine } from "./cli/cli.ts";
import { envelopeOfError, type Envelope } from "./core/envelope.ts";
import { CHECK_VARIABLE, type Env } from "./core/environment.ts";
import { refuse, wrongCall } from "./core/refusal.ts";
import { DaemonClient } from "./daemon/client.ts";
import { SETTLE_ARGUMENT, WARDEN_ARGUMENT } from "./daemon/protocol.ts";
import { GATE_JOB_ARGUMENT } from "./gate/job-files.ts";
import { isRenewalDue, RENEW_ARGUMENT } from "./install/licence-files.ts";
import { LOOK_JOB_ARGUMENT } from "./screens/job-argument.ts";
import { EDIT_HOOK_ARGUMENT } from "./shift/folder.ts";
import { sendThroughInbox, sitterOf } from "./shim/shim.ts";
import { DOCK_ARGUMENT } from "./store/dock-files.ts";
import { Home } from "./store/home.ts";
import { unlessMissing } from "./system/files.ts";
import { mayWriteIn } from "./system/permissions.ts";
import type { Call, CallerCall, Connect } from "./verbs/verb.ts";

// Checks and agents inherit it too, and would fail for no fault of the change.
if (process.env.TMPDIR && !mayWriteIn(process.env.TMPDIR)) delete process.env.TMPDIR;
const env = { ...process.env } as Env;
const [, script = "", ...argv] = process.argv;
const self = [process.execPath, realpathSync(script)];

/** The first signal lets a verb end what it started; a second ends the process. */
function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupted.abort());
  return interrupted.signal;
}

const connect: Connect = ({ progress, terminal, ...face }) => {
  const home = new Home(Home.rootFor(env));
  // `clean` can remove the checkout that a shell still stands in.
  const cwd = unlessMissing(() => process.cwd(), env.PWD ?? "/");
  const base: Call = {
    home,
    cwd,
    env: face.env ?? env,
    sitter: sitterOf(home, env),
    signal: face.signal ?? interruption(),
    progress,
  };
  const daemon = new DaemonClient(base, self);

  async function run(name: string, given: object): Promise<Envelope> {
    if (env[CHECK_VARIABLE] === home.root)
      refuse("not-yours", `"${name}" is a person's verb, and this is a check that Wayari's gate is running.`);
    const { checkedInput, loadVerb } = await import("./verbs/admit.ts");
    const verb = await loadVerb(name, base.sitter?.seat ?? null);
    const input = checkedInput(name, verb, given);
    try {
      if (verb.runsIn === "caller") return await verb.run(input, call);
      const message = { verb: name, input: given };
      if (base.sitter) return await sendThroughInbox(message, verb, base.sitter, base);
      const send = (): Promise<Envelope> => daemon.send(message, verb);
      return await (verb.inCaller?.(input, call, send) ?? send());
    } catch (error) {
      if (!base.signal.aborted) throw error;
      return wrongCall(
        "interrupted",
        `Interrupted.${verb.runsIn === "daemon" ? " Whatever the daemon had begun goes on." : ""}`,
        "wayari status",
      );
    }
  }
  const call: CallerCall = {
    ...base,
    daemon,
    self,
    terminal,
    call: (name, input) => run(name, input).catch(envelopeOfError),
    faces: {
      async mcp() {
        await (await import("./mcp/server.ts")).serveMcp(call, connect);
        // Standard output is the protocol's, so no envelope may follow.
        return process.exit(0);
      },
    },
  };
  return call;
};

async function judgeEdit(): Promise<number> {
  const home = new Home(Home.rootFor(env));
  const sitter = sitterOf(home, env);
  const { editRefusal } = await import("./shift/edit-hook.ts");
  const refusal = sitter && editRefusal(home, sitter, JSON.parse(readFileSync(0, "utf8")) as object);
  if (refusal) writeFileSync(2, `${refusal}\n`);
  return refusal ? 2 : 0;
}

/** These ask for themselves, may be about to forget the key, or run at each press of Tab. */
const RENEWS_NOTHING = new Set(["licence", "serve", "uninstall", "completions"]);

async function renewAtStart(): Promise<void> {
  const verb = argv.find((word) => !word.startsWith("-")) ?? "";
  const home = new Home(Home.rootFor(env));
  if (RENEWS_NOTHING.has(verb) || !isRenewalDue(home) || sitterOf(home, env) || env[CHECK_VARIABLE]) return;
  (await import("./install/licence.ts")).renewInBackground({ home, env, self });
}

async function main(): Promise<number> {
  if (argv[0] === EDIT_HOOK_ARGUMENT) return judgeEdit();
  const [role, subject = ""] = argv;
  if (role === "--app-launch")
    return (await import("./install/app.ts")).launchApp(env, self, { target: subject, path: argv[2] ?? "" });
  const home = (): Home => new Home(Home.rootFor(env));
  if (role === GATE_JOB_ARGUMENT) await (await import("./gate/job.ts")).runGateJob(subject, env);
  else if (role === LOOK_JOB_ARGUMENT) await (await import("./screens/job.ts")).runLookJob(subject, env);
  else if (role === DOCK_ARGUMENT)
    await (
      await import("./dock/server.ts")
    ).serveDock(connect, Number(subject), join(self[1] ?? "", "../../dist/dock"));
  else if (role === WARDEN_ARGUMENT)
    await (await import("./daemon/warden.ts")).runWarden(home(), self, Number(subject));
  else if (role === SETTLE_ARGUMENT)
    await (await import("./daemon/settle.ts")).settleChannel(home(), subject, env, self);
  else if (role === RENEW_ARGUMENT) await (await import("./install/licence.ts")).renewOnce({ home: home(), env, self });
  else {
    await renewAtStart().catch(() => undefined);
    return runCommandLine(argv, connect);
  }
  return 0;
}

// A daemon's effects may still be under way; the next daemon picks them up.
void main().then((code) => process.exit(code));
