/** What goes wrong during a soak. Each fault happens, lasts a while, and ends. */

import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

function kill(pid) {
  try {
    if (pid > 1) process.kill(pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** `outside` is a folder on another disk, where the remote is put. `status()` gives the last status that was read. */
export function faultsOf({ factory, github, outside, status, pick, onBranchRemoved }) {
  const [remote, wire, slow] = ["origin.git", "wire", "slow"].map((name) => join(outside, name));
  spawnSync("mv", [factory.origin, remote]);
  for (const link of [factory.origin, wire]) symlinkSync(remote, link);
  factory.git(["config", "--global", "--remove-section", `url.${factory.origin}`]);
  factory.git(["config", "--global", `url.${wire}.insteadOf`, `${github.url}.git`]);
  factory.addHooks(["pre-receive"], `cat >/dev/null; [ ! -e ${slow} ] || sleep 4`, remote);

  const tmux = (...args) => spawnSync("tmux", ["-S", status().tmux, ...args], { encoding: "utf8" }).stdout.split("\n");
  const git = (...args) => spawnSync("git", args, { cwd: factory.repo, env: factory.env });
  const someMember = () =>
    pick(status().channels.flatMap(({ id, members }) => members.map((member) => ({ id, ...member }))));
  async function forAWhile(begin, end) {
    begin();
    await sleep(pick([1000, 3000, 8000]));
    end();
  }
  const weather = (answer) =>
    forAWhile(
      () => (github.weather = answer),
      () => (github.weather = null),
    );

  return {
    "daemon killed": () => {
      const file = join(factory.data, "daemon.json");
      if (existsSync(file)) kill(JSON.parse(readFileSync(file, "utf8")).pid);
    },
    "tmux killed": () => kill(Number(tmux("display", "-p", "#{pid}")[0])),
    "agent killed": () =>
      kill(Number(pick(tmux("list-panes", "-a", "-f", "#{?pane_dead,0,1}", "-F", "#{pane_pid}").filter(Boolean)))),
    "disk full": () => {
      const filler = join(process.env.SMALL_DISK, "filler");
      const fill = () => {
        try {
          for (;;) appendFileSync(filler, Buffer.alloc(1 << 24));
        } catch (error) {
          if (error.code !== "ENOSPC") throw error;
        }
      };
      return forAWhile(fill, () => rmSync(filler));
    },
    "remote down": () =>
      forAWhile(
        () => renameSync(wire, `${wire}-cut`),
        () => renameSync(`${wire}-cut`, wire),
      ),
    "remote slow": () =>
      forAWhile(
        () => writeFileSync(slow, ""),
        () => rmSync(slow),
      ),
    "forge down": () => weather(() => ({ status: 502, body: { message: "Server Error" } })),
    "forge slow": () => weather(() => sleep(3000, null)),
    "worktree removed": () => {
      const folder = pick([someMember()?.worktree, pick(status().channels)?.checkout]);
      if (folder) spawnSync("rm", ["-rf", folder]);
    },
    "branch removed": () => {
      const member = someMember();
      if (!member) return;
      const [branch, folder] = pick([
        [member.branch, member.worktree],
        [`channel/${member.id}`, member.worktree.replace(/\.[^./]+$/, "")],
      ]);
      git("worktree", "remove", "--force", folder);
      git("branch", "-D", branch);
      if (branch === member.branch) onBranchRemoved(member.id);
    },
  };
}
