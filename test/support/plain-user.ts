/** A factory whose commands run with a plain user's rights, also when the tests run as root. */

import { chmodSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { BIN, openFactory } from "./factory.ts";

export const IS_ROOT = process.getuid() === 0;
/** `nobody`. */
const USER = IS_ROOT ? { uid: 65_534, gid: 65_534 } : {};

/** False where root keeps Node or this checkout in a folder that nobody else may enter. */
export const CAN_BE_PLAIN =
  execaSync("test", ["-r", BIN, "-a", "-x", process.execPath], { ...USER, cwd: "/", reject: false }).exitCode === 0;

/** `openFactory`, with `sh` to run a line as the user. `umask` is that of every command. */
export async function openPlainFactory({ umask = "022", ...options }) {
  // Leaving a program out gives the factory a PATH of its own, which the user may read.
  const factory = await openFactory({ ...options, without: ["gh"], under: "/tmp" });
  if (IS_ROOT) execaSync("chown", ["-Rh", `${USER.uid}:${USER.gid}`, factory.root]);
  chmodSync(factory.root, 0o755);
  const { run, [Symbol.asyncDispose]: dispose } = factory;
  const asUser = (cwd) => ({ ...USER, cwd, env: factory.env, extendEnv: false });
  return Object.assign(factory, {
    wt: join(factory.root, "wt"),
    sh: (line, cwd = factory.repo) => execaSync("sh", ["-ec", line], asUser(cwd)).stdout,
    git: (args, cwd = factory.repo) => execaSync("git", args, asUser(cwd)).stdout.trim(),
    run(args, given) {
      const before = process.umask(umask);
      try {
        return run(args, { ...given, ...USER });
      } finally {
        process.umask(before);
      }
    },
    [Symbol.asyncDispose]() {
      execaSync("chmod", ["-R", "u+rwX", factory.root], { reject: false });
      return dispose();
    },
  });
}
