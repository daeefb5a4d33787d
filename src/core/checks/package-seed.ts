/** Whether a copy of one checkout's installed packages is the same as running `npm ci` in another with the same lockfile. */

import { unique } from "../text.ts";

export interface Lockfile {
  packages?: Record<string, { hasInstallScript?: boolean; link?: boolean }>;
}

/** Their install scripts only pick a prebuilt binary or print a notice, so they read nothing of the repository. */
const SELF_CONTAINED =
  /(?:^|\/)node_modules\/(?:esbuild|fsevents|core-js|core-js-pure|workerd|sharp|unrs-resolver|@swc\/core|@parcel\/watcher|@biomejs\/biome|@tailwindcss\/oxide|protobufjs)$/;
const INSTALL_HOOKS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
  "dependencies",
];
/** These set git up and touch no package, so they can run again after the copy. */
const GIT_HOOK_INSTALLER = /^(?:npx )?(?:husky|simple-git-hooks|lefthook)(?: install)?$/;

export interface SeedPlan {
  /** Every node_modules folder that the install makes. */
  folders: string[];
  /** What must still run after a copy. */
  afterwards: string[];
}

/** Null when the install runs code that could depend on anything but the lockfile. */
export function planSeed(
  { packages }: Lockfile,
  scriptsOf: (folder: string) => Record<string, unknown>,
  npmrc: string,
): SeedPlan | null {
  // With install-links, a local package is copied in as it stands.
  if (!packages || /^\s*install-links/m.test(npmrc)) return null;
  const afterwards: string[] = [];
  for (const [path, { hasInstallScript }] of Object.entries(packages)) {
    if (path.includes("node_modules/")) {
      if (hasInstallScript && !SELF_CONTAINED.test(path)) return null;
      continue;
    }
    if (path.startsWith("..") || hasInstallScript) return null;
    const scripts = scriptsOf(path);
    for (const hook of INSTALL_HOOKS.filter((name) => name in scripts)) {
      if (path !== "" || hook !== "prepare" || !GIT_HOOK_INSTALLER.test(String(scripts[hook]))) return null;
      afterwards.push("npm run prepare");
    }
  }
  const folders = unique(
    Object.keys(packages).flatMap((path) => /^(?:.*?\/)??node_modules(?=\/)/.exec(path)?.[0] ?? []),
  );
  return folders.some((folder) => folder.startsWith("..")) ? null : { folders, afterwards };
}
