/** Runs a change's new tests on the base's code. One that passes without the change does not show it. */

import { newTestCautions } from "../../core/checks/cautions.ts";
import { isOpen } from "../../core/checks/reach/evidence.ts";
import { isRecord, isSource, looksLikeTest } from "../../core/checks/reach/paths.ts";
import type { Step } from "../../core/checks/steps/steps.ts";
import { Graph } from "../graph/graph.ts";
import { stepKey, type Ground } from "../ground.ts";
import { atBase, type BaseOrder } from "./at-base.ts";

/** False when no test on the trunk read a build's output, and nothing in these files suggests that they do. */
export function mayNeedOutput(ground: Ground, step: Step, files: readonly string[]): boolean {
  const graph = new Graph(ground.files, ground.facts);
  const looksOutside = (file: string): boolean => {
    const module = graph.module(file);
    return isOpen({ ...module, edges: module.edges.filter(({ outside }) => outside === "builtin") });
  };
  const importsOutput = (file: string): boolean =>
    graph.module(file).edges.some(({ outside }) => outside === "ignored");
  return (
    ground.proof?.suites[stepKey(step)]?.needsOutput !== false || files.some(looksOutside) || files.some(importsOutput)
  );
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
