/** Git in one directory. The repository's hooks never run for Wayari, and git never waits on a prompt. */

import { GIT_LOCATION, withoutNames, type Env } from "../core/environment.ts";
import { EVENTS_OFF, hooksOffByName } from "./git-hooks.ts";
import { attempt, complaint, type Ran } from "./process.ts";

interface GitOptions {
  input?: string;
  env?: Env;
  /** In milliseconds; for every call that can reach a network. */
  limit?: number;
}

/** Besides keeping git quiet, these undo each personal setting that would change what Wayari reads. */
// oxfmt-ignore
const SETTINGS = [
  "core.hooksPath=/dev/null", ...EVENTS_OFF,
  "gc.auto=0", "maintenance.auto=false", "diff.autoRefreshIndex=false", "core.useReplaceRefs=false",
  "core.quotePath=false", "i18n.logOutputEncoding=UTF-8", "column.ui=never",
  "color.ui=false", "color.diff=false", "color.grep=false",
  "diff.noprefix=false", "diff.mnemonicPrefix=false", "diff.relative=false",
  "log.showSignature=false", "log.follow=false", "grep.column=false", "grep.lineNumber=false",
].flatMap((setting) => ["-c", setting]);

/** `ignore = all` in `.gitmodules` hides a submodule's new commit from a diff, and no setting undoes that. */
const EVERY_SUBMODULE = "--ignore-submodules=dirty";

/** Each key's values, in order. A key's section and name are in lower case. */
export type GitConfig = Map<string, string[]>;

export class Git {
  readonly env: Env;
  private configRead: Promise<GitConfig> | undefined;

  constructor(
    readonly dir: string,
    env: Env,
    private readonly keepsConfig = false,
  ) {
    // Without GIT_OPTIONAL_LOCKS a look at status can fail an agent's own `git add`.
    this.env = { ...withoutNames(env, GIT_LOCATION), GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
  }

  at(dir: string): Git {
    return new Git(dir, this.env);
  }

  /** For a run of questions over which the config cannot change. */
  readingConfigOnce(): Git {
    return this.keepsConfig ? this : new Git(this.dir, this.env, true);
  }

  config(): Promise<GitConfig> {
    return this.keepsConfig ? (this.configRead ??= this.readConfig()) : this.readConfig();
  }

  private async readConfig(): Promise<GitConfig> {
    const config: GitConfig = new Map();
    for (const entry of await this.entries(["config", "-z", "--list"])) {
      const [key = "", ...lines] = entry.split("\n");
      config.set(key, [...(config.get(key) ?? []), lines.join("\n")]);
    }
    return config;
  }

  async attempt(args: readonly string[], { env, ...options }: GitOptions = {}): Promise<Ran> {
    // To `safe.directory` and `safe.bareRepository`, a checkout's git folder is another place than the checkout.
    const dir = this.dir.replace(/(?<=.)\/\.git$/, "");
    const at = args.findIndex((word, index) => !word.startsWith("-") && args[index - 1] !== "-c");
    const command = args[at] ?? "";
    const settings = [...SETTINGS, ...(await hooksOffByName(dir, command, this.env))];
    const words = /^diff(?:-tree)?$/.test(command) ? args.toSpliced(at + 1, 0, EVERY_SUBMODULE) : args;
    return attempt("git", ["-C", dir, ...settings, ...words], { ...options, env: { ...this.env, ...env } });
  }

  /** What the command printed, whole. Throws when it fails. */
  async output(args: readonly string[], options?: GitOptions): Promise<string> {
    const ran = await this.attempt(args, options);
    if (ran.code !== 0) throw new Error(`git ${args[0]} failed: ${complaint(ran)}`);
    return ran.stdout;
  }

  /** What the command printed, less its last newline. Throws when it fails. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.output(args, options)).replace(/\n$/, "");
  }

  /** What the command printed, or null when it fails. */
  async ask(args: readonly string[], options?: GitOptions): Promise<string | null> {
    const ran = await this.attempt(args, options);
    return ran.code === 0 ? ran.stdout.replace(/\n$/, "") : null;
  }

  /** The entries of a command that was given `-z`. */
  async entries(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.output(args, options)).split("\0").filter(Boolean);
  }

  async lines(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.output(args, options)).split("\n").filter(Boolean);
  }

  findCommit(revision: string): Promise<string | null> {
    return this.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`]);
  }

  /** The commit of each ref, or null where there is none, in one call. */
  async findCommits(refs: readonly string[]): Promise<(string | null)[]> {
    const input = refs.map((ref) => `${ref}^{commit}\n`).join("");
    const rows = await this.run(["cat-file", "--batch-check=%(objectname)"], { input });
    return rows.split("\n").map((row) => (row.includes(" ") ? null : row));
  }

  commitOf(revision: string): Promise<string> {
    return this.run(["rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`]);
  }

  async contains(descendant: string, ancestor: string): Promise<boolean> {
    return (
      descendant === ancestor || (await this.attempt(["merge-base", "--is-ancestor", ancestor, descendant])).code === 0
    );
  }

  /** The paths that differ between two commits or trees, outside the `except` paths. */
  changedPaths(from: string, to: string, except: readonly string[] = []): Promise<string[]> {
    return this.entries(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--", ...excluding(except)]);
  }

  /** A file's text at a commit, or null when it is not there. */
  async fileAt(commit: string, path: string): Promise<string | null> {
    const ran = await this.attempt(["cat-file", "blob", `${commit}:${path}`]);
    // A trunk whose config cannot be read must not pass for one that has none.
    if (ran.code === null || /dubious ownership|cannot use bare repository|: Permission denied$/m.test(ran.stderr))
      throw new Error(`git cat-file failed: ${complaint(ran)}`);
    return ran.code === 0 ? ran.stdout.replace(/^\uFEFF/, "") : null;
  }

  /** The commit of every ref that matches a pattern, by full name. */
  async refs(...patterns: string[]): Promise<Map<string, string>> {
    const rows = await this.lines(["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
    return new Map(rows.map((row) => row.split(" ") as [string, string]));
  }
}

export function excluding(paths: readonly string[]): string[] {
  return paths.map((path) => `:(top,exclude,literal)${path}`);
}
