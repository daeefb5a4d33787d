/** A sealed factory for one test: its own HOME, data directory, tmux server and repository, driven through the built command. */

import { execFileSync, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, inject } from "vitest";
import { runningDaemon } from "../../src/daemon/protocol.ts";
import { Home } from "../../src/store/home.ts";
import { readJson } from "../../src/system/files.ts";
import { endTree } from "../../src/system/process-tree.ts";
import { linkPrograms } from "./path.ts";

export const BIN = fileURLToPath(new URL("../../bin/wayari.js", import.meta.url));

/** Fast checks for a repository whose one rule is that answer.txt must not say "wrong". */
export const CHECKS = {
  typecheck: "test -f answer.txt",
  build: "test -s answer.txt",
  tests: "if grep -q wrong answer.txt; then echo 'expected the right answer'; exit 1; fi",
};

/** Shell functions and variables for an agent script. */
const agentPrelude = (reviewer, critic) => `
shift_number=\${WAYARI_SHIFT##*/}
save() { mkdir -p "$(dirname "$1")"; printf '%s\\n' "$2" > "$1"; git add -- "$1"; git commit -qm "Write $1"; }
mark() { printf '%s\\n' "\${2:-}" > "$SIGNALS/.$1"; mv "$SIGNALS/.$1" "$SIGNALS/$1"; }
await() { while [ ! -e "$SIGNALS/$1" ]; do sleep 0.05; done; }
if [ "$WAYARI_SEAT" = critic ]; then
	${critic}
	exit
fi
if [ "$WAYARI_SEAT" = reviewer ]; then
	${reviewer ?? 'echo >> "$SIGNALS/reviews-$WAYARI_CHANNEL"; wayari done'}
	exit
fi
if [ -e "$SIGNALS/reviews-$WAYARI_CHANNEL" ]; then
	shift_number=$((shift_number - $(grep -c '' "$SIGNALS/reviews-$WAYARI_CHANNEL")))
fi
echo "$WAYARI_CHANNEL $shift_number" >> "$SIGNALS/launches"
`;

/** A filter for one journal's events, in order. */
function outsideReviews() {
  const reviews = new Set();
  return ({ start, shift = start?.number }) => {
    if (start?.seat === "reviewer") reviews.add(shift);
    return !reviews.has(shift);
  };
}

const PATIENCE_MS = 120_000;

/** The first truthy value of `look`. */
export async function eventually(look, what = () => String(look)) {
  const began = Date.now();
  for (;;) {
    const value = await look();
    if (value) return value;
    if (Date.now() - began > PATIENCE_MS) throw new Error(`Never happened: ${await what()}`);
    await sleep(60);
  }
}

export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" })
      .trim()
      .startsWith("Z");
  } catch {
    return false;
  }
}

export function writeFiles(dir, files) {
  for (const [path, contents] of Object.entries(files)) {
    const target = join(dir, path);
    mkdirSync(dirname(target), { recursive: true });
    if (contents === null) rmSync(target, { recursive: true, force: true });
    else
      writeFileSync(
        target,
        typeof contents === "string" || contents instanceof Uint8Array ? contents : JSON.stringify(contents, null, 2),
      );
  }
}

/**
 * - `config`: wayari.json beyond the default checks, or null for no file. `files`: the rest of the first commit.
 * - `agent`: the body of a `sh` script that plays the builder, and is set as the lead.
 * - `reviewer`: the same for the reviewer's seat, whose launches are not counted. With none, a reviewer finds nothing,
 *   and its shifts are left out of `$shift_number` and `events`.
 * - `critic`: the same for the Critic's seat.
 * - `remote`: also make a bare repository and push to it as origin.
 * - `without`: programs to leave off the PATH. `agents`: real agent CLIs to put on it.
 */
