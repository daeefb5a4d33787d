/** What a path's name says about who may read it. */

import { RECORDS_FOLDER } from "../../names.ts";

export const isSource = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);

export const isInstalled = (path: string): boolean => /(?:^|\/)node_modules\//.test(path);

export const isRecord = (path: string): boolean => path.startsWith(`${RECORDS_FOLDER}/`);

/** Prose, its pictures and what comes with a skill, which no tool loads by convention. A check may still read them. */
export const isDoc = (path: string): boolean =>
  isRecord(path) ||
  /\.(?:md|markdown|rst|adoc)$|(?:^|\/)(?:LICEN[CS]E|NOTICE|AUTHORS|CODEOWNERS)(?:\.txt)?$/.test(path) ||
  /^(?:docs?|\.wayari)\/.*\.(?:png|jpe?g|gif|svg|webp|txt)$/.test(path) ||
  /^\.claude\/skills\/.*\/[^./][^/]*\.(?:png|jpe?g|gif|svg|webp|txt|pdf|csv|html|ya?ml|sh)$/.test(path);

const TOOL_SETTINGS = [
  /(?:^|\/)(?:package\.json|[jt]sconfig[^/]*\.json|pnpm-workspace\.yaml|turbo\.jsonc?|nx\.json|wayari\.json|browserslist)$/,
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/,
  /(?:^|\/)(?:\.[^/]+|[^/]+\.(?:config|workspace|projects)\.[^/]+)$/,
  /(?:^|\/)(?:__mocks__|node_modules|patches)\//,
];

/** Tools find these by name, some of them natively, where nothing can record it. */
export const isToolSetting = (path: string): boolean => TOOL_SETTINGS.some((pattern) => pattern.test(path));

export const looksLikeTest = (path: string): boolean =>
  /[._-](?:test|spec)\.\w+$|(?:^|\/)test_[^/]*\.py$|(?:^|\/)(?:__tests__|tests?)\/[^/]*\.[cm]?[jt]sx?$/.test(path);

/** Where runners also look for tests, though helpers and fixtures live there too. */
export const mayHoldTests = (path: string): boolean =>
  isSource(path) && /(?:^|\/)(?:__tests__|tests?|specs?|e2e)[/.-]|[a-z](?:Test|Spec)s?\.\w+$/.test(path);

/** The test file that a snapshot belongs to, by the runners' convention. */
export function snapshotOwner(path: string): string | null {
  const owner = path.replace(/(^|\/)__snapshots__\/([^/]+)\.snap$/, "$1$2");
  return owner === path ? null : owner;
}

/** The runners' own packages, which load the project's files only as the import graph says. */
export const RUNNER_PARTS =
  /(?:^|\/)node_modules\/(?:vitest|@vitest|vite|tiny\w+|chai|jest[\w-]*|@jest|expect|pretty-format|jsdom|happy-dom)\//;

/** The extensions, conditions and manifest fields that the import graph allows for. */
export const USUAL_RESOLVING =
  /^(?:\.?(?:[cm]?[jt]sx?|json|node)|browser|module|main|import|require|default|source|node-addons|jsnext(?::main)?|development(?:\|production)?)$/;

const SEALED_BUILTINS =
  /^(?:node:)?(?:assert|async_hooks|buffer|console|crypto|events|os|path|perf_hooks|process|querystring|stream|string_decoder|test|timers|tty|url|util|zlib)(?:\/|$)/;
const SEALED_PACKAGES =
  /^(?:vitest(?:\/config)?$|@jest\/globals$|mocha$|(?:chai|expect|sinon|fast-check|expect-type|tslib|lodash(?:-es)?|ramda|zod|immer|rxjs|date-fns|dayjs|clsx|react|react-dom|preact|solid-js|@testing-library\/[^/]+)(?:\/|$))/;

/** Whether a builtin or package is known to read no project file and start no process. Any other might. */
export const isSealed = (specifier: string): boolean =>
  SEALED_BUILTINS.test(specifier) || SEALED_PACKAGES.test(specifier);
