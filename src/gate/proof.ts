/** What the last green trunk gates saw. Only a trunk gate writes here, and a red one clears it. */

import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { Env } from "../core/environment.ts";
import type { SuiteProof } from "../core/checks/reach/proof.ts";
import type { Suite } from "../core/checks/reach/evidence.ts";
import { isGreen, type CheckResult, type Verdict } from "../core/checks/verdict.ts";
import { namesIn, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { attempt } from "../system/process.ts";
import { writeJson } from "../system/write.ts";
import type { RunningGate } from "./gate.ts";
import { readCache } from "./graph/graph.ts";
import { proofFolder } from "./has-proof.ts";

const FORMAT = 2;
const KEPT = 4;
/** Node, a runner or the C library reads these, where no source file shows it. */
const GOVERNING =
  /^(?:TZ|LANG|LC_\w+|NO_COLOR|FORCE_COLOR|CI|NODE_(?:ENV|OPTIONS|PATH|ICU_DATA)|(?:BABEL|VITE|TS_NODE|MOCHA)_\w+)$/;

export interface ProvedSuite {
  suite: Suite;
  /** The checkout's tree as the tests began. */
  tree: string;
  version: string;
  durations: Record<string, number>;
  /** Null when the runner left no record. */
  record: SuiteProof | null;
  /** The state of each input that git does not hold. */
  states: Record<string, string>;
  /** Some test may read what a build writes. */
  needsOutput: boolean;
}

export interface Proof {
  format: number;
  commit: string;
  node: string;
  /** A hash of each variable's value. */
  env: Env;
  /** By `stepKey`. */
  suites: Record<string, ProvedSuite>;
}

export interface TrunkAnswer {
  commit: string;
  verdicts: Record<string, Verdict>;
}

/** What a test would find at a path. A path that ends in `/` stands for its listing. */
export function stateOf(root: string, path: string): string {
  const full = join(root, path);
  try {
    if (path.endsWith("/")) return fingerprint(...readdirSync(full).toSorted());
    // vite reads this one key of pnpm's notes, which also hold the time of the install.
    if (path.endsWith("node_modules/.modules.yaml"))
      return fingerprint(...(readFileSync(full, "utf8").match(/virtualStoreDir\b.*/g) ?? []));
    return statSync(full).isFile() ? fingerprint(readFileSync(full)) : "folder";
  } catch {
    return "absent";
  }
}

/** The state that each folder would have if it held only these files. */
function listingsOf(paths: Iterable<string>): (folder: string) => string {
  const names = new Map<string, Set<string>>();
  for (const file of paths)
    for (let path = file; path !== "."; path = posix.dirname(path)) {
      const folder = `${posix.dirname(path)}/`;
      names.set(folder, (names.get(folder) ?? new Set<string>()).add(posix.basename(path)));
    }
  return (folder) => fingerprint(...[...(names.get(folder) ?? ["/"])].toSorted());
}

/** The inputs that a build may have made. A listed folder is none if git, whose files are `held`, has all of it. */
export function outputsIn(states: ProvedSuite["states"], held: ReadonlyMap<string, unknown>): string[] {
  const found = Object.entries(states).filter(
    ([path, state]) => state !== "absent" && state !== "folder" && !path.includes("node_modules/"),
  );
  const listing = found.some(([path]) => path.endsWith("/")) ? listingsOf(held.keys()) : null;
  return found.filter(([path, state]) => listing?.(path) !== state).map(([path]) => path);
}

/** Changes when anything writes to a file outside git that the proof's tests read or looked for, or to a folder that they listed. */
export function stampOfInputs(root: string, proof: Proof | null): string {
  const stamp = (path: string): string => {
    if (path.endsWith("/")) return stateOf(root, path);
    const stat = unlessMissing(() => statSync(join(root, path), { throwIfNoEntry: false }), undefined);
    return stat?.isFile() ? `${stat.ctimeMs} ${stat.size}` : String(stat !== undefined);
  };
  return Object.values(proof?.suites ?? {})
    .flatMap(({ states }) => Object.keys(states).map(stamp))
    .join();
}

export async function surroundingsOf(gate: RunningGate): Promise<Pick<Proof, "node" | "env">> {
  const env = gate.checkouts.checkEnvOf(gate.dir);
  const { stdout } = await attempt("node", ["--version"], { env, cwd: gate.dir });
  return {
    node: `${stdout.trim()} ${process.platform} ${process.arch}`,
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fingerprint(name, value)])),
  };
}

/** The variables that differ from a proof's, and why it says nothing of this gate, if it does not. */
export function compareSurroundings(
  proof: Proof,
  now: Pick<Proof, "node" | "env">,
): { variables: Set<string>; doubt: string | null } {
  const variables = new Set(
    Object.keys({ ...proof.env, ...now.env }).filter((name) => proof.env[name] !== now.env[name]),
  );
  const governing = [...variables].find((name) => GOVERNING.test(name));
  const differs = proof.node === now.node ? governing && `$${governing}` : "Node version";
  return { variables, doubt: differs ? `the trunk was proved with another ${differs}` : null };
}

function newestFirst({ home, repository }: RunningGate): string[] {
  const time = (commit: string): number =>
    statSync(proofFolder(home, repository, commit), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return namesIn(proofFolder(home, repository))
    .filter((name) => /^\w+$/.test(name))
    .toSorted((a, b) => time(b) - time(a));
}

/** The proof at the base, or else the newest one behind it. Any would be sound, as a gate compares with the tree that was proved. */
export async function findProof(gate: RunningGate, base: string): Promise<Proof | null> {
  const commits = newestFirst(gate);
  for (const commit of commits.includes(base) ? [base] : commits) {
    if (!(await gate.git.contains(base, commit))) continue;
    const proof = readCache<Proof>(join(proofFolder(gate.home, gate.repository, commit), "proof.json"));
    return proof?.format === FORMAT ? proof : null;
  }
  return null;
}

const answerFile = ({ home, repository }: RunningGate): string => home.repository(repository, "trunk-answer.json");

export const lastTrunkAnswer = (gate: RunningGate): TrunkAnswer | null => readCache(answerFile(gate));

/** Ends a trunk gate. `seeds` is a folder of what its checks left for later gates to start from. */
export async function settleTrunk(
  gate: RunningGate,
  checks: CheckResult[],
  found: { suites: Proof["suites"]; seeds: string } | null,
): Promise<void> {
  const { home, repository, git } = gate;
  const commit = await git.commitOf("HEAD");
  const isProved = found !== null && isGreen({ checks });
  const stale = isProved ? newestFirst(gate).filter((old, index) => old === commit || index >= KEPT - 1) : [""];
  for (const old of stale) rmSync(proofFolder(home, repository, old), { recursive: true, force: true });
  const verdicts = Object.fromEntries(checks.map(({ name, verdict }) => [name, verdict]));
  writeJson(answerFile(gate), { commit, verdicts } satisfies TrunkAnswer);
  if (!isProved) return;
  const draft = proofFolder(home, repository, `${commit}.${process.pid}`);
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  cpSync(found.seeds, draft, { recursive: true });
  const proof: Proof = { format: FORMAT, commit, ...(await surroundingsOf(gate)), suites: found.suites };
  writeJson(join(draft, "proof.json"), proof);
  renameSync(draft, proofFolder(home, repository, commit));
}
