// Makes a bundle that needs no Node, and prints its path.
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../scripts/set-up.mjs";
import { bundleMac } from "./mac.mjs";
import { fetchRuntime, layOut, manifest, readDistribution, run } from "./parts.mjs";

const TARGETS = { "linux-x64": bundleLinux, "linux-arm64": bundleLinux, mac: bundleMac };

function bundleLinux({ target, distribution, scratch, out }) {
  const folder = join(scratch, "wayari");
  const runtime = fetchRuntime(target, scratch);
  layOut(folder, { platforms: [target], runtime, distribution, scratch });
  cpSync(join(runtime, "bin/node"), join(folder, "runtime/node"));
  cpSync(join(root, "packaging/linux/open-wayari"), join(folder, "open-wayari"));
  const archive = join(out, `wayari-${manifest.version}-${target}.tar.gz`);
  run("tar", ["--owner=0", "--group=0", "--numeric-owner", "-czf", archive, "wayari"], scratch);
  return archive;
}

const scratch = mkdtempSync(join(tmpdir(), "wayari-bundle-"));
try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { distribution: { type: "string" }, out: { type: "string", default: join(root, "release") } },
  });
  const [target] = positionals;
  if (!Object.hasOwn(TARGETS, target))
    throw new Error(
      `Usage: node packaging/bundle.mjs ${Object.keys(TARGETS).join("|")} [--distribution FILE] [--out DIR]`,
    );
  const distribution = values.distribution ? await readDistribution(values.distribution, scratch) : {};
  console.error(`Services that this build names: ${Object.keys(distribution).join(", ") || "none"}.`);
  await import("../scripts/build.mjs");
  const out = resolve(values.out);
  mkdirSync(out, { recursive: true });
  console.log(TARGETS[target]({ target, distribution, scratch, out }));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
