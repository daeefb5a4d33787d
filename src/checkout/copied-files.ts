/** The ignored files that a repository asks to have copied from the person's checkout, such as `.env`. */

import { copyFileSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { parse } from "dotenv";
import type { RepositoryConfig } from "../core/config.ts";
import { refuse } from "../core/refusal.ts";
import { secretsInCopiedFile, type KnownSecret } from "../core/secrets.ts";
import { listed, shellWord } from "../core/text.ts";
import { readText } from "../system/files.ts";
import type { Git } from "../system/git.ts";

/** Larger files are data, such as a development database, and are not searched for values. */
const LARGEST_SECRET_FILE = 256_000;

/** The untracked files that `copy` names in the person's checkout. An entry may be a file, a folder or a glob. */
export async function filesToCopy(root: Git, { copy = [] }: RepositoryConfig): Promise<string[]> {
  const outside = copy.filter((entry) => /^[/~]|(?:^|\/)\.\.(?:\/|$)|^\s*$/.test(entry));
  if (outside.length > 0) {
    refuse(
      "bad-config",
      `"copy" takes paths inside the repository, and ${listed(outside.map((entry) => `"${entry}"`))} is not one.`,
      "wayari init",
    );
  }
  if (copy.length === 0) return [];
  // Going on without them would also leave their values unmasked.
  if (!existsSync(root.dir))
    refuse(
      "repository-gone",
      `The files under "copy" come from ${root.dir}, which is gone. Make that checkout again, with those files.`,
      `ls ${shellWord(root.dir)}`,
    );
  const paths = await root.entries([
    "ls-files",
    "-z",
    "--others",
    "--",
    ...copy.map((entry) => `:(top,glob)${posix.normalize(entry)}`),
  ]);
  return paths.filter((path) => statSync(join(root.dir, path), { throwIfNoEntry: false })?.isFile());
}

/** Gives a checkout its own copy of each file that it lacks. */
export async function copyInto(checkout: Git, root: string, paths: readonly string[]): Promise<void> {
  const missing = paths.filter((path) => !existsSync(join(checkout.dir, path)));
  if (missing.length === 0) return;
  const { stdout } = await checkout.attempt(["check-ignore", "-z", "--stdin"], { input: missing.join("\0") });
  const ignored = new Set(stdout.split("\0"));
  const exposed = missing.filter((path) => !ignored.has(path));
  if (exposed.length > 0) {
    refuse(
      "setup-failed",
      `"copy" names ${listed(exposed)}, which git does not ignore on this branch, so an agent could commit it.`,
      `echo ${shellWord(`/${exposed[0]}`)} >> "$(git -C ${shellWord(root)} rev-parse --path-format=absolute --git-path info/exclude)"`,
    );
  }
  for (const path of missing) {
    const target = join(checkout.dir, path);
    mkdirSync(dirname(target), { recursive: true });
    // A dangling link of that name would send the copy somewhere else.
    rmSync(target, { force: true });
    copyFileSync(join(root, path), target);
  }
}

/** A file's values: by name where it is laid out like `.env`, and otherwise each quoted string or line. */
export function valuesIn(text: string): Record<string, string> {
  if (text.includes("\0")) return {};
  const isJson = /^\s*(?:\{|\[\s*[{"])/.test(text);
  // A bare YAML key would take the next line for its value.
  const keyed = text.replace(/^[ \t]*[\w.-]+:[ \t\r]*$/gm, "");
  // The parser's time grows with the square of a run of blank lines.
  const named = isJson ? {} : parse(keyed.replace(/\s{200,}/g, "\n"));
  const pieces = isJson
    ? [...text.matchAll(/"((?:[^"\\\n]|\\.)*)"(\s*:)?/g)].flatMap(([, value = "", isKey]) => (isKey ? [] : [value]))
    : // `.npmrc` and key files mix lines that `.env` syntax can read with lines that it cannot.
      text
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => line && !line.startsWith("#"))
        .filter((line) => !named[/^(?:export\s+)?([\w.-]+)\s*(?:=(?!=*$)|:\s)/.exec(line)?.[1] ?? ""])
        .filter((line) => !/^(?:export\s+)?[\w.-]{1,40}\s*[=:]\s*(?:""|'')?\s*(?:#.*)?$/.test(line))
        .map((line) => line.replace(/^[^=]*=(?!=*$)\s*/, ""));
  return { ...named, ...Object.fromEntries(pieces.map((piece, index) => [`entry ${index + 1}`, piece])) };
}

export function secretsInCopies(root: string, paths: readonly string[]): KnownSecret[] {
  return paths
    .filter((path) => statSync(join(root, path)).size <= LARGEST_SECRET_FILE)
    .flatMap((path) => secretsInCopiedFile(path, valuesIn(readText(join(root, path)) ?? "")));
}
