import { eachFile, fieldsOf, hasPath, type Survey, type Toolchain } from "./proposal-survey.ts";

const RUNS_INSTALLED: Record<string, string> = { pnpm: "pnpm exec", yarn: "yarn run", bun: "bun run" };
const RUNNERS = { vitest: "vitest run", jest: "jest", mocha: "mocha", ava: "ava" };
const TEST_FILE = /(?:^|\/)test\/.*\.[cm]?[jt]s$|(?:^|[/._-])test\.[cm]?[jt]s$|(?:^|\/)test-[^/]*\.[cm]?js$/;
const BUN_TEST_FILE = /[._](?:test|spec)\.[jt]sx?$/;

/** `node --check` reads one file a call. */
function syntaxCheck({ manifest }: Survey): string {
  const each = `${eachFile("js", "mjs", "cjs")} -n1 -P4`;
  if (manifest.type) return `${each} node --check`;
  // With no "type", Node passes any file that has an import in it, so that one is read again as a module.
  return `${each} sh -c 'node --check --input-type=commonjs <"$0" 2>/dev/null || { node --check "$0" && node --check --input-type=module <"$0"; } || ! echo "in $0"'`;
}

export function javascript(survey: Survey): Toolchain {
  const { manifest, packageManager, texts } = survey;
  const has = (name: string): boolean =>
    ["dependencies", "devDependencies", "peerDependencies"].some((key) => name in fieldsOf(manifest[key]));
  const run = RUNS_INSTALLED[packageManager] ?? "npx --no-install";
  const isBun = packageManager === "bun";

  const tsconfig = texts["tsconfig.json"];
  // A tsconfig that only lists other projects gives `--noEmit` no file to look at.
  const tscFlag = /"references"\s*:\s*\[\s*\{/.test(tsconfig ?? "") ? "--build" : "--noEmit";
  const types = has("typescript") && tsconfig !== undefined ? `${run} tsc ${tscFlag}` : undefined;
  const syntax = hasPath(survey, /\.[cm]?js$/) ? syntaxCheck(survey) : undefined;
  const pack = manifest.name && manifest.version ? `${isBun ? "bun pm" : "npm"} pack --dry-run` : undefined;

  const runner = Object.entries(RUNNERS).find(([name]) => has(name))?.[1];
  const builtIn = hasPath(survey, isBun ? BUN_TEST_FILE : TEST_FILE) ? (isBun ? "bun test" : "node --test") : undefined;
  return {
    name: "js",
    checks: {
      typecheck: types ?? syntax,
      build: pack ?? types ?? syntax,
      tests: runner ? `${run} ${runner}` : builtIn,
    },
  };
}
