// `npm test` sets up and runs the tests. Its arguments go to vitest.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { installAndBuild, installFromCondaForge, installPackages, installPrograms, root } from "./set-up.mjs";

await installAndBuild();
// A test whose program cannot be had is skipped by name, and fails under CI.
installPrograms([
  "git",
  "git-lfs",
  "ssh-keygen",
  "tmux",
  "gh",
  "openssl",
  "chromium",
  "ps",
  "make",
  "python3",
  "zsh",
  "fish",
]);
if (process.platform === "linux") installPrograms(["bwrap", "socat", "strace"]);
// A person's machine that has no systemd is not given one.
if (process.platform === "linux" && process.env.CI) installPrograms(["systemd-analyze"]);
installFromCondaForge("gitea", "https://docs.gitea.com/installation/install-from-binary");
installPackages(join(root, "test/agent-clis"));

const vitest = join(root, "node_modules/vitest/vitest.mjs");
process.exit(
  spawnSync(process.execPath, [vitest, "run", ...process.argv.slice(2)], { cwd: root, stdio: "inherit" }).status ?? 1,
);
