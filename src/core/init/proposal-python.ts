import { posix } from "node:path";
import { parse } from "smol-toml";
import { eachFile, fieldsOf, hasPath, scratch, type Survey, type Toolchain } from "./proposal-survey.ts";
import { messageOf, refuse } from "../refusal.ts";
import { shellWord, unique } from "../text.ts";

const VENV_PYTHON = ".venv/bin/python";
const FOR_CHECKS = /^(?:dev|develop|development|tests?|testing|lint|typing)$/;
const REQUIREMENTS = /^(?:(?:dev|test)[-_])?requirements(?:[-_/](?:base|dev|tests?|testing|lint))?\.txt$/;
const TEST_FILE = /(?:^|\/)(?:test[^/]*|[^/]*_test)\.py$/;

function readProject({ texts }: Survey): Record<string, unknown> {
  try {
    return parse(texts["pyproject.toml"] ?? "");
  } catch (error) {
    return refuse(
      "bad-config",
      `pyproject.toml on the trunk is not valid: ${messageOf(error)}`,
      "git log -1 pyproject.toml",
    );
  }
}

/** The lists of dependencies in pyproject.toml that checks need, each by its keys. */
function dependencyLists(project: Record<string, unknown>): { keys: string[]; items: unknown[] }[] {
  const at = (keys: string[]): unknown => keys.reduce<unknown>((value, key) => fieldsOf(value)[key], project);
  const under = (...keys: string[]): string[][] =>
    Object.keys(fieldsOf(at(keys))).flatMap((name) => (FOR_CHECKS.test(name) ? [[...keys, name]] : []));
  return [["project", "dependencies"], ...under("project", "optional-dependencies"), ...under("dependency-groups")]
    .map((keys) => ({ keys, items: [at(keys) ?? []].flat() }))
    .filter(({ items }) => items.length > 0);
}

/** Read when set-up runs, so that a dependency which a branch adds is installed too. */
function listingLine(lists: readonly string[][]): string {
  const sum = lists.map((keys) => `p${keys.map((key) => `["${key}"]`).join("")}`).join(" + ");
  const program = `import tomllib; p = tomllib.load(open("pyproject.toml", "rb")); print(*[d for d in ${sum} if type(d) is str], sep=chr(10))`;
  return `${VENV_PYTHON} -c '${program}' > .venv/requirements.txt`;
}

/** unittest looks only in packages, and only for one pattern, so each loose folder gets a run of its own. */
function unittestArguments({ paths }: Survey): string[] {
  const tracked = new Set(paths);
  const startOf = (folder: string): string =>
    folder !== "." && tracked.has(`${folder}/__init__.py`) ? startOf(posix.dirname(folder)) : folder;
  return unique(
    paths
      .filter((path) => TEST_FILE.test(path) && !/fixtures|testdata/.test(path))
      .map((path) => {
        const start = startOf(posix.dirname(path));
        const pattern = posix.basename(path).startsWith("test") ? "" : " -p '*_test.py'";
        return `-m unittest discover${start === "." ? "" : ` -s ${shellWord(start)}`}${pattern}`;
      }),
  );
}

interface Interpreter extends Pick<Toolchain, "setup" | "prefix"> {
  python: string;
  /** The repository's own package can be imported with no help. */
  isInstalled: boolean;
}

function interpreterOf(survey: Survey, project: Record<string, unknown>, addsPytest: boolean): Interpreter {
  const { paths, texts, config } = survey;
  const lists = dependencyLists(project).map(({ keys }) => keys);
  const named = (table: string): string[] => lists.flatMap((keys) => (keys.at(-2) === table ? keys.slice(-1) : []));
  const extras = named("optional-dependencies");
  if (paths.includes("uv.lock")) {
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...named("dependency-groups").flatMap((name) => (name === "dev" ? [] : ` --group ${name}`)),
      addsPytest ? " --with pytest" : "",
    ];
    return { python: `uv run --frozen${flags.join("")} python`, isInstalled: "build-system" in project };
  }
  if (config.setup) {
    const hasVenv = config.setup.some((line) => line.includes(".venv"));
    return hasVenv
      ? { python: VENV_PYTHON, prefix: ". .venv/bin/activate && ", isInstalled: false }
      : { python: "python3", isInstalled: false };
  }

  const files = Object.keys(texts).filter((path) => REQUIREMENTS.test(path) && /^\s*[^#\s]/m.test(texts[path] ?? ""));
  const listsElsewhere =
    /install_requires/.test(`${texts["setup.py"]}${texts["setup.cfg"]}`) ||
    Object.keys(fieldsOf(fieldsOf(fieldsOf(project.tool).poetry).dependencies)).some((name) => name !== "python");
  const isInstalled = listsElsewhere || ("build-system" in project && lists.length > 0);
  const listed = isInstalled ? lists.filter(([table]) => table === "dependency-groups") : lists;
  const wanted = [
    ...files.map((path) => `-r ${path}`),
    ...(isInstalled ? [`-e ${shellWord(extras.length > 0 ? `.[${extras.join(",")}]` : ".")}`] : []),
    ...(listed.length > 0 ? ["-r .venv/requirements.txt"] : []),
  ];
  if (wanted.length === 0 && (!addsPytest || survey.machineHasPytest)) return { python: "python3", isInstalled };
  return {
    python: VENV_PYTHON,
    prefix: ". .venv/bin/activate && ",
    isInstalled,
    setup: [
      "python3 -m venv .venv && echo '*' > .venv/.gitignore",
      ...(listed.length > 0 ? [listingLine(listed)] : []),
      [`${VENV_PYTHON} -m pip install --quiet`, ...wanted, ...(addsPytest ? ["pytest"] : [])].join(" "),
    ],
  };
}

export function python(survey: Survey): Toolchain {
  const project = readProject(survey);
  const tools = fieldsOf(project.tool);
  const dependencies = [
    ...dependencyLists(project).flatMap(({ items }) => items),
    ...Object.entries(survey.texts).flatMap(([path, text]) => (REQUIREMENTS.test(path) ? text : [])),
  ].join("\n");
  const dependsOn = (name: string): boolean => new RegExp(String.raw`^\s*${name}(?![\w-])`, "im").test(dependencies);
  const hasTests = hasPath(survey, TEST_FILE);
  const usesPytest =
    dependsOn("pytest") ||
    survey.testsNeedPytest ||
    "pytest" in tools ||
    hasPath(survey, /(?:^|\/)(?:pytest\.ini|conftest\.py)$/);
  const {
    python: program,
    isInstalled,
    ...rest
  } = interpreterOf(survey, project, hasTests && usesPytest && !dependsOn("pytest"));

  const compile = `${eachFile("py")} env PYTHONPYCACHEPREFIX=${scratch("pycache")} ${program} -m compileall -q -f`;
  const isMypySet = "mypy" in tools || hasPath(survey, /^\.?mypy\.ini$/);
  const mypy = `${program} -B -m mypy${"files" in fieldsOf(tools.mypy) ? "" : " ."}`;
  const run = `${!isInstalled && hasPath(survey, /^src\/.*\.py$/) ? "PYTHONPATH=src " : ""}${program} -B`;
  const runs = survey.paths.includes("manage.py") ? ["manage.py test --noinput"] : unittestArguments(survey);
  const tests = (usesPytest ? ["-m pytest -q"] : runs).map((args) => `${run} ${args}`).join(" && ");
  return {
    name: "python",
    ...rest,
    checks: {
      typecheck: dependsOn("mypy") && isMypySet ? mypy : compile,
      build: compile,
      tests: hasTests ? tests : undefined,
    },
  };
}
