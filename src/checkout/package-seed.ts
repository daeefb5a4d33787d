/**
 * Installed packages, copied from the trunk's own install in place of `npm ci`.
 *
 * Always a copy, never a link: through a link, a branch could write into what the trunk proved.
 */

import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../core/environment.ts";
import { planSeed, type Lockfile, type SeedPlan } from "../core/checks/package-seed.ts";
import { parseManifest } from "../store/declarations.ts";
import { readJson, readText } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { waitForLock } from "../system/lock.ts";
import { removeTree } from "../system/permissions.ts";
import { attempt } from "../system/process.ts";

/** What else decides which packages `npm ci` installs. */
const INSTALL_SETTINGS =
  /^(?:NODE_ENV|npm_config_(?:omit|include|production|only|also|optional|ignore_scripts|bin_links|install_links|os|cpu|libc))$/i;

export class PackageSeed {
  private constructor(
    private readonly store: string,
    private readonly seed: string,
    private readonly dir: string,
    private readonly env: Env,
    readonly plan: SeedPlan,
  ) {}

  /** The seed for a checkout whose dependency files have the fingerprint `setUpFor`, or null when its install cannot be copied. */
  static async of(store: string, dir: string, setUpFor: string, env: Env): Promise<PackageSeed | null> {
    const npmrc = [dir, env.HOME ?? dir].map((folder) => readText(join(folder, ".npmrc")) ?? "").join("\n");
    let plan: SeedPlan | null;
    try {
      const scriptsOf = (folder: string): Record<string, unknown> =>
        parseManifest(readText(join(dir, folder, "package.json"))).scripts ?? {};
      plan = planSeed(readJson<Lockfile>(join(dir, "package-lock.json")) ?? {}, scriptsOf, npmrc);
    } catch {
      // npm will say what is wrong with the file.
      return null;
    }
    if (!plan || existsSync(join(dir, "npm-shrinkwrap.json"))) return null;
    const { stdout: node } = await attempt("node", ["--version"], { env, cwd: dir });
    const settings = Object.entries(env)
      .filter(([name]) => INSTALL_SETTINGS.test(name))
      .map(String)
      .toSorted();
    return new PackageSeed(store, join(store, fingerprint(setUpFor, node, npmrc, ...settings)), dir, env, plan);
  }

  private async copy(from: string, to: string): Promise<boolean> {
    for (const folder of this.plan.folders) {
      removeTree(join(to, folder));
      // A folder of optional packages for another platform is never made.
      if (!existsSync(join(from, folder))) continue;
      mkdirSync(dirname(join(to, folder)), { recursive: true });
      if ((await attempt("cp", ["-a", join(from, folder), join(to, folder)], { env: this.env })).code !== 0)
        return false;
    }
    return true;
  }

  /** False when there is no seed yet, and the checkout must install for itself. */
  async copyIn(signal?: AbortSignal): Promise<boolean> {
    if (!existsSync(this.seed)) return false;
    using _lock = await waitForLock(`${this.store}.lock`, signal);
    return existsSync(this.seed) && (await this.copy(this.seed, this.dir));
  }

  /** Keeps the checkout's fresh install as the repository's one seed. */
  async keep(signal?: AbortSignal): Promise<void> {
    using _lock = await waitForLock(`${this.store}.lock`, signal);
    if (existsSync(this.seed)) return;
    // Renamed first, so that a seed which is half removed is never taken for a whole one.
    const old = `${this.store}.old`;
    removeTree(old);
    if (existsSync(this.store)) renameSync(this.store, old);
    removeTree(old);
    const draft = join(this.store, "draft");
    mkdirSync(draft, { recursive: true });
    if (await this.copy(this.dir, draft)) renameSync(draft, this.seed);
  }
}
