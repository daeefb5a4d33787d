import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { BIN, openFactory } from "../support/factory.ts";
import { openGitHub } from "../support/github.ts";
import { testWith } from "../support/programs.ts";

const LIFE = `set -e
wayari() { node "$BIN" "$@"; }
# strace ends only with the last process.
trap 'wayari stop; wayari dock --stop; tmux -S "$HOME/.wayari/tmux.sock" kill-server' EXIT
wayari --app-launch "$BIN" "$HOME/link"
wayari do "fix the answer" --wait --hours 1
for verb in status cost thread licence "merge fix" clean; do wayari $verb; done
wayari uninstall --data
trap - EXIT
# Shows that the trace would catch a connection. Nothing listens on this port.
node -e 'require("net").connect(1, "127.0.0.1").on("error", () => {})'`;

testWith(
  "tmux",
  "gh",
  "strace",
)("built from source, a channel's whole life connects to nothing but the forge", async () => {
  await using factory = await openFactory({ remote: true, agent: "save answer.txt right; wayari done" });
  await using github = await openGitHub(factory);
  const trace = join(factory.root, "trace");
  // It follows every descendant: the daemon, the dock, tmux, agents, gates, git and gh.
  const flags = ["-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-e", "signal=none"];
  await execa("strace", [...flags, "-o", trace, "sh", "-c", LIFE], {
    cwd: factory.repo,
    env: { ...factory.env, BIN, SHELL: "/bin/sh" },
    extendEnv: false,
    stdin: "ignore",
  });
  // For the clean-up to look in.
  mkdirSync(factory.data);
  expect(github.git("show", "main:answer.txt")).toBe("right");

  const addresses = readFileSync(trace, "utf8").match(/sa_family=AF_(?:INET6?|UNIX)[^}]*/g);
  expect(addresses.filter((address) => address.includes("AF_INET"))).toEqual([
    'sa_family=AF_INET, sin_port=htons(1), sin_addr=inet_addr("127.0.0.1")',
  ]);
  expect(addresses.join()).toContain("github.sock");
});
