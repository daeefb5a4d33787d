/** Proposes the config that a repository lacks. What it already declares is kept, and nothing do-nothing is offered. */

import { applyEdits, modify, parse, stripComments } from "jsonc-parser";
import { planChecks, type RunnableCheck } from "../checks/checks.ts";
import type { RepositoryConfig } from "../config.ts";
import { nearest } from "../nearest.ts";
import { ciChecks, toolOf, type CiCheck } from "./proposal-ci.ts";
import { javascript } from "./proposal-javascript.ts";
import { make } from "./proposal-make.ts";
import { python } from "./proposal-python.ts";
import { asCheck, hasPath, scratch, type Survey, type Toolchain } from "./proposal-survey.ts";
import { formattedJson } from "../channel/record.ts";
import { listed, shellWord } from "../text.ts";
import { CANONICAL_CHECKS } from "../checks/verdict.ts";

export type Additions = Pick<RepositoryConfig, "setup" | "copy" | "serial" | "env"> & {
  checks: Record<string, string>;
};

export interface Proposal {
  additions: Additions;
  /** The proposed checks beyond the canonical three, each with where it comes from. One that fails is left out. */
  extras: Record<string, string>;
  notes: string[];
}

function go(survey: Survey): Toolchain {
  const tests = hasPath(survey, /_test\.go$/) ? "go test ./..." : undefined;
  return { name: "go", checks: { typecheck: "go vet ./...", build: "go build -o /dev/null ./...", tests } };
}

function rust({ paths, ignoresTarget }: Survey): Toolchain {
  const flags = `--workspace${paths.includes("Cargo.lock") ? " --locked" : ""}${ignoresTarget ? "" : ` --target-dir ${scratch("target")}`}`;
  return {
    name: "rust",
    checks: {
      typecheck: `cargo check --all-targets ${flags}`,
      build: `cargo build ${flags}`,
      tests: `cargo test ${flags}`,
    },
  };
}

/** What would be proposed for a project in a folder, as lines that run from the root. */
function inFolder(folder: string, survey: Survey): Toolchain {
  const { checks, setup = survey.installs } = propose(survey).additions;
  const there = (line: string): string => `(cd ${shellWord(folder)} && ${line})`;
  const plan = planChecks({ ...survey, config: { checks } }, survey, [], survey.packageManager);
  return {
    name: folder,
    checks: Object.fromEntries(plan.flatMap(({ name, command }) => (command === null ? [] : [[name, there(command)]]))),
    setup: setup.map(there),
  };
}

function languagesOf(survey: Survey): Toolchain[] {
  const has = (pattern: RegExp): boolean => hasPath(survey, pattern);
  const declared = [
    has(/^package\.json$/) && javascript(survey),
    has(/^(?:pyproject\.toml|setup\.py|requirements[\w/-]*\.txt)$/) && has(/\.py$/) && python(survey),
    has(/^go\.mod$/) && go(survey),
    has(/^Cargo\.toml$/) && rust(survey),
  ].filter((language) => language !== false);
  // Beside a Makefile that builds and tests, loose scripts are helpers and not the project.
  if (declared.length > 0 || Object.values(make(survey).checks).every(Boolean)) return declared;
  const projects = Object.entries(survey.projects ?? {});
  if (projects.length > 0) return projects.map(([folder, project]) => inFolder(folder, project));
  return [has(/\.[cm]?js$/) && javascript(survey), has(/\.py$/) && python(survey)].filter(
    (language) => language !== false,
  );
}

export function withAdditions<Config extends RepositoryConfig>(config: Config, additions: Additions): Config {
  return { ...config, ...additions, checks: { ...config.checks, ...additions.checks } };
}

/** Whether the checks so far already run what a CI step does. */
function isCovered({ name, command }: CiCheck, survey: Survey, checks: Record<string, string>): boolean {
  const declared = { config: withAdditions(survey.config, { checks }), scripts: survey.scripts };
  const plan = planChecks(declared, declared, [], survey.packageManager);
  const running = plan.filter((check): check is RunnableCheck => check.command !== null);
  if (running.some((check) => check.name === name || check.command.endsWith(command))) return true;
  const step = asCheck(command, survey.scripts) as RunnableCheck;
  const [script] = Object.keys(step.scripts);
  if (script) return running.some((check) => script in check.scripts);
  const tool = step.calls.length === 1 && toolOf(step.calls[0] ?? []);
  return (
    Boolean(tool) && running.some(({ calls }) => calls.some((words) => ` ${words.join(" ")} `.includes(` ${tool} `)))
  );
}

const DATABASE_URL =
  /^(?:jdbc:)?(?:postgres(?:ql)?|mysql2?|mariadb|mongodb|rediss?|mssql|sqlserver|cockroachdb|libsql|sqlite3?)(?:\+\w+)?:/i;
