import { describe, expect, test } from "vitest";
import { projectFolders } from "../../src/core/init/proposal-survey.ts";
import { configText, isEnvFile, propose, ranNoTests } from "../../src/core/init/proposal.ts";
import { SURVEYED } from "../../src/core/init/proposal-survey.ts";

function proposalFor(files, facts = {}) {
  const manifest = files["package.json"] ?? {};
  return propose({
    paths: Object.keys(files),
    texts: Object.fromEntries(Object.entries(files).filter(([path]) => SURVEYED.test(path))),
    manifest,
    scripts: manifest.scripts ?? {},
    config: {},
    packageManager: "npm",
    installs: [],
    ignoresTarget: true,
    testsNeedPytest: false,
    machineHasPytest: false,
    envFiles: {},
    ...facts,
  });
}

const has = (text) => expect.stringContaining(text);
const TS = { "package.json": { devDependencies: { typescript: "5", vitest: "4" } }, "tsconfig.json": "{}" };
const PY = { "app.py": "", "tests/test_app.py": "" };
const COMPILES = { typecheck: has("-m compileall"), build: has("-m compileall") };

// oxfmt-ignore
test.each([
  ["a library with a test script", { "package.json": { name: "a", version: "1.0.0", scripts: { test: "node t.js" } }, "t.js": "" }, {}, { typecheck: has("node --check"), build: "npm pack --dry-run" }],
  ["scripts that do nothing", { "package.json": { scripts: { build: "echo ok", test: 'echo "Error: no test specified" && exit 1' } }, "a.js": "" }, {}, { typecheck: has("node --check"), build: has("node --check") }],
  ["TypeScript with pnpm", TS, { packageManager: "pnpm" }, { typecheck: "pnpm exec tsc --noEmit", build: "pnpm exec tsc --noEmit", tests: "pnpm exec vitest run" }],
  ["project references", { ...TS, "tsconfig.json": '{"files":[],"references":[{"path":"a"}]}' }, {}, { typecheck: "npx --no-install tsc --build", build: has("--build"), tests: has("vitest run") }],
  ["bun", { "package.json": { name: "a", version: "1.0.0" }, "a.test.ts": "" }, { packageManager: "bun" }, { build: "bun pm pack --dry-run", tests: "bun test" }],
  ["loose unittest files", PY, {}, { ...COMPILES, tests: "python3 -B -m unittest discover -s tests" }],
  ["a package of tests", { ...PY, "tests/__init__.py": "" }, {}, { ...COMPILES, tests: "python3 -B -m unittest discover" }],
  ["a src layout", { "src/a/__init__.py": "", "a_test.py": "" }, {}, { ...COMPILES, tests: "PYTHONPATH=src python3 -B -m unittest discover -p '*_test.py'" }],
  ["Python with no tests", { "app.py": "" }, {}, COMPILES],
  ["uv", { ...PY, "uv.lock": "", "pyproject.toml": '[project.optional-dependencies]\ntest=["pytest>=8","mypy"]\n[tool.mypy]' }, {}, { ...COMPILES, typecheck: "uv run --frozen --extra test python -B -m mypy .", tests: "uv run --frozen --extra test python -B -m pytest -q" }],
  ["Go with no tests", { "go.mod": "", "a.go": "" }, {}, { typecheck: "go vet ./...", build: "go build -o /dev/null ./..." }],
  ["Rust", { "Cargo.toml": "", "Cargo.lock": "" }, { ignoresTarget: false }, { typecheck: has("cargo check"), build: has("--locked --target-dir"), tests: has("cargo test") }],
  ["Make", { Makefile: "CC := cc\napp: a.o\n\t$(CC) a.o\ncheck: app\n\t./app\n", "gen.py": "" }, {}, { typecheck: "make app", build: "make app", tests: "make check" }],
  ["Make targets that do nothing, or deploy", { Makefile: "all: ship\nship:\n\trsync a b\ntest:\n\t@echo none\n" }, {}, {}],
  ["a declared check", { "go.mod": "", "a_test.go": "" }, { config: { checks: { tests: "./t.sh", build: "true" } } }, { typecheck: "go vet ./...", build: has("go build") }],
  ["a second language", { "package.json": { scripts: { typecheck: "tsc", build: "vite build", test: "jest" } }, "go.mod": "", "a_test.go": "" }, {}, { "go-typecheck": "go vet ./...", "go-build": has("go build"), "go-tests": "go test ./..." }],
  ["prose alone", { "README.md": "" }, {}, {}],
])("checks for %s", (_name, files, facts, checks) => {
  expect(proposalFor(files, facts).additions.checks).toEqual(checks);
});

// oxfmt-ignore
test.each([
  ["no dependencies", { "requirements.txt": "# none\n", "pyproject.toml": "[project]\ndependencies=[]" }, {}, undefined],
  ["requirements", { "requirements.txt": "flask", "requirements-dev.txt": "pytest", "requirements-docs.txt": "sphinx" }, {}, "-r requirements.txt -r requirements-dev.txt"],
  ["a service", { "pyproject.toml": '[project]\ndependencies=["flask"]' }, {}, "-r .venv/requirements.txt"],
  ["a package", { "pyproject.toml": '[build-system]\n[project.optional-dependencies]\ntest=["pytest"]\ndocs=["sphinx"]' }, {}, "-e '.[test]'"],
  ["tests that only pytest runs", {}, { testsNeedPytest: true }, "pytest"],
  ["the machine's own pytest", {}, { testsNeedPytest: true, machineHasPytest: true }, undefined],
  ["a set-up of its own", { "requirements.txt": "flask" }, { config: { setup: ["./setup.sh"] } }, undefined],
])("Python set-up with %s", (_name, files, facts, installed) => {
  const { setup } = proposalFor({ ...PY, ...files }, facts).additions;
  expect(setup?.at(-1)).toBe(installed && `.venv/bin/python -m pip install --quiet ${installed}`);
});

