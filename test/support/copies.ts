import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { BIN, writeFiles } from "./factory.ts";

const ROOT = join(BIN, "../..");

/** A second install of the built program. `build` changes its stamp, and null leaves it with none, as 0.1.0 had. */
export function installCopy(factory, name, { build = {}, distribution } = {}) {
  const root = join(factory.root, name);
  for (const folder of ["bin", "dist"]) cpSync(join(ROOT, folder), join(root, folder), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  const stamp = JSON.parse(readFileSync(join(root, "dist/build.json"), "utf8"));
  writeFiles(root, {
    "dist/build.json": build && { ...stamp, ...build },
    ...(distribution && { "distribution.json": distribution }),
  });
  const bin = join(root, "bin/wayari.js");
  const run = (args, env = {}) =>
    execa(process.execPath, [bin, ...args], {
      cwd: factory.repo,
      reject: false,
      extendEnv: false,
      env: { ...factory.env, ...env },
    });
  return { root, bin, run, wayari: async (args, env) => JSON.parse((await run([...args, "--json"], env)).stdout) };
}
