/** What `init` knows about a repository, and what each language's rules give back. */

import { planChecks, type Check } from "../checks/checks.ts";
import type { Declarations } from "../config.ts";
import type { CanonicalCheck } from "../checks/verdict.ts";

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
