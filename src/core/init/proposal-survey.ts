/** What `init` knows about a repository, and what each language's rules give back. */

import { planChecks, type Check } from "../checks/checks.ts";
import type { Declarations } from "../config.ts";
import type { CanonicalCheck } from "../checks/verdict.ts";
import { unique } from "../text.ts";

export interface Survey extends Declarations {
  /** Every tracked file of the trunk. */
  paths: readonly string[];
  /** The text of the tracked files that `SURVEYED` matches. */
  texts: Record<string, string>;
  manifest: Record<string, unknown>;
  packageManager: string;
  /** The install that Wayari detects, which `setup` replaces. */
  installs: readonly string[];
  ignoresTarget: boolean;
  /** The tests import pytest, or are bare functions that unittest would pass over. */
  testsNeedPytest: boolean;
  machineHasPytest: boolean;
  /** The values of each ignored `.env` file, and of each file that `copy` names, in the person's checkout. */
  envFiles: Record<string, Record<string, string>>;
  /** By folder, where the root itself is no project. */
  projects?: Record<string, Survey>;
}

const PROJECT_FILE =
  /^(?:((?:[^./][^/]*\/){1,2}))?(?:package\.json|pyproject\.toml|setup\.py|requirements\.txt|go\.mod|Cargo\.toml)$/;
const ASIDE = /(?:^|\/)(?:docs?|examples?|samples?|fixtures?|tests?|testdata|vendor|third[_-]party|node_modules)\//;
const MOST_PROJECTS = 12;

/** The outermost folders that hold a project, such as `web` and `api`. None when the root is one. */
export function projectFolders(paths: readonly string[]): string[] {
  const folders = unique(
    paths.flatMap(
      (path) =>
        PROJECT_FILE.exec(path)
          ?.slice(1)
          .map((folder = "") => folder) ?? [],
    ),
  ).filter((folder) => !ASIDE.test(folder));
  const outermost = folders.filter((folder) => !folders.some((other) => other !== folder && folder.startsWith(other)));
  return outermost.length > MOST_PROJECTS ? [] : outermost.map((folder) => folder.slice(0, -1)).filter(Boolean);
}

export const SURVEYED =
  /^(?:pyproject\.toml|setup\.(?:py|cfg)|tsconfig\.json|(?:GNUm|[Mm])akefile|[\w-]*requirements[\w/-]*\.txt|\.github\/workflows\/[^/]+\.ya?ml)$/;

export interface Toolchain {
  name: string;
  checks: Partial<Record<CanonicalCheck, string>>;
  setup?: string[];
  /** What must come before a command for it to find the tools that set-up installed. */
  prefix?: string;
}

/** A folder for build output that git never shows, and that goes with the checkout. */
export const scratch = (name: string): string => `"$(git rev-parse --absolute-git-dir)/${name}"`;

/** The start of a pipe that hands files to a program. Fixtures are often broken on purpose. */
export function eachFile(...extensions: string[]): string {
  const patterns = extensions.map((extension) => `'*.${extension}'`).join(" ");
  return `git ls-files -zco --exclude-standard ${patterns} ':!*fixtures*/*' ':!*testdata/*' | xargs -0`;
}

export const hasPath = ({ paths }: Survey, pattern: RegExp): boolean => paths.some((path) => pattern.test(path));

/** The entries of a value from somebody's file, which may be anything. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

/** What a line reaches, as a gate would see it. Its `command` is null when it checks nothing. */
export function asCheck(line: string, scripts: Record<string, string>): Check {
  const declared = { config: { checks: { typecheck: line } }, scripts };
  return planChecks(declared, declared, [], "npm")[0] as Check;
}
