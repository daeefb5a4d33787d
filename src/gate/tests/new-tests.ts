/** Runs a change's new tests on the base's code. One that passes without the change does not show it. */

import { newTestCautions } from "../../core/checks/cautions.ts";
import { isOpen } from "../../core/checks/reach/evidence.ts";
import { isRecord, isSource, looksLikeTest } from "../../core/checks/reach/paths.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { Graph } from "../graph/graph.ts";
import { stepKey, type Ground } from "../ground.ts";
import { outputsIn, type ProvedSuite } from "../proof.ts";
import { atBase, type BaseOrder } from "./at-base.ts";

function readOutput({ record, needsOutput }: ProvedSuite, outputs: readonly string[], file: string): boolean {
  const index = record?.tests.findIndex((test) => test.file === file && !test.unseen) ?? -1;
  if (!record || index < 0) return needsOutput;
  const isUsed = (path: string): boolean =>
    record.shared.includes(path) ||
    [record.reads[path] ?? [], ...(record.loads[path] ?? []).map(({ tests }) => tests)].some((tests) =>
      tests.includes(index),
    );
  return outputs.some(isUsed);
}

/** False when the trunk saw these files read none of a build's output, and nothing in them suggests that they now do. */
export function mayNeedOutput(ground: Ground, step: Step, files: readonly string[]): boolean {
  const graph = new Graph(ground.files, ground.facts);
  const looksOutside = (file: string): boolean => {
    const module = graph.module(file);
    return isOpen({ ...module, edges: module.edges.filter(({ outside }) => outside === "builtin") });
  };
  const importsOutput = (file: string): boolean =>
    graph.module(file).edges.some(({ outside }) => outside === "ignored");
  const proved = ground.proof?.suites[stepKey(step)];
  if (!proved) return true;
  const outputs = outputsIn(proved.states, ground.files.blobs);
  return files.some((file) => readOutput(proved, outputs, file) || looksOutside(file) || importsOutput(file));
}

/** The lines for the receipts. */
export async function tryNewTests(ground: Ground, files: readonly string[], order: BaseOrder): Promise<string[]> {
  const isOfTests = (path: string): boolean =>
    files.includes(path) || looksLikeTest(path) || /(?:^|\/)(?:tests?|__\w+__|fixtures?)\//.test(path);
  const paths = [...ground.changed.keys()].filter((path) => !isRecord(path));
  const bring = paths.filter((path) => isOfTests(path) && ground.changed.get(path)?.status !== "deleted");
  const graph = new Graph(ground.files, ground.facts);
  const isMissing = (path: string): boolean =>
    ground.changed.get(path)?.status === "added" && isSource(path) && !isOfTests(path);
  // A file that imports what the base lacks cannot pass there.
  const cannotLoad = files.filter((file) =>
    graph
      .module(file)
      .edges.some(({ kind, targets }) => kind === "static" && targets.length > 0 && targets.every(isMissing)),
  );
  const rest = files.filter((file) => !cannotLoad.includes(file));
  const needsRun = rest.length > 0 && !paths.every(isOfTests);
  const failing = needsRun
    ? await atBase(ground, { ...order, bring }, async (run) => (await run.run(rest)).failed)
    : [];
  return newTestCautions(files, failing && [...cannotLoad, ...failing]);
}
