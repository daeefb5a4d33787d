/**
 * The hook that refuses an edit to another member's file, for every vendor: exit 2, with the reason on standard error.
 *
 * It runs before each edit, so `sh` alone clears the usual one: a plain name, no link, and no other member's claim on
 * any file of that name. Only the rest start Node, which settles the one spelling of each path.
 */

import { shellWord } from "../core/text.ts";
import type { Home } from "../store/home.ts";
import { clashesOn, clashSentence, namesFolder, pathInWorktree } from "./claims.ts";
import type { Sitter } from "./folder.ts";

/** Claude Code names one file. Codex sends a patch, whose headers name any number. */
const NAMED_IN_JSON = String.raw`"file_path": ?"([^"\\]|\\.)*|\*\*\* (Add File|Update File|Delete File|Move to): ([^"\\]|\\[^n])*`;
const PATCH_HEADER = /^\s*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$/gm;

/** `judge` is the line of `sh` that runs `editRefusal` on the payload. */
export function editHookLine(home: Home, { channel, member }: Sitter, judge: string): string {
  return `payload=$(cat)
printf %s "$payload" | LC_ALL=C grep -aoE ${shellWord(NAMED_IN_JSON)} | while IFS= read -r named; do
  path=\${named#*:}; path=\${path# }; path=\${path#\\"}; name=\${path##*/}
  case $path in *\\\\*) exit 1;; esac
  case $name in *[!A-Za-z0-9._@+-]*) exit 1;; esac
  [ ! -L "$path" ] || exit 1
  for claims in ${shellWord(namesFolder(home, channel))}/*; do
    [ "\${claims##*/}" = ${shellWord(member)} ] || [ ! -e "$claims/$name" ] || exit 1
  done
done || printf %s "$payload" | ${judge}`;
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
