/** Finds the checks in GitHub workflows. A step counts only when it is known to be a check, never for seeming harmless. */

import { parseDocument } from "yaml";
import { isSoundTarget, SIDE_EFFECT } from "./proposal-make.ts";
import { asCheck, fieldsOf, type Survey } from "./proposal-survey.ts";
import { readShellScript } from "../checks/shell-script.ts";
import { shellWord } from "../text.ts";

export interface CiCheck {
  name: string;
  command: string;
  /** The workflow that runs it. */
  source: string;
  /** The time zone and locale that it runs in, where the workflow sets them. */
  locale: Record<string, string>;
}

const CHECK_NAME =
  /(?:^|[:_-])(?:\w*lint|checks?|tests?|types?|typecheck|tsc|verify|validate|vet|clippy|knip|prettier|format|fmt)(?:$|[:_-])/;
const NOT_A_CHECK = /deploy|publish|release|upload|fix|write|watch|update|install|live|prod|staging|smoke/i;
/** A formatter that is not asked to check rewrites the files, and passes. */
const FORMATTER = /^(?:prettier|oxfmt|black|isort|dprint|gofmt|rustfmt)$|^(?:ruff format|cargo fmt|go fmt|deno fmt)$/;
const ONLY_LOOKS = /^(?:--check(?:-only)?|check|-c|--list-different)$/;
const TOOL =
  /^(?:eslint|oxlint|stylelint|markdownlint(?:-cli2)?|knip|publint|tsc|vitest|jest|mocha|pytest|unittest|mypy|pyright|flake8|pylint|pyflakes|pycodestyle|codespell|shellcheck|yamllint|staticcheck|ruff check|biome (?:ci|check|lint)|golangci-lint run|go (?:vet|test)|cargo (?:clippy|check|test|doc))$/;
const LAUNCHER = /^(?:npx|bunx|pnpm exec|yarn|(?:uv|poetry|pipenv) run|python3? -m)(?: --?[\w-]+)* /;

/** The known tool that a simple command starts, such as `cargo clippy`. */
export function toolOf(words: readonly string[]): string | undefined {
  const [first = "", second = ""] = words.join(" ").replace(LAUNCHER, "").replace(LAUNCHER, "").split(" ");
  return [`${first} ${second}`, first].find((name) => TOOL.test(name) || FORMATTER.test(name));
}

function rewrites(words: readonly string[]): boolean {
  return FORMATTER.test(toolOf(words) ?? "") && !words.some((word) => ONLY_LOOKS.test(word));
}

/** A name for the check that a line is, or undefined when it is anything else. */
function checkName(line: string, survey: Survey, isAtRoot: boolean): string | undefined {
  if (/^test -z "?\$\(gofmt (?:-s )?-l [\w./ ]+\)"?$/.test(line)) return "gofmt";
  const { commands, plain } = readShellScript(line);
  const [words] = commands;
  if (!plain || !words || commands.length > 1 || /[$<>&]/.test(line)) return undefined;
  const check = asCheck(line, isAtRoot ? survey.scripts : {});
  if (check.command === null || check.calls.some((call) => rewrites(call) || SIDE_EFFECT.test(call.join(" "))))
    return undefined;
  const [script] = Object.keys(check.scripts);
  const [program, target = ""] = words;
  const isTarget = isAtRoot && program === "make" && words.length === 2 && isSoundTarget(survey, target);
  const name = script ?? (isTarget ? target : undefined);
  if (name === undefined) return toolOf(words)?.replace(" ", "-");
  // What `make fmt` does cannot be told from its name.
  const mayRewrite = isTarget && /^(?:fmt|format|prettier)$/.test(name);
  return CHECK_NAME.test(name) && !NOT_A_CHECK.test(name) && !mayRewrite ? name : undefined;
}

function judgesChanges(on: unknown): boolean {
  const events = typeof on === "string" || Array.isArray(on) ? [on].flat() : Object.keys(fieldsOf(on));
  const push = fieldsOf(fieldsOf(on).push);
  const isForTags = "tags" in push && !("branches" in push);
  return events.some(
    (event) => /^(?:pull_request|merge_group|workflow_call)$/.test(event) || (event === "push" && !isForTags),
  );
}

const folderOf = (owner: Record<string, unknown>): unknown =>
  fieldsOf(fieldsOf(owner.defaults).run)["working-directory"];

function localeOf(...owners: Record<string, unknown>[]): Record<string, string> {
  const variables = owners.flatMap(({ env }) => Object.entries(fieldsOf(env)));
  return Object.fromEntries(
    variables.flatMap(([name, value]) =>
      /^(?:TZ|LANG|LC_ALL)$/.test(name) && /^[\w/.+-]+$/.test(String(value)) ? [[name, String(value)]] : [],
    ),
  );
}

function checksIn(source: string, text: string, survey: Survey): CiCheck[] {
  const document = parseDocument(text, { merge: true });
  const workflow = fieldsOf(document.errors.length > 0 ? null : document.toJS());
  if (!judgesChanges(workflow.on)) return [];
  return Object.entries(fieldsOf(workflow.jobs)).flatMap(([id, value]) => {
    const job = fieldsOf(value);
    if (job.environment || job["continue-on-error"] === true || /deploy|publish|release/i.test(id)) return [];
    return Object.values(fieldsOf(job.steps))
      .map(fieldsOf)
      .flatMap((step) => {
        const folder = String(step["working-directory"] ?? folderOf(job) ?? folderOf(workflow) ?? ".");
        const isAtRoot = /^\.\/?$/.test(folder);
        const needsSecrets = /\bsecrets\./.test(JSON.stringify(step.env ?? ""));
        if (typeof step.run !== "string" || step["continue-on-error"] === true || needsSecrets) return [];
        // After a `cd`, or inside a branch or a here-document, a line does not mean what it would alone.
        if (/\$|^\/|\.\./.test(folder) || /\b(?:cd|pushd)\s|<</.test(step.run)) return [];
        if (!readShellScript(step.run.replace(/\$\{\{.*?\}\}/g, "$X")).plain) return [];
        return step.run
          .replace(/\s*\\\r?\n\s*/g, " ")
          .split(/\n|&&/)
          .map((line) => line.trim())
          .flatMap((line) => {
            const name = checkName(line, survey, isAtRoot);
            // Left alone, these would download a tool that the repository does not depend on.
            const installed = line.replace(/^(npx|bunx)(?: (?:-y|--yes|--no-install))* /, "$1 --no-install ");
            const command = isAtRoot ? installed : `cd ${shellWord(folder)} && ${installed}`;
            return name
              ? [
                  {
                    name: isAtRoot ? name : `${name}-${folder.replace(/^\.\//, "")}`,
                    command,
                    source,
                    locale: localeOf(workflow, job, step),
                  },
                ]
              : [];
          });
      });
  });
}

export function ciChecks(survey: Survey): CiCheck[] {
  return Object.entries(survey.texts).flatMap(([path, text]) =>
    path.startsWith(".github/") ? checksIn(path, text, survey) : [],
  );
}
