/**
 * The hook that refuses an edit to another member's file, for every vendor: exit 2, with the reason on standard error.
 *
 * It runs before each edit, so `sh` alone settles the usual ones: a plain name that no other member has claimed, or
 * plainly the file that one has. Only the rest start Node, which works out the one spelling of each path.
 */

import { shellWord } from "../core/text.ts";
import type { Home } from "../store/home.ts";
import { clashesOn, clashSentence, namesFolder, pathInWorktree } from "./claims.ts";
import type { Sitter } from "./folder.ts";

/** Claude Code names one file. Codex sends a patch, whose headers name any number. */
const NAMED_IN_JSON = String.raw`"file_path": ?"([^"\\]|\\.)*|\*\*\* (Add File|Update File|Delete File|Move to): ([^"\\]|\\[^n])*`;
const PATCH_HEADER = /^\s*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$/gm;

/** `judge` is the line of `sh` that runs `editRefusal` on the payload. */
export function editHookLine(home: Home, { channel, member, worktree }: Sitter, judge: string): string {
  const root = shellWord(worktree);
  return `payload=$(cat)
printf %s "$payload" | LC_ALL=C grep -aoE ${shellWord(NAMED_IN_JSON)} | while IFS= read -r named; do
  path=\${named#*:}; path=\${path# }; path=\${path#\\"}; name=\${path##*/}
  case $path in *\\\\*) exit 1;; esac
  case $name in *[!A-Za-z0-9._@+-]*) exit 1;; esac
  [ ! -L "$path" ] || exit 1
  for claims in ${shellWord(namesFolder(home, channel))}/*; do
    [ "\${claims##*/}" = ${shellWord(member)} ] || [ ! -e "$claims/$name" ] || {
      while IFS= read -r held; do
        [ "$path" = ${root}/"$held" ] || [ "$path" -ef ${root}/"$held" ] || continue
        printf 'Not edited: %s holds %s. Leave that to them.\\n' "\${claims##*/}" "$held" >&2; exit 2
      done <"$claims/$name"
      exit 1
    }
  done
done
case $? in 0) ;; 2) exit 2;; *) printf %s "$payload" | ${judge};; esac`;
}

interface Edit {
  cwd?: string;
  tool_input?: { file_path?: string; command?: string };
}

export function editRefusal(
  home: Home,
  sitter: Sitter,
  { cwd = sitter.worktree, tool_input: input }: Edit,
): string | null {
  const spellings = input?.file_path
    ? [input.file_path]
    : [...(input?.command ?? "").matchAll(PATCH_HEADER)].map(([, path = ""]) => path.trim());
  const paths = spellings.flatMap((spelling) => pathInWorktree(sitter.worktree, cwd, spelling) ?? []);
  const clashes = clashesOn(home, sitter, paths);
  return clashes.length > 0 ? `Not edited: ${clashSentence(clashes)}` : null;
}