test("a proposed set-up keeps the install that it replaces", () => {
  expect(proposalFor({ ...PY, "requirements.txt": "flask" }, { installs: ["npm ci"] }).additions.setup[0]).toBe(
    "npm ci",
  );
});

describe("CI", () => {
  const scripts = {
    typecheck: "tsc",
    build: "tsc -b",
    test: "npm run test:unit",
    "test:unit": "jest",
    lint: "eslint .",
    format: "prettier --write .",
    "check:all": "eslint . && npm publish",
    "test:cover": "jest --coverage",
    "posttest:cover": "codecov",
    verify: "node scripts/deploy.js",
    notify: "node notify.js",
    "check:nothing": "echo fine",
  };
  const extrasOf = (step, job = {}, on = "pull_request") => {
    const workflow = JSON.stringify({ on, jobs: { ci: { ...job, steps: [step] } } });
    const Makefile = "lint:\n\tshellcheck a.sh\nfmt:\n\tgofmt -w .\nverify:\n\t$(MAKE) out\nout:\n\tgit push\n";
    return proposalFor({ "package.json": { scripts }, Makefile, ".github/workflows/ci.yml": workflow }).additions
      .checks;
  };

  test.each([
    ["npm ci && npm run lint", { lint: "npm run lint" }],
    ["npx -y prettier \\\n  --check .", { prettier: "npx --no-install prettier --check ." }],
    ["cargo clippy -- -D warnings\nmake lint", { "cargo-clippy": "cargo clippy -- -D warnings", lint: "make lint" }],
    ["python -m flake8 .", { flake8: "python -m flake8 ." }],
  ])("takes %j", (run, checks) => expect(extrasOf({ run })).toEqual(checks));

  // oxfmt-ignore
  test.each([
    "npm test", "npm run test:unit", "npx jest", "npm publish", "npm run format", "npm run check:all", "npm run test:cover",
    "npm run verify", "npm run notify", "npm run check:nothing", "eslint --fix .", "cargo fmt", "make fmt", "make verify",
    "./deploy.sh", "eslint . || true", "eslint ${{ matrix.dir }}", "cd web\neslint .", "if false; then\neslint .\nfi",
  ])("leaves %j", (run) => expect(extrasOf({ run })).toEqual({}));

  test("leaves what belongs to a release, may fail, or is handed a secret", () => {
    const step = { run: "npm run lint" };
    expect(extrasOf(step, { environment: "production" })).toEqual({});
    expect(extrasOf(step, {}, { push: { tags: ["v*"] } })).toEqual({});
    expect(extrasOf({ ...step, "continue-on-error": true })).toEqual({});
    expect(extrasOf({ ...step, env: { KEY: "${{ secrets.KEY }}" } })).toEqual({});
  });

  test("takes the time zone that the tests run in, and no other variable", () => {
    const workflow =
      "on: push\njobs:\n  ci:\n    env: { TZ: Asia/Tokyo, API: live }\n    steps:\n      - run: npm test\n";
    expect(proposalFor({ "package.json": { scripts }, ".github/workflows/ci.yml": workflow }).additions.env).toEqual({
      TZ: "Asia/Tokyo",
    });
  });

  test("keeps a step's folder", () => {
    expect(extrasOf({ run: "ruff check .", "working-directory": "api" })).toEqual({
      "ruff-check-api": "cd api && ruff check .",
    });
  });

  test("passes over a workflow that is not YAML", () => {
    expect(proposalFor({ ".github/workflows/a.yml": "on: [push\njobs: *" }).additions.checks).toEqual({});
  });
});

test("a database is named by its variable, never by its value", () => {
  const envFiles = { ".env": { STORE: "postgres://me:hunter2222@db/app", DB_HOST: "db.internal", PORT: "80" } };
  const { additions, notes } = proposalFor({}, { envFiles });
  expect(additions).toEqual({ copy: [".env"], serial: true, checks: {} });
  expect(notes).toEqual([has(".env names a database, in STORE and DB_HOST.")]);
  expect(notes[0]).not.toMatch(/hunter|internal/);
  expect(proposalFor({}, { envFiles, config: { env: { STORE: "a", DB_HOST: "b" } } }).notes).toEqual([]);
  expect([".env", "api/.env.test.local", ".env.production", ".envrc"].map(isEnvFile)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  ["Ran 0 tests in 0.000s\n\nOK", true],
  ["running 0 tests\nrunning 0 tests", true],
  ["running 0 tests\nrunning 1 test", false],
  ["# tests 0", true],
  ["make: 'test' is up to date.", true],
  ["3 passed", false],
])("ranNoTests(%j) is %s", (output, expected) => expect(ranNoTests(output)).toBe(expected));

test("the text keeps what the person wrote", () => {
  const additions = { checks: { build: "make" } };
  expect(configText(null, { checks: {} }, "  ")).toBeNull();
  expect(configText('{"copy":".env",}', additions, "\t")).toBe(
    '{\n\t"copy": ".env",\n\t"checks": {\n\t\t"build": "make"\n\t}\n}\n',
  );
  expect(configText('{\n  // why\n  "serial": true\n}\n', additions, "  ")).toMatch(/\/\/ why[^]*"build": "make"/);
});

test.each([
  [["package.json", "web/package.json"], []],
  [
    [
      "web/package.json",
      "web/sub/package.json",
      "services/api/go.mod",
      "examples/a/package.json",
      ".tools/package.json",
    ],
    ["web", "services/api"],
  ],
])("the projects among %j are %j", (paths, folders) => expect(projectFolders(paths)).toEqual(folders));
