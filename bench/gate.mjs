// Replays a repository's last source commits as channels, and times the gate against the best that its runner offers.
//   npm run bench:gate -- <installed checkout> [--commits 30] [--source src] [--unproved-every 5] [--keep DIR] [--stop-after N]
//     [--typecheck LINE] [--build LINE] [--tests LINE] [--their-tests LINE] [--env NAME=value] [--remove PATH] [--pin PATH] [--no-full]
// --pin keeps a file as the checkout has it, where older versions do not fit the installed tools.
// In --their-tests, {base} stands for the trunk's commit. With --keep, a second run takes up where the first stopped.
//
// A proof costs a full run, so one trunk serves every later commit that applies to it and is green there.
// The first commit that is left over then gets a trunk of its own, and so on.
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import { CHECK_OPTIONS, makeTrunk, sandboxOf } from "./gate/checkout.mjs";
import { WAYARI } from "./gate/repositories.mjs";
import { meanOf, Results, shown, timed } from "./gate/timing.mjs";

const text = (value) => ({ type: "string", default: value });
const many = (value) => ({ type: "string", multiple: true, default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    commits: text("30"),
    source: many(["src"]),
    env: many([]),
    remove: many([]),
    pin: many([]),
    keep: { type: "string" },
    "no-full": { type: "boolean" },
    "stop-after": text("Infinity"),
    "unproved-every": text("5"),
    "their-tests": { type: "string" },
    ...CHECK_OPTIONS,
  },
});
if (positionals.length !== 1) throw new Error("Name one installed checkout: npm run bench:gate -- <checkout>");

const sandbox = sandboxOf(positionals[0], values.env, values.keep);
const results = new Results(join(sandbox.root, "results.jsonl"));
const { scripts } = JSON.parse(readFileSync(join(positionals[0], "package.json"), "utf8"));
const checks = {
  typecheck: values.typecheck ?? "npm run typecheck",
  build: values.build ?? "npm run build",
  tests: values.tests ?? "npm test",
};

// The rival and the full checks call each tool directly, with coverage off. The rival has every cache warm.
const direct = (line) =>
  line.replace(/^npm (?:run )?([\w:-]+)$/, (_, name) => scripts[name]).replace(/^(?:npx|pnpm exec) /, "");
const withBins = (...lines) => `PATH=$PWD/node_modules/.bin:$PATH; ${lines.join(" && ")}`;
const warmFile = "node_modules/.rival.tsbuildinfo";
const typecheck = direct(checks.typecheck);
const plainTests = direct(checks.tests).replace(/ --coverage\b/, "");
const isJest = plainTests.includes("jest");
const tests = /vitest|jest/.test(plainTests) ? `${plainTests} --coverage${isJest ? "" : ".enabled"}=false` : plainTests;
const changedOnly = `${tests} ${isJest ? "--changedSince={base}" : "--passWithNoTests --changed {base}"}`;
const warmTypecheck = /^tsc\b/.test(typecheck) ? `${typecheck} --incremental --tsBuildInfoFile ${warmFile}` : typecheck;
const rival = withBins(warmTypecheck, checks.build, values["their-tests"] ?? changedOnly);
const full = withBins(typecheck, checks.build, tests);
const gate = (home, flags = "") => `WAYARI_HOME=${sandbox.root}/${home} node ${WAYARI} gate --json ${flags}`;

const run = (line) => timed(sandbox, line.replaceAll("{base}", sandbox.git("rev-parse", "main")));
const checkOut = (commit) => sandbox.git("checkout", "--quiet", "--force", "--detach", commit);
function fitToInstall() {
  if (values.remove.length > 0) sandbox.git("rm", "-rqf", "--ignore-unmatch", ...values.remove);
  if (values.pin.length > 0) sandbox.git("checkout", "copied", "--", ...values.pin);
}
const detailOf = ({ stdout }) =>
  (JSON.parse(stdout).data.checks ?? []).map(({ name, ms, note }) => `${name} ${ms} ms${note ? `: ${note}` : ""}`);

/** Makes the parent of `commit` the trunk, and proves it unless an earlier run has. */
async function trunkBefore(commit) {
  const known = results.rows.find((row) => row.trunkFor === commit);
  const warm = join(sandbox.root, `warm-${commit}`);
  checkOut(known?.head ?? `${commit}^`);
  if (known) {
    sandbox.git("branch", "--force", "main");
    return { ...known, warm };
  }
  fitToInstall();
  makeTrunk(sandbox, checks);
  // This also warms the rival's typecheck. An old commit may not fit what is installed, and a proof costs far more.
  if (!(await run(`(${withBins(warmTypecheck)}) && ${checks.build}`)).time.passed) {
    console.log(`The trunk before ${commit.slice(0, 7)} does not build with what is installed.`);
    return results.add({ trunkFor: commit, head: sandbox.git("rev-parse", "main") });
  }
  if (existsSync(join(sandbox.repo, warmFile))) copyFileSync(join(sandbox.repo, warmFile), warm);
  const proved = await run(gate(`proved-${commit}`, "--trunk"));
  console.log(`trunk before ${commit.slice(0, 7)}: ${shown(proved.time)}\n  ${detailOf(proved).join("; ")}`);
  if (!proved.time.passed)
    console.log(JSON.parse(proved.stdout).data.checks?.filter(({ verdict }) => verdict !== "pass") ?? proved.stdout);
  const isFirst = !values["no-full"] && proved.time.passed && !results.rows.some((row) => row.full);
  const plain = isFirst ? (await run(full)).time : undefined;
  if (plain) console.log(`the full checks: ${shown(plain)}${plain.passed ? "" : ", red"}`);
  const head = sandbox.git("rev-parse", "main");
  return { ...results.add({ trunkFor: commit, head, proving: proved.time, full: plain }), warm };
}

