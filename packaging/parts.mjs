// What every bundle holds: the command, the built program with its native modules, and a runtime.
import { execFileSync } from "node:child_process";
import { createHash, createPublicKey } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { root } from "../scripts/set-up.mjs";

const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));
export const manifest = readJson("package.json");
/** Node 22 is the last that runs on macOS 11. */
const RUNTIMES = readJson("packaging/runtimes.json");

export const run = (program, args, cwd = root) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 2 ** 26 });

/** A distributor's file, checked as the program will rely on it. */
export async function readDistribution(file, scratch) {
  const checker = join(scratch, "distribution.mjs");
  await build({
    cwd: root,
    input: "src/core/install/distribution.ts",
    platform: "node",
    resolve: { mainFields: ["module", "main"] },
    output: { file: checker },
  });
  const distribution = (await import(pathToFileURL(checker))).parseDistribution(
    new TextDecoder().decode(readFileSync(file)),
    file,
  );
  const pem = distribution.licence?.publicKey;
  if (pem !== undefined && (!pem.includes("BEGIN PUBLIC KEY") || createPublicKey(pem).asymmetricKeyType !== "ed25519"))
    throw new Error(`${file}: licence.publicKey must be an Ed25519 public key, in PEM.`);
  return distribution;
}

/** Gives the folder that holds bin/node and its LICENSE. */
export function fetchRuntime(platform, scratch) {
  const { package: name, integrity } = RUNTIMES[platform];
  const folder = mkdtempSync(join(scratch, "runtime-"));
  run("npm", ["pack", "--silent", "--prefer-offline", name], folder);
  const [archive] = readdirSync(folder);
  const found = `sha512-${createHash("sha512")
    .update(readFileSync(join(folder, archive)))
    .digest("base64")}`;
  if (found !== integrity) throw new Error(`${name} is not the one in packaging/runtimes.json: its hash is ${found}.`);
  run("tar", ["-xzf", archive, "package/bin/node", "package/LICENSE"], folder);
  return join(folder, "package");
}

function addNativeModules(app, platforms, scratch) {
  for (const platform of platforms) {
    const [os, cpu] = platform.split("-");
    const folder = mkdtempSync(join(scratch, "modules-"));
    for (const name of ["package.json", "package-lock.json"]) cpSync(join(root, name), join(folder, name));
    const machine = [`--os=${os}`, `--cpu=${cpu}`, ...(os === "linux" ? ["--libc=glibc"] : [])];
    run("npm", ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--loglevel=error", ...machine], folder);
    cpSync(join(folder, "node_modules"), join(app, "node_modules"), {
      recursive: true,
      filter: (path) => !/\/\.bin$|\.bare$/.test(path),
    });
  }
  const prebuilds = join(app, "node_modules/fs-native-extensions/prebuilds");
  for (const name of readdirSync(prebuilds))
    if (!platforms.includes(name)) rmSync(join(prebuilds, name), { recursive: true });
}

/** Fills `folder` with all but runtime/node. */
export function layOut(folder, { platforms, runtime, distribution, scratch }) {
  const app = join(folder, "app");
  mkdirSync(app, { recursive: true });
  for (const name of [...manifest.files, "package.json", "LICENSE"])
    cpSync(join(root, name), join(app, name), { recursive: true });
  writeFileSync(join(app, "distribution.json"), `${JSON.stringify(distribution, null, 2)}\n`);
  addNativeModules(app, platforms, scratch);
  cpSync(join(root, "packaging/wayari"), join(folder, "wayari"));
  cpSync(join(runtime, "LICENSE"), join(folder, "runtime/LICENSE"));
}