export async function openFactory({
  config = {},
  files = {},
  agent = null,
  reviewer = null,
  critic = "wayari look && wayari done",
  settings = {},
  env = {},
  remote = false,
  branch = "main",
  repoName = "app",
  homeName = "home",
  without = [],
  agents = [],
  under = tmpdir(),
} = {}) {
  const root = realpathSync(mkdtempSync(join(under, "wy-")));
  const [home, repo, signals, origin] = [homeName, repoName, "signals", "origin.git"].map((name) => join(root, name));
  const data = join(home, ".wayari");
  for (const dir of [data, repo, signals]) mkdirSync(dir, { recursive: true });
  let path = inject("programs");
  if (without.length > 0 || agents.length > 0) linkPrograms((path = join(root, "programs")), { without, agents });

  /** A killed process shows as ended while its other threads still hold its socket. */
  async function endDaemon(pid) {
    process.kill(pid, "SIGKILL");
    await eventually(async () => !isRunning(pid) && (await runningDaemon(new Home(data)))?.pid !== pid);
  }

  const factory = {
    root,
    home,
    data,
    repo,
    origin,
    env: {
      PATH: path,
      HOME: home,
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      SIGNALS: signals,
      npm_config_update_notifier: "false",
      ...env,
    },

    git: (args, cwd = repo) =>
      execFileSync("git", args, {
        cwd,
        env: { ...factory.env, PATH: process.env.PATH },
        encoding: "utf8",
        stdio: "pipe",
      }).trim(),

    commit(changes, cwd = repo, message = "Change files") {
      writeFiles(cwd, changes);
      factory.git(["add", "--all"], cwd);
      factory.git(["commit", "--quiet", "-m", message], cwd);
      return factory.git(["rev-parse", "HEAD"], cwd);
    },

    /** The command as a person runs it: exitCode, stdout and stderr. */
    run: (args, options = {}) =>
      execa(process.execPath, [BIN, ...args], {
        cwd: repo,
        reject: false,
        ...options,
        extendEnv: false,
        env: { ...factory.env, ...options.env },
      }),

    /** The verb's envelope. Its exit code must agree with its status. */
    async wayari(args, options) {
      const { stdout, stderr, exitCode } = await factory.run([...args, "--json"], options);
      expect(stdout, stderr).toMatch(/^\{.*\}$/);
      const envelope = JSON.parse(stdout);
      expect(exitCode).toBe({ ok: 0, action_required: 1, error: 2 }[envelope.status]);
      return envelope;
    },

    /** The `data` of a verb that must succeed. */
    async ok(args, options) {
      const envelope = await factory.wayari(args, options);
      expect(envelope.status, envelope.message).toBe("ok");
      return envelope.data;
    },

    start: async (goal = "fix the answer", ...flags) => (await factory.ok(["start", goal, ...flags])).channel,
    take: async (goal = "fix the answer", ...flags) => (await factory.ok(["take", goal, ...flags])).channel,
    channel: async (id) => (await factory.ok(["status", id])).channel,

    /** The channel, once it is in a state or passes a test. A hold that nobody waited for fails at once. */
    until: (id, wanted) =>
      eventually(
        async () => {
          const channel = await factory.channel(id);
          if (typeof wanted === "string" ? channel.state === wanted : wanted(channel)) return channel;
          if (channel.state === "held") throw new Error(`${id} held: ${channel.hold.message}`);
          return null;
        },
        async () => `${wanted}, for ${JSON.stringify(await factory.channel(id))}\n${factory.daemonLog()}`,
      ),

    events: (id, type) =>
      readFileSync(join(data, "channels", id, "journal.jsonl"), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter(reviewer === null ? outsideReviews() : () => true)
        .filter((event) => !type || event.type === type),

    daemonLog: () => (existsSync(join(data, "daemon.log")) ? readFileSync(join(data, "daemon.log"), "utf8") : ""),

    setTimers(timers) {
      const current = JSON.parse(readFileSync(join(data, "settings.json"), "utf8"));
      // The daemon may read it at any moment.
      writeFiles(data, { "settings.new": { ...current, timers: { ...current.timers, ...timers } } });
      renameSync(join(data, "settings.new"), join(data, "settings.json"));
    },

    addHooks(names, body, gitDir = join(repo, ".git")) {
      mkdirSync(join(gitDir, "hooks"), { recursive: true });
      for (const name of names) writeFileSync(join(gitDir, "hooks", name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    },

    /** Lets an agent or a check that waits with `await <name>` go on. */
    signal: (name) => writeFileSync(join(signals, name), ""),

    /** What an agent wrote with `mark <name> <text>`, once it has. */
    async marked(name) {
      await eventually(
        () => existsSync(join(signals, name)),
        () => `mark ${name}\n${factory.daemonLog()}`,
      );
      return readFileSync(join(signals, name), "utf8").replace(/\n$/, "");
    },

    launches: () =>
      existsSync(join(signals, "launches")) ? readFileSync(join(signals, "launches"), "utf8").trim().split("\n") : [],

    notices: () =>
      existsSync(join(signals, "notices"))
        ? readFileSync(join(signals, "notices"), "utf8")
            .split("\n")
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [],

    async killDaemon() {
      const { daemon } = await factory.ok(["status"]);
      await endDaemon(daemon.pid);
    },

    async [Symbol.asyncDispose]() {
      const { data: status } = JSON.parse((await factory.run(["status", "--json"], { cwd: root })).stdout);
      if (existsSync(join(data, "dock"))) await factory.run(["dock", "--stop"], { cwd: root });
      if (status.daemon) await endDaemon(status.daemon.pid);
      // Every shift and gate notes the mark of its process tree. They are still at work, and find passes over a folder that goes.
      const { stdout } = spawnSync("find", [`${data}/`, "-name", "*sitter.json", "-o", "-name", "*job.json"]);
      const notes = String(stdout).split("\n").filter(Boolean);
      await Promise.all(notes.flatMap((file) => readJson(file)?.mark ?? []).map((mark) => endTree(mark)));
      if (status.tmux) await execa("tmux", ["-S", status.tmux, "kill-server"], { reject: false });
      // A process may write its cache as it exits. Only this form of rm lists a folder again when it retries.
      await rm(root, { recursive: true, force: true, maxRetries: 10 });
    },
  };

  writeFiles(home, { ".gitconfig": "[user]\n\tname = Test Person\n\temail = person@example.test\n" });
  factory.git(["init", "--quiet", `--initial-branch=${branch}`]);
  // A real agent signals from inside its sandbox.
  const sandbox = agents.length > 0 && { sandbox: { allow: [signals] } };
  factory.commit(
    {
      "answer.txt": "none yet\n",
      ...(config && { "wayari.json": { checks: CHECKS, ...sandbox, ...config } }),
      ...files,
    },
    repo,
    "First commit",
  );
  if (remote) {
    factory.git(["init", "--quiet", "--bare", `--initial-branch=${branch}`, origin]);
    factory.git(["remote", "add", "origin", origin]);
    factory.git(["push", "--quiet", "origin", branch]);
  }

  const scripted =
    agent === null ? {} : { scripted: { command: ["sh", join(root, "agent.sh"), "{model}", "{prompt}"] } };
  writeFiles(data, {
    "settings.json": {
      // No test may put a notification on the desktop.
      notify: { command: ["sh", "-c", 'cat >> "$SIGNALS/notices"'] },
      ...settings,
      timers: { retry: "100ms", prove: "1h", tick: "500ms", ...settings.timers },
      agents: { ...scripted, ...settings.agents },
    },
  });
  if (agent !== null) {
    writeFiles(root, { "agent.sh": agentPrelude(reviewer, critic) + agent });
    await factory.ok(["lead", "script", "--agent", "scripted"]);
  }
  return factory;
}
