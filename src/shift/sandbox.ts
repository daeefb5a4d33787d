/** What a seat may reach from inside its vendor's sandbox, beyond its own checkout. */

import { existsSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Agent, Sandbox } from "../agents/agent.ts";
import type { RepositoryConfig } from "../core/config.ts";
import type { Env } from "../core/environment.ts";
import { Refused, type Refusal } from "../core/refusal.ts";
import { unique } from "../core/text.ts";
import { readText } from "../system/files.ts";
import type { Git } from "../system/git.ts";

// oxfmt-ignore
const REGISTRIES = [
  "registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org", "jsr.io", "npm.jsr.io", "pypi.org",
  "files.pythonhosted.org", "proxy.golang.org", "sum.golang.org", "crates.io", "index.crates.io", "static.crates.io",
  "rubygems.org", "index.rubygems.org", "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org",
  "github.com", "codeload.github.com", "*.githubusercontent.com",
];
const REGISTRY_VARIABLE =
  /^(?:npm_config_registry|yarn_npm_registry_server|(?:pip|uv)_(?:extra_)?index_url|uv_default_index|goproxy)$/i;

// oxfmt-ignore
const CACHES = [
  ".npm", ".cache", "Library/Caches", ".local/share/pnpm/store", "Library/pnpm/store", ".local/state/pnpm", ".yarn/berry",
  ".bun/install/cache", ".cargo/registry", ".cargo/git", "go/pkg", ".gradle", ".m2/repository",
];
const CACHE_VARIABLE =
  /^(?:npm_config_(?:cache|store_dir)|xdg_cache_home|yarn_cache_folder|(?:pip|uv)_cache_dir|gocache|gomodcache)$/i;

const valuesOf = (env: Env, name: RegExp): string[] =>
  Object.entries(env).flatMap(([key, value]) => (name.test(key) && value) || []);

/** Why the agent's sandbox cannot run on this machine, or null when it can. */
export async function sandboxFault(agent: Agent, env: Env): Promise<Refusal | null> {
  if (!agent.requireSandbox)
    return { reason: "no-sandbox", message: "Wayari sets none for a command agent.", next: [] };
  return agent.requireSandbox(env).then(
    () => null,
    (error: unknown) => (error instanceof Refused ? error.refusal : Promise.reject(error)),
  );
}

/** What commits need. The repository's hooks and config stay read-only. */
export async function gitFolders(worktree: Git, commonDir: string): Promise<string[]> {
  const [gitDir, rerere, lfs] = await Promise.all([
    worktree.run(["rev-parse", "--absolute-git-dir"]),
    worktree.ask(["config", "--type=bool", "rerere.enabled"]),
    worktree.ask(["config", "filter.lfs.clean"]),
  ]);
  // A fresh clone lacks these, and git cannot make them from inside. Making `rr-cache` unasked would turn rerere on.
  for (const name of ["logs", rerere === "true" && "rr-cache", lfs && "lfs"])
    if (name) mkdirSync(join(commonDir, name), { recursive: true });
  return [gitDir, ...["objects", "refs", "logs", "lfs", "rr-cache", "reftable"].map((name) => join(commonDir, name))];
}

export function buildersSandbox(config: RepositoryConfig, env: Env, worktree: string, own: string[]): Sandbox {
  const home = env.HOME ?? "";
  const allowed = (typeof config.sandbox === "object" && config.sandbox.allow) || [];
  const isPath = (entry: string): boolean => /^[/~.]/.test(entry);
  const places = allowed.filter(isPath).map((path) =>
    resolve(
      worktree,
      path.replace(/^~(?=\/|$)/, () => home),
    ),
  );
  const sockets = places.filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
  const caches = valuesOf(env, CACHE_VARIABLE).map((path) => resolve(worktree, path));
  // A folder must exist to be opened, and a first install would have made these.
  for (const path of [join(home, ".npm"), join(home, ".cache"), ...caches]) mkdirSync(path, { recursive: true });
  const npmrcs = [home, worktree].flatMap(
    (dir) => readText(join(dir, ".npmrc"))?.match(/^[^#;]*registry\s*=.*/gm) ?? [],
  );
  const mirrors = [...valuesOf(env, REGISTRY_VARIABLE), ...npmrcs].flatMap((text) =>
    [...text.matchAll(/https?:\/\/(?:[^/@\s]*@)?([\w.-]+)/g)].map(([, host = ""]) => host),
  );
  const paths = [...own, ...CACHES.map((path) => join(home, path)), ...caches, ...places];
  return {
    paths: unique(paths).filter((path) => existsSync(path) && !sockets.includes(path)),
    hosts: unique([...REGISTRIES, ...mirrors, ...allowed.filter((entry) => !isPath(entry))]),
    sockets,
  };
}

/** The person's own ignore patterns, and a sandbox's placeholders. A real folder of such a name is not ignored. */
export async function ignoring(placeholders: readonly string[], git: Git): Promise<string> {
  const { XDG_CONFIG_HOME, HOME = "" } = git.env;
  const own =
    (await git.ask(["config", "--path", "core.excludesFile"])) ??
    join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/ignore");
  return [...placeholders.flatMap((path) => [`/${path}`, `!/${path}/`]), readText(resolve(git.dir, own)) ?? ""].join(
    "\n",
  );
}
