/**
 * Keeps panes and checks from pushing this repository or moving its trunk. It catches slips and is no wall.
 *
 * It works by environment alone, and applies only to this repository, so those that a test suite makes are untouched.
 */

import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../core/environment.ts";
import { shellWord, unique } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { readText } from "../system/files.ts";

/** git looks for hooks in one folder only, so each of these hands on to the repository's own. */
// oxfmt-ignore
const CHAINED = [
  "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
  "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-auto-gc", "post-rewrite",
];

/** Asks git where the hooks are with the guard's two settings, which start at `first`, made void. */
const findOwn = (first: number): string =>
  `own=$(GIT_CONFIG_KEY_${first}=wayari.off GIT_CONFIG_KEY_${first + 1}=wayari.off git rev-parse --git-path hooks)/\${0##*/}
[ -x "$own" ] || exit 0`;

/** `--no-verify` skips a hook, so pushes are also sent to this address, which git prints as it fails. */
const NO_PUSH =
  '[url "/Wayari pushes for you. For any other push, ask with wayari request-act/"]\n\tpushInsteadOf = ""\n';

const trunksFile = (home: Home, repository: Repository): string => home.repository(repository, "trunks");

function put(path: string, text: string): void {
  if (readText(path) === text) return;
  mkdirSync(dirname(path), { recursive: true });
  // Renamed into place, as another gate may be running the old one.
  writeFileSync(`${path}.${process.pid}`, text, { mode: 0o700 });
  renameSync(`${path}.${process.pid}`, path);
}

/** Guards a branch that channels merge into, beside the usual names and the remote's default. */
export function guardTrunk(home: Home, repository: Repository, branch: string): void {
  const file = trunksFile(home, repository);
  put(
    file,
    `${unique([...(readText(file)?.split("\n") ?? []), `refs/heads/${branch}`])
      .filter(Boolean)
      .join("\n")}\n`,
  );
}

const blockIn = (folder: string): string => join(folder, ".no-push");
const passIn = (folder: string): string => join(folder, ".one-push");

/** Turns the block into a pass, which the next push turns back. */
export function allowOnePush(passFolder: string): void {
  if (existsSync(blockIn(passFolder))) renameSync(blockIn(passFolder), passIn(passFolder));
}

function guardingHooks(trunks: string, commonDir: string, passFolder: string, first: number): Record<string, string> {
  const [pass, block] = [passIn(passFolder), blockIn(passFolder)].map(shellWord);
  const start = `is_trunk() {
  case $1 in refs/heads/main|refs/heads/master|refs/heads/trunk) return 0;; refs/heads/agent/*) return 1;; refs/heads/*) ;; *) return 1;; esac
  grep -qsxF "$1" ${shellWord(trunks)} || [ "$(git symbolic-ref -q refs/remotes/origin/HEAD)" = "refs/remotes/origin/\${1#refs/heads/}" ]
}
no() { echo "Wayari: $1" >&2; exit 1; }
lines=$(cat)`;
  const chain = `${findOwn(first)}\n{ [ -z "$lines" ] || printf '%s\\n' "$lines"; } | "$own" "$@"`;
  return {
    "pre-push": `${start}
mv ${pass} ${block} 2>/dev/null || no "this push needs a person's leave. Ask with wayari request-act."
printf '%s\\n' "$lines" | while read -r _ _ ref _; do
  if is_trunk "$ref"; then no "only a person's merge moves $ref."; fi
done || exit 1
${chain}`,
    // Packing refs rewrites the trunk at its own value, then deletes the loose copy.
    "reference-transaction": `${start}
if [ -e ${pass} ]; then case $(ps -o args= -p $PPID) in *" push"*) mv ${pass} ${block};; esac; fi
[ "$1" != prepared ] || printf '%s\\n' "$lines" | while read -r old new ref; do
  is_trunk "$ref" || continue
  case $new in
    *[!0]*) [ "$new" = "$(git rev-parse -q --verify "$ref")" ];;
    *) grep -qsxF "$old $ref" ${shellWord(join(commonDir, "packed-refs"))};;
  esac || no "only a person's merge moves $ref."
done || exit 1
${chain}`,
  };
}

export interface Guard {
  folder: string;
  /** Must be writable from within. The default is `folder`. */
  passFolder?: string;
  /** Takes the place of the person's own file of ignore patterns. */
  ignores?: string;
  /** A sandbox keeps git from the signer. Assembly signs the commit that takes the place of the agent's. */
  unsigned?: boolean;
}

/**
 * Writes a guard, and gives `env` with it turned on. It goes in GIT_CONFIG_COUNT's list, because Claude Code's sandbox
 * adds to that one and overwrites GIT_CONFIG_PARAMETERS.
 */
export function guarded(
  env: Env,
  home: Home,
  repository: Repository,
  { folder, passFolder = folder, ignores, unsigned }: Guard,
): Env {
  const { commonDir } = repository;
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const file = (name: string): string => join(folder, String(first), name);
  const hooks = {
    ...Object.fromEntries(CHAINED.map((name) => [name, `${findOwn(first)}\nexec "$own" "$@"`])),
    ...guardingHooks(trunksFile(home, repository), commonDir, passFolder, first),
  };
  for (const [name, body] of Object.entries(hooks)) put(file(`hooks/${name}`), `#!/bin/sh\n${body}\n`);
  put(blockIn(passFolder), NO_PUSH);
  if (ignores) put(file("ignore"), ignores);
  const config = [
    `[include] path = ${JSON.stringify(blockIn(passFolder))}`,
    `[core] hooksPath = ${JSON.stringify(file("hooks"))}`,
    ignores ? `excludesFile = ${JSON.stringify(file("ignore"))}` : "",
    unsigned ? "[commit] gpgSign = false" : "",
  ];
  put(file("config"), `${config.join("\n")}\n`);
  const pattern = commonDir.replace(/[*?[\]\\]/g, "\\$&");
  const result: Env = { ...env, GIT_CONFIG_COUNT: String(first + 2) };
  for (const [index, dir] of [pattern, `${pattern}/worktrees/*`].entries()) {
    result[`GIT_CONFIG_KEY_${first + index}`] = `includeIf.gitdir:${dir}.path`;
    result[`GIT_CONFIG_VALUE_${first + index}`] = file("config");
  }
  return result;
}
