// Times what the gate does before a test runs, in generated repositories of growing size, with and without a proof.
//   npm run bench:planning -- [test files...] [--keep DIR]
// No runner is started: the proof is the one that these files would leave.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { loadavg } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "rolldown";
import { Sandbox } from "./gate/repositories.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const built = join(root, "node_modules/.cache/gate-planning");
mkdirSync(built, { recursive: true });
await build({
  cwd: root,
  input: {
    plan: "src/gate/tests/plan.ts",
    ground: "src/gate/ground.ts",
    graph: "src/gate/graph/graph.ts",
    git: "src/system/git.ts",
    commits: "src/system/git-commits.ts",
    write: "src/system/write.ts",
  },
  platform: "node",
  external: [/^oxc-/, "fs-native-extensions"],
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  transform: { target: "node20" },
  output: { dir: built, format: "cjs", entryFileNames: "[name].cjs", chunkFileNames: "[name]-[hash].cjs" },
});
const load = createRequire(`${built}/`);
const { Planner, stepKey, FactsCache, filesOf, readCache, Git, workingTree, writeJson } = Object.assign(
  {},
  ...["plan", "ground", "graph", "git", "commits", "write"].map((name) => load(`./${name}.cjs`)),
);

/** Modules in folders of 20. Each imports the first of its folder, and has one test file. */
const moduleAt = (index) => `src/${Math.floor(index / 20)}/m${index}.js`;
const testAt = (index) => moduleAt(index).replace(".js", ".test.js");
const firstOf = (index) => index - (index % 20);
const textOf = (index, value) =>
  index % 20 === 0
    ? `export function f${index}x() { return ${value}; }`
    : `import { f${firstOf(index)}x } from "./m${firstOf(index)}.js";\nexport function f${index}x() { return f${firstOf(index)}x(); }`;

function generate(sandbox, indexes) {
  sandbox.git("init", "--quiet");
  sandbox.git("config", "gc.auto", "0");
  for (const index of indexes)
    sandbox.write({
      [moduleAt(index)]: textOf(index, 1),
      [testAt(index)]: [`import { f${index}x } from "./m${index}.js";`, `f${index}x()`],
    });
  sandbox.commit();
  sandbox.git("repack", "-adq", "--window=0");
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { keep: { type: "string" } } });
for (const size of positionals.length > 0 ? positionals.map(Number) : [5000, 50_000]) {
  const sandbox = new Sandbox("node", values.keep && join(values.keep, String(size)));
  const indexes = Array.from({ length: size }, (_, index) => index);
  if (!existsSync(join(sandbox.repo, ".git"))) generate(sandbox, indexes);
  rmSync(join(sandbox.root, "graph.json"), { force: true });
  const base = sandbox.git("rev-parse", "HEAD");
  const suite = {
    tests: indexes.map(testAt),
    setup: [],
    config: [],
    aliases: [],
    shared: false,
    checksTypes: false,
    foreign: null,
    whole: null,
  };
  const run = {
    step: { dir: ".", written: [], env: {} },
    root: sandbox.repo,
    version: "",
    describe: async () => suite,
  };
  const loaders = (index) => [{ idle: [], tests: index % 20 === 0 ? indexes.slice(index, index + 20) : [index] }];
  const loads = Object.fromEntries(
    indexes.flatMap((index) => [
      [moduleAt(index), loaders(index)],
      [testAt(index), [{ idle: [], tests: [index] }]],
    ]),
  );
  const record = { tests: suite.tests.map((file) => ({ file, ms: 1 })), loads, reads: {}, shared: [], unseen: null };
  const proofFile = join(sandbox.root, "proof.json");
  writeJson(proofFile, {
    suites: { [stepKey(run.step)]: { suite, tree: base, version: "", durations: {}, record, states: {} } },
  });
  sandbox.write({ [moduleAt(0)]: textOf(0, 2) });

  for (const mode of ["cold, no proof", "warm, no proof", "warm, with a proof"]) {
    const [began, used] = [performance.now(), process.cpuUsage()];
    const git = new Git(sandbox.repo, sandbox.env);
    const tree = await workingTree(git);
    const ground = {
      gate: { git },
      base,
      tree,
      files: await filesOf(git, tree),
      facts: new FactsCache(join(sandbox.root, "graph.json")),
      proof: mode.includes("with") ? readCache(proofFile) : null,
      variables: new Set(),
    };
    const { selection } = await new Planner(ground, [run], tree).plan(run);
    const { user, system } = process.cpuUsage(used);
    const times = `${Math.round(performance.now() - began)} ms wall, ${Math.round((user + system) / 1000)} ms CPU outside git`;
    console.log(
      `${size} test files, ${mode}: ${times}; load ${loadavg()[0].toFixed(1)}; chose ${selection.reasons.size}`,
    );
  }
  if (!values.keep) sandbox.remove();
}
rmSync(built, { recursive: true });