/** False when the commit does not apply to the trunk. Where lines collide, the commit's are taken. */
function openChannel(commit) {
  checkOut("main");
  try {
    sandbox.git("cherry-pick", "--no-commit", "--mainline", "1", "--strategy-option", "theirs", commit);
  } catch {
    const colliding = sandbox.git("diff", "--name-only", "--diff-filter=U").split("\n");
    if (!colliding.every((path) => values.remove.includes(path))) {
      sandbox.git("reset", "--hard");
      return false;
    }
  }
  fitToInstall();
  sandbox.commit({ [`.wayari/channels/replay-${commit.slice(0, 6)}.json`]: { format: 1, goal: commit } });
  return true;
}

/** A channel's checkout has its packages and nothing that a build made. The gate's build leaves the rival its output. */
function removeOutput() {
  const ignored = sandbox.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
  for (const path of ignored.split("\0").filter((one) => one && !one.includes("node_modules")))
    rmSync(join(sandbox.repo, path), { recursive: true, force: true });
}

const measured = () => results.rows.filter((row) => row.gate?.passed && row.rival?.passed);

async function replay(commit, trunk) {
  const row = { commit, trunk: trunk.trunkFor };
  if (!trunk.proving?.passed || !openChannel(commit)) return results.add(row);
  const contenders = Object.entries({ gate: gate(`proved-${trunk.trunkFor}`), rival });
  const runWarm = (line) => {
    if (existsSync(trunk.warm)) copyFileSync(trunk.warm, join(sandbox.repo, warmFile));
    return run(line);
  };
  const done = measured().length;

  if (done % 2 === 1) contenders.reverse();
  if ((done + 1) % Number(values["unproved-every"]) === 0) contenders.push(["unproved", gate("unproved")]);
  for (const [name, line] of contenders) {
    if (name !== "rival") removeOutput();
    const ran = await runWarm(line);
    row[name] = {
      ...ran.time,
      detail:
        name === "rival"
          ? /Test (?:Files|Suites).*/.exec(stripVTControlCharacters(ran.stdout + ran.stderr))?.slice()
          : detailOf(ran),
    };
    console.log(
      `${commit.slice(0, 7)} ${name}: ${shown(ran.time)}${ran.time.passed ? "" : ", red"}; ${row[name].detail?.join("; ")}`,
    );
    if (!ran.time.passed && commit !== trunk.trunkFor) break;
  }
  return results.add(row);
}

function report(commits) {
  const rows = measured();
  console.log(`\n${rows.length} of ${commits.length} commits were green for both, and count. Times are means.`);
  const compare = (title, ours, theirs) => {
    if (ours.length === 0 || theirs.length === 0) return;
    const [a, b] = [meanOf(ours), meanOf(theirs)];
    const ratios = `${(a.wall / b.wall).toFixed(2)} wall, ${(a.cpu / b.cpu).toFixed(2)} CPU`;
    console.log(`${title}, ${ours.length} runs: ${ratios} (${shown(a)} against ${shown(b)})`);
  };
  const all = (some, name) => some.map((row) => row[name]);
  const [unproved, first] = [rows.filter((row) => row.unproved), results.rows.filter((row) => row.full)];
  compare("gate / rival", all(rows, "gate"), all(rows, "rival"));
  compare("gate / full checks", all(rows, "gate"), all(first, "full"));
  compare("no proof / rival", all(unproved, "unproved"), all(unproved, "rival"));
  compare("trunk gate, with set-up and recording / full checks", all(first, "proving"), all(first, "full"));
  console.log(`The gate was the slower on ${rows.filter((row) => row.gate.wall > row.rival.wall).length}.`);
}

try {
  const log = ["log", "--first-parent", "--reverse", "--format=%H", `-${values.commits}`, "copied"];
  const commits = sandbox.git(...log, "--", ...values.source).split("\n");
  const wasTried = (commit, trunk) => results.rows.some((row) => row.commit === commit && row.trunk === trunk);
  const isLeft = (commit) => !wasTried(commit, commit) && !measured().some((row) => row.commit === commit);
  const hasEnough = () => measured().length >= Number(values["stop-after"]);
  for (const [index, first] of commits.entries()) {
    if (hasEnough() || !(isLeft(first) || wasTried(first, first))) continue;
    const trunk = await trunkBefore(first);
    for (const commit of commits.slice(index))
      if (!hasEnough() && isLeft(commit) && !wasTried(commit, first)) await replay(commit, trunk);
  }
  report(commits);
} finally {
  if (!values.keep) sandbox.remove();
}
