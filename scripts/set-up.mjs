// What `npm start` and `npm test` need on a fresh machine. It uses Node alone, as nothing is installed yet.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Set-up speaks on standard error, so that `npm start --silent -- status --json` prints one envelope. */
const succeeds = (program, args, options) =>
  spawnSync(program, args, { stdio: ["ignore", 2, 2], ...options }).status === 0;
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isOnPath = (name) => (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, name)));

/** Installs a folder's locked packages, unless they are newer than its lockfile. */
export function installPackages(folder, ...flags) {
  if (modified(join(folder, "node_modules/.package-lock.json")) >= modified(join(folder, "package-lock.json")))
    return true;
  return succeeds(
    "npm",
    ["ci", "--prefix", folder, "--include=dev", "--no-audit", "--no-fund", "--loglevel=error", ...flags],
    { cwd: folder },
  );
}

export async function installAndBuild() {
  if (!installPackages(root, "--ignore-scripts")) process.exit(1);
  const sources = readdirSync(join(root, "src"), { recursive: true }).map((path) => join("src", path));
  const inputs = [...sources, "package.json", "package-lock.json", "scripts/build.mjs"];
  const built = modified(join(root, "dist/main.js"));
  if (inputs.some((path) => modified(join(root, path)) > built)) await import("./build.mjs");
}

const PACKAGES = { bwrap: "bubblewrap", "ssh-keygen": "openssh-client", "systemd-analyze": "systemd" };
const PACKAGE_MANAGERS = [
  { name: "brew", install: ["install"], needsRoot: false },
  { name: "apt-get", install: ["install", "-y", "-qq"], refresh: ["update", "-qq"], renames: { ps: "procps" } },
  { name: "dnf", install: ["install", "-y"], renames: { ps: "procps-ng" } },
  { name: "pacman", install: ["-S", "--noconfirm"], renames: { gh: "github-cli", ps: "procps-ng" } },
  { name: "apk", install: ["add"], renames: { gh: "github-cli", ps: "procps" } },
];

/** Installs the programs that are missing, where that needs no password. Otherwise prints the line to run, and gives false. */
export function installPrograms(names) {
  const missing = names.filter((name) => !isOnPath(name));
  if (missing.length === 0) return true;
  const {
    name,
    install,
    refresh,
    renames = {},
    needsRoot = true,
  } = PACKAGE_MANAGERS.find((manager) => isOnPath(manager.name)) ??
  PACKAGE_MANAGERS[process.platform === "darwin" ? 0 : 1];
  const needsSudo = needsRoot && process.getuid() !== 0;
  const command = [...install, ...missing.map((program) => renames[program] ?? PACKAGES[program] ?? program)];
  const run = (args) =>
    succeeds(needsSudo ? "sudo" : name, needsSudo ? ["-n", name, ...args] : args, {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  if (!needsSudo || succeeds("sudo", ["-n", "true"], { stdio: "ignore" })) {
    if (refresh) run(refresh);
    if (run(command)) return true;
  }
  console.error(
    `Wayari needs ${missing.join(" and ")}. Run:\n  ${needsSudo ? "sudo " : ""}${name} ${command.join(" ")}`,
  );
  return false;
}

/** For a program that Debian lacks. It goes in a folder of its own, which the tests search after the PATH. */
export function installFromCondaForge(name, otherwise) {
  const prefix = join(root, "node_modules/.cache", name);
  if (isOnPath(name) || existsSync(join(prefix, "bin", name))) return;
  const create = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--override-channels",
    "--channel",
    "conda-forge",
    name,
  ];
  if (isOnPath("micromamba") && succeeds("micromamba", create)) return;
  console.error(
    `Some tests need ${name} on the PATH (${otherwise}), or micromamba, with which \`npm test\` installs it.`,
  );
}
