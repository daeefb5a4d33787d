// Breaks repositories, and fails if the gate is ever green where the full checks are red.
//   npm run bench:mutations -- [--only PATTERN]  the generated repositories
//   npm run bench:mutations -- <checkout> [--count N] [--seed N] random edits to an installed checkout
// With --results FILE, each result is kept as it comes, and an edit that the file holds is not made again.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { parseSync, Visitor } from "oxc-parser";
import { CHECK_OPTIONS, makeTrunk, sandboxOf } from "./gate/checkout.mjs";
import { FAULTS } from "./gate/faults.mjs";
import { RUNNERS, tryFault } from "./gate/repositories.mjs";

import { Results } from "./gate/timing.mjs";

const text = (value) => ({ type: "string", default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: text(""),
    results: { type: "string" },
    count: text("30"),
    seed: text("1"),
    source: text("^(src|lib)/"),
    env: { type: "string", multiple: true },
    ...CHECK_OPTIONS,
  },
});
const results = new Results(values.results);
const isDone = (name) => results.rows.some((row) => row.name === name);

function note(name, { full, withProof, withoutProof }) {
  const missed = [withProof === false && "with a proof", withoutProof === false && "without a proof"].filter(Boolean);
  results.add({ name, full, isFalseGreen: full && missed.length > 0 });
  console.log(`${!full ? "harmless" : missed.length > 0 ? `FALSE GREEN ${missed.join(" and ")}` : "caught"}: ${name}`);
}

async function generated() {
  for (const runner of Object.keys(RUNNERS)) {
    for (const [name, fault] of Object.entries(FAULTS)) {
      const title = `${runner}, a test that ${name}`;
      if ((fault.runners?.includes(runner) ?? true) && new RegExp(values.only).test(title) && !isDone(title))
        note(title, await tryFault(fault, runner));
    }
  }
}

/** Every edit that could be made to a file, as a range and its new text. */
function editsFor(path, source) {
  const edits = [];
  const breakBody = ({ body }) =>
    body?.type === "BlockStatement" &&
    edits.push([body.start + 1, body.start + 1, " if (Date.now()) throw new Error(); "]);
  new Visitor({
    FunctionDeclaration: breakBody,
    FunctionExpression: breakBody,
    IfStatement: ({ test }) => edits.push([test.start, test.end, `!(${source.slice(test.start, test.end)})`]),
    Literal: ({ value, start, end }) => typeof value === "number" && edits.push([start, end, String(value + 1)]),
    ExportNamedDeclaration: ({ start, end, declaration }) => edits.push([start, declaration?.start ?? end, ""]),
  }).visit(parseSync(path, source).program);
  return edits;
}

async function real(checkout) {
  let state = Number(values.seed);
  const pick = (items) =>
    items[Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * items.length)];
  const sandbox = sandboxOf(checkout, values.env);
  try {
    // Only the tests take shortcuts that depend on the code, so the other checks must not catch an edit for them.
    const tests = values.tests ?? "npm test";
    makeTrunk(sandbox, {
      typecheck: values.typecheck ?? "test -f package.json",
      build: values.build ?? "test -f package.json",
      tests,
    });
    const proved = { WAYARI_HOME: join(sandbox.root, "proved") };
    await sandbox.prove(proved);
    const isSource = (path) =>
      new RegExp(values.source).test(path) && /\.[jt]sx?$/.test(path) && !/\.(test|spec|d)\./.test(path);
    const sources = sandbox.git("ls-files").split("\n").filter(isSource);
    for (let made = 0; made < Number(values.count);) {
      const path = pick(sources);
      const source = readFileSync(join(sandbox.repo, path), "utf8");
      const [start, end, replacement] = pick(editsFor(path, source)) ?? [];
      if (start === undefined) continue;
      made += 1;
      const name = `${basename(checkout)} ${path}:${source.slice(0, start).split("\n").length} at ${start}`;
      if (isDone(name)) continue;
      sandbox.write({ [path]: source.slice(0, start) + replacement + source.slice(end) });
      const seen = { withProof: await sandbox.gateIsRed(proved), withoutProof: await sandbox.gateIsRed() };
      // A test file that fails in both gates fails in the full run, which is by far the slowest of the three.
      const full = (seen.withProof && seen.withoutProof) || !(await sandbox.passes(tests));
      note(name, { ...seen, full });
      sandbox.git("checkout", ".");
    }
  } finally {
    sandbox.remove();
  }
}

await (positionals[0] ? real(positionals[0]) : generated());
const [breaking, falseGreens] = ["full", "isFalseGreen"].map((key) => results.rows.filter((row) => row[key]).length);
console.log(
  `${breaking} breaking edits, ${falseGreens} false greens; ${results.rows.length - breaking} edits broke nothing.`,
);
process.exitCode = falseGreens > 0 ? 1 : 0;
