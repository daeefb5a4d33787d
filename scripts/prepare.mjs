// npm runs this after an install in a checkout, before a pack, and when it installs Wayari from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";

const npm = (...args) => execFileSync("npm", args, { stdio: ["ignore", 2, 2] });
const checkout = process.cwd();

/** A global install from git leaves a link to a temporary clone, which npm then deletes. A real copy takes its place. */
function replaceDoomedLink() {
  const installed = join(process.env.npm_config_global_prefix ?? "", "lib/node_modules/wayari");
  const isLink = existsSync(installed) && lstatSync(installed).isSymbolicLink();
  if (!isLink || realpathSync(installed) !== checkout || !checkout.includes("/_cacache/tmp/")) return;
  rmSync(installed);
  npm("install", "--global", "--install-links", "--ignore-scripts", checkout);
}

// For a git URL, npm first installs inside the clone with this set, and runs the script again when it packs.
if (!process.env._PACOTE_NO_PREPARE_) {
  // `--global` leaks into that inner install, which then leaves out the bundler.
  if (!existsSync("node_modules/rolldown")) {
    npm("ci", "--global=false", "--prefix", checkout, "--include=dev", "--ignore-scripts", "--dry-run=false");
  }
  await import("./build.mjs");
  replaceDoomedLink();
}
