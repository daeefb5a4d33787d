// Replays a repository's last source commits as channels, and times the gate against the best that its runner offers.
//   npm run bench:gate -- <installed checkout> [--commits 30] [--source src] [--one-trunk] [--extras-every 5]
//     [--typecheck LINE] [--build LINE] [--tests LINE] [--their-tests LINE] [--env NAME=value] [--remove PATH]
// In --their-tests, {base} stands for the trunk's commit.
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CHECK_OPTIONS, makeTrunk, sandboxOf } from "./gate/checkout.mjs";
import { WAYARI } from "./gate/repositories.mjs";

const text = (value) => ({ type: "string", default: value });
const many = (value) => ({ type: "string", multiple: true, default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    commits: text("30"),
    source: many(["src"]),
    env: many([]),
    remove: many([]),
    "one-trunk": { type: "boolean" },
    "extras-every": text("5"),
    "their-tests": { type: "string" },
    ...CHECK_OPTIONS,
  },
});
if (positionals.length !== 1) throw new Error("Name one installed checkout: npm run bench:gate -- <checkout>");

const sandbox = sandboxOf(positionals[0], values.env);
const { scripts } = JSON.parse(readFileSync(join(sandbox.repo, "package.json"), "utf8"));
const checks = {
  typecheck: values.typecheck ?? "npm run typecheck",
  build: values.build ?? "npm run build",
  tests: values.tests ?? "npm test",
};
// The rival calls each tool directly, with coverage off and every cache warm.
const direct = (line) =>
  line.replace(/^npm (?:run )?(typecheck|test)$/, (_, name) => scripts[name]).replace(/^npx /, "");
const warmFile = "node_modules/.rival.tsbuildinfo";
const [typecheck, tests] = [direct(checks.typecheck), direct(checks.tests).replace(/ --coverage\b/, "")];
const changedOnly = tests.includes("jest")
  ? "--coverage=false --changedSince={base}"
  : "--coverage.enabled=false --passWithNoTests --changed {base}";
const rivalTypecheck = typecheck.startsWith("tsc")
  ? `${typecheck} --incremental --tsBuildInfoFile ${warmFile}`
  : typecheck;
const rival = `PATH=$PWD/node_modules/.bin:$PATH; ${rivalTypecheck} && ${checks.build} && ${values["their-tests"] ?? `${tests} ${changedOnly}`}`;
const gate = (home, flags = "") => `WAYARI_HOME=${sandbox.root}/${home} node ${WAYARI} gate --json ${flags}`;

async function timed(line) {
  const began = performance.now();
  const script = `(${line.replaceAll("{base}", sandbox.git("rev-parse", "main"))}); code=$?; times >&2; exit $code`;
  const { code, stdout, stderr } = await sandbox.run("sh", ["-c", script], { env: { CI: "true" } });
  const children = [
    ...stderr
      .trim()
      .split("\n")
      .at(-1)
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const cpu = children.reduce((sum, [, minutes, seconds]) => sum + minutes * 60 + Number(seconds), 0);
  return { passed: code === 0, wall: (performance.now() - began) / 1000, cpu, stdout, stderr };
}

const shown = ({ wall, cpu }) => `${wall.toFixed(1)} s wall, ${cpu.toFixed(1)} s CPU`;
const withoutRemoved = () =>
  values.remove.length > 0 && sandbox.git("rm", "-rqf", "--ignore-unmatch", ...values.remove);
const rows = [];

async function proveTrunkAt(commit) {
  sandbox.git("checkout", "--quiet", "--force", "--detach", commit);
  withoutRemoved();
  makeTrunk(sandbox, checks);
  const proved = await timed(gate("proved", "--trunk"));
  if (!proved.passed) throw new Error(`The trunk is not green at ${commit}:\n${proved.stdout.slice(-6000)}`);
  const each = JSON.parse(proved.stdout).data.checks.map(({ name, ms }) => `${name} ${ms} ms`);
  console.log(`trunk gate, with set-up and recording: ${shown(proved)} (${each.join(", ")})`);
  await timed(`PATH=$PWD/node_modules/.bin:$PATH; ${rivalTypecheck}`);
  if (existsSync(join(sandbox.repo, warmFile))) copyFileSync(join(sandbox.repo, warmFile), join(sandbox.root, "warm"));
}

/** False when the commit does not apply to the trunk. */
function openChannel(commit) {
  sandbox.git("checkout", "--quiet", "--force", "--detach", "main");
  try {
    sandbox.git("cherry-pick", "--no-commit", "--mainline", "1", commit);
  } catch {
    sandbox.git("reset", "--hard");
    return false;
  }
  withoutRemoved();
  sandbox.commit({ [`.wayari/channels/replay-${commit.slice(0, 6)}.json`]: { format: 1, goal: commit } });
  if (existsSync(join(sandbox.root, "warm"))) copyFileSync(join(sandbox.root, "warm"), join(sandbox.repo, warmFile));
  return true;
}

try {
  const commits = sandbox
    .git("log", "--first-parent", "--reverse", "--format=%H", `-${values.commits}`, "--", ...values.source)
    .split("\n");
  for (const [index, commit] of commits.entries()) {
    if (index === 0 || !values["one-trunk"]) await proveTrunkAt(`${commit}^`);
    if (!openChannel(commit)) {
      console.log(`${commit.slice(0, 7)} does not apply by itself`);
      continue;
    }
    // Once, untimed, so that neither meets a cold cache.
    if (rows.length === 0) for (const line of [rival, gate("proved")]) await timed(line);
    const contenders = Object.entries({ gate: gate("proved"), rival });
    if (rows.length % 2 === 1) contenders.reverse();
    if ((rows.length + 1) % Number(values["extras-every"]) === 0)
      contenders.push(["no proof", gate("unproved")], ["full", Object.values(checks).join(" && ")]);
    const row = {};
    for (const [name, line] of contenders) row[name] = await timed(line);
    const { data } = JSON.parse(row.gate.stdout);
    const times = Object.entries(row).map(([name, run]) => `${name} ${shown(run)}${run.passed ? "" : ", red"}`);
    console.log(
      `${commit.slice(0, 7)} ${times.join("; ")}\n  ${data.checks.map(({ name, ms }) => `${name} ${ms} ms`).join(", ")}; ${data.checks[2].note}`,
    );
    rows.push(row);
  }
  const green = rows.filter((row) => row.gate.passed && row.rival.passed);
  console.log(`\n${green.length} of ${commits.length} commits were green for both, and count.`);
  for (const [ours, theirs] of [
    ["gate", "rival"],
    ["gate", "full"],
    ["no proof", "rival"],
  ]) {
    const both = green.filter((row) => row[ours] && row[theirs]);
    const total = (name) => ({
      wall: both.reduce((sum, row) => sum + row[name].wall, 0),
      cpu: both.reduce((sum, row) => sum + row[name].cpu, 0),
    });
    const [a, b] = [total(ours), total(theirs)];
    if (both.length > 0)
      console.log(
        `${ours} / ${theirs}, ${both.length} commits: ${(a.wall / b.wall).toFixed(2)} wall, ${(a.cpu / b.cpu).toFixed(2)} CPU (${shown(a)} against ${shown(b)})`,
      );
  }
} finally {
  sandbox.remove();
}