const DATABASE_NAME =
  /(?:^|_)(?:DATABASE|DB|POSTGRES|MYSQL|MONGO(?:DB)?|REDIS)(?:_(?:URL|URI|DSN|HOST|NAME|PATH|DB|DATABASE))?$|^PG(?:HOST|DATABASE)$/i;
const ENV_FILE = /(?:^|\/)\.env(?:\.(?:local|test|development|dev))*$/;

/** Files such as `.env.production` are for running the product, and never for its checks. */
export const isEnvFile = (path: string): boolean => ENV_FILE.test(path);

function copying({ config, envFiles }: Survey): Pick<Proposal, "notes"> & Pick<Additions, "copy" | "serial"> {
  const files = Object.keys(envFiles);
  const databases = Object.entries(envFiles).flatMap(([path, values]) => {
    const names = Object.entries(values).flatMap(([name, value]) =>
      value && (DATABASE_URL.test(value) || DATABASE_NAME.test(name)) && !Object.hasOwn(config.env ?? {}, name)
        ? name
        : [],
    );
    return names.length > 0 ? `${path} names a database, in ${listed(names)}.` : [];
  });
  const serial = databases.length > 0 && config.serial === undefined;
  const advice = `Checks and agents in every checkout will use it${serial ? ', so "serial" has them take turns' : ""}. To give each its own, set the variable under "env" with $WAYARI_SLOT in its value.`;
  return {
    ...(!config.copy && files.length > 0 && { copy: files.map((path) => path.replace(/[*?[\\]/g, "\\$&")) }),
    ...(serial && { serial }),
    notes: databases.length > 0 ? [[...databases, advice].join(" ")] : [],
  };
}

export function propose(survey: Survey): Proposal {
  const { config } = survey;
  const languages = languagesOf(survey);
  const ci = ciChecks(survey);
  const prefix = languages.find((language) => language.prefix)?.prefix ?? "";
  const plan = planChecks(survey, survey, [], survey.packageManager);
  const checks: Record<string, string> = {};
  const extras: Record<string, string> = {};

  for (const name of CANONICAL_CHECKS) {
    if (plan.find((check) => check.name === name)?.command === null) {
      const own = languages.flatMap((language) => language.checks[name] ?? []).join(" && ");
      const fallback =
        make(survey).checks[name] ?? ci.find((step) => name === "tests" && /^tests?\b/.test(step.name))?.command;
      if (own || fallback) checks[name] = own || `${prefix}${fallback}`;
    } else if (config.checks?.[name] === undefined) {
      // A script in package.json says nothing of the repository's other languages.
      for (const {
        name: language,
        checks: { [name]: command },
      } of languages) {
        const extra = `${language}-${name}`;
        if (language === "js" || !command || config.checks?.[extra] !== undefined) continue;
        checks[extra] = command;
        extras[extra] = `its ${language} code`;
      }
    }
  }
  for (const step of ci) {
    // A name beside a canonical one would be refused as a slip for it.
    const named = { ...step, name: nearest(step.name, CANONICAL_CHECKS, 1) ? `ci-${step.name}` : step.name };
    if (isCovered(named, survey, checks)) continue;
    checks[named.name] = `${prefix}${step.command}`;
    extras[named.name] = step.source;
  }

  const setup = Object.keys(checks).length > 0 ? languages.flatMap((language) => language.setup ?? []) : [];
  // Tests that are written for CI's time zone fail in any other.
  const locale = ci.find(({ name }) => /test|jest|mocha/.test(name))?.locale ?? {};
  const env = !config.env && Object.keys(locale).length > 0 && { env: locale };
  const { notes, ...copied } = copying(survey);
  return {
    additions: { ...(setup.length > 0 && { setup: [...survey.installs, ...setup] }), ...env, ...copied, checks },
    extras,
    notes,
  };
}

/** Whether a test command passed without running a test. */
export function ranNoTests(output: string): boolean {
  const counts = [...output.matchAll(/^(?:Ran|running) (\d+) tests?\b|^(?:#|ℹ) tests (\d+)$/gm)];
  if (counts.length > 0) return counts.every(([, ran, reported]) => (ran ?? reported) === "0");
  return /^make(?:\[\d+\])?: (?:.* is up to date|Nothing to be done for .*)\.$/.test(output.trim());
}

/** The text of wayari.json with the additions. A file that needs none stays as it is, and comments are kept. */
export function configText(existing: string | null, { checks, ...keys }: Additions, indent: string): string | null {
  const edits = [
    ...Object.entries(keys).map(([key, value]) => ({ path: [key], value })),
    ...Object.entries(checks).map(([name, value]) => ({ path: ["checks", name], value })),
  ];
  if (edits.length === 0) return existing;
  const formattingOptions = { insertSpaces: indent !== "\t", tabSize: indent.length };
  const before = existing ?? "";
  const after = edits.reduce(
    (text, { path, value }) => applyEdits(text, modify(text, path, value, { formattingOptions })),
    before,
  );
  return stripComments(before) === before ? formattedJson(parse(after) as object, indent) : after;
}
