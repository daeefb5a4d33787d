import { asCheck, type Survey, type Toolchain } from "./proposal-survey.ts";

type Rules = Map<string, { needs: string[]; recipe: string[] }>;

function rulesOf({ texts }: Survey): Rules {
  const text = (texts.GNUmakefile ?? texts.makefile ?? texts.Makefile ?? "").replace(/\\\r?\n/g, " ");
  const rules: Rules = new Map();
  let recipes: string[][] = [];
  for (const line of text.split(/\r?\n/)) {
    const [, targets, needs = "", inline] = /^([^\s#:=][^#:=]*)::?(?![:=])([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (targets) {
      recipes = (targets.match(/\S+/g) ?? []).map((name) => {
        const rule = rules.get(name) ?? { needs: [], recipe: [] };
        rule.needs.push(...(needs.match(/\S+/g) ?? []));
        rules.set(name, rule);
        return rule.recipe;
      });
    }
    const step = line.startsWith("\t") ? line : inline;
    if (step) for (const recipe of recipes) recipe.push(step.replace(/^[\s@+-]+/, ""));
  }
  return rules;
}

/** Every line that making a target can run, or null when there is no such target. */
export function recipeOf(survey: Survey, target: string): string[] | null {
  const rules = rulesOf(survey);
  if (!rules.has(target)) return null;
  const reached = new Set([target]);
  const lines: string[] = [];
  for (const name of reached) {
    const rule = rules.get(name);
    // A built-in or pattern rule makes whatever has no rule of its own.
    lines.push(...(rule?.recipe ?? [`make ${name}`]));
    const recursive = rule?.recipe.flatMap(
      (line) => /(?:\$[({]MAKE[)}]|\bmake)\s(.*)/.exec(line)?.[1]?.split(/\s+/) ?? [],
    );
    for (const need of [...(rule?.needs ?? []), ...(recursive ?? []).filter((word) => rules.has(word))])
      reached.add(need);
  }
  return lines;
}

/** Words that send something away, change files, or change the machine. */
export const SIDE_EFFECT =
  /(?<![\w./-])(?:deploy\w*|publish|push|upload|semantic-release|release-it|sudo|ssh|scp|rsync|curl|wget|docker|docker-compose|kubectl|helm|terraform|aws|gcloud|vercel|netlify|wrangler|gh|gh-pages|twine|codecov|coveralls|chromatic|--fix|--write)(?![\w-])|\/(?:deploy|publish|release|upload)[\w-]*\.\w+/;

export function isSoundTarget(survey: Survey, target: string): boolean {
  const lines = recipeOf(survey, target) ?? [];
  return lines.some((line) => asCheck(line, {}).command !== null) && !lines.some((line) => SIDE_EFFECT.test(line));
}

export function make(survey: Survey): Toolchain {
  const first = (...targets: string[]): string | undefined => {
    const target = targets.find((name) => isSoundTarget(survey, name));
    return target && `make ${target}`;
  };
  const byDefault = [...rulesOf(survey).keys()].find((name) => /^\w[\w./-]*$/.test(name)) ?? "";
  const isChore = /install|clean|help|run|serve|start|dev|watch|release|deploy|publish|test|check|^up$/.test(byDefault);
  const build = first("build", "all", "compile", ...(isChore ? [] : [byDefault]));
  return {
    name: "make",
    checks: {
      // Where nothing else looks at types, the compiler does.
      typecheck: first("typecheck", "type-check", "vet", "lint") ?? build,
      build: build ?? first("typecheck", "type-check", "vet", "lint"),
      tests: first("test", "tests", "check"),
    },
  };
}
