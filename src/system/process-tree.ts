/**
 * Ends a process and everything it started.
 *
 * A child that detaches itself leaves the family tree, so each tree also carries a mark in its environment.
 */

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

export const TREE_VARIABLE = "WAYARI_TREE";

const GRACE_MS = 2000;
const LOOK_MS = 15;
const TICKS_PER_SECOND = 100;
/** Allows for a clock that was set while the tree ran. */
const AGE_SLACK_SECONDS = 5;

/** A new value for `TREE_VARIABLE`. It starts with the time, as no older process can belong to the tree. */
export function newTreeMark(): string {
  return `${Date.now()}-${crypto.randomUUID()}`;
}

interface Process {
  pid: number;
  parent: number;
  /** Null while it cannot be told. */
  marked: boolean | null;
}

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    // The process has ended, or is another user's.
    return "";
  }
}

/** From the state on, so field n of proc(5) is at n - 3. Empty once the process has ended. */
function statOf(pid: string): string[] {
  const stat = readOrNothing(`/proc/${pid}/stat`);
  return stat ? stat.slice(stat.lastIndexOf(")") + 2).split(" ") : [];
}

/** In the middle of an `exec` a process shows no environment, and one that has just detached itself is often there. */
function hasMark(pid: string, mark: string): boolean | null {
  const environment = readOrNothing(`/proc/${pid}/environ`);
  if (environment) return environment.includes(`${TREE_VARIABLE}=${mark}`);
  const { 20: memory = "0", 23: codeStart, 47: environmentStart, 48: environmentEnd } = statOf(pid);
  const hasNone = memory === "0" || (codeStart !== "0" && environmentStart === environmentEnd);
  return hasNone ? false : null;
}

function linuxProcesses(mark: string): Process[] {
  const treeAge = (Date.now() - Number.parseInt(mark)) / 1000 + AGE_SLACK_SECONDS;
  const bootAge = uptime();
  return readdirSync("/proc").flatMap((name) => {
    const fields = /^\d+$/.test(name) ? statOf(name) : [];
    if (fields.length === 0 || fields[0] === "Z") return [];
    const isYoungEnough = bootAge - Number(fields[19]) / TICKS_PER_SECOND <= treeAge;
    return [{ pid: Number(name), parent: Number(fields[1]), marked: isYoungEnough && hasMark(name, mark) }];
  });
}

function macProcesses(mark: string): Process[] {
  const table = execFileSync("/bin/ps", ["-AEww", "-o", "pid=,ppid=,state=,command="], {
    encoding: "latin1",
    maxBuffer: 2 ** 28,
  });
  return table.split("\n").flatMap((line) => {
    const [pid, parent, state] = line.trim().split(/\s+/, 3);
    return !state || state.startsWith("Z")
      ? []
      : [{ pid: Number(pid), parent: Number(parent), marked: line.includes(`${TREE_VARIABLE}=${mark}`) }];
  });
}

function membersOf(mark: string, known: ReadonlySet<number>): { members: Set<number>; unsure: number[] } {
  const all = process.platform === "linux" ? linuxProcesses(mark) : macProcesses(mark);
  const members = new Set(all.filter(({ pid, marked }) => marked || known.has(pid)).map(({ pid }) => pid));
  // A set's iterator also visits what is added meanwhile, which walks every generation.
  for (const member of members) for (const { pid, parent } of all) if (parent === member) members.add(pid);
  members.delete(process.pid);
  return { members, unsure: all.filter(({ marked }) => marked === null).map(({ pid }) => pid) };
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has already ended.
  }
}

export function killGroup(leader: number): void {
  signal(-leader, "SIGKILL");
}

/** Asks every process of the tree to end, and kills those that have not after a moment. */
export async function endTree(mark: string, root?: number): Promise<void> {
  const asked = new Set<number>();
  const began = performance.now();
  let { members, unsure } = membersOf(mark, new Set(root === undefined ? [] : [root]));
  while (members.size + unsure.length > 0 && performance.now() - began < GRACE_MS * 2) {
    for (const pid of members) {
      if (performance.now() - began > GRACE_MS) signal(pid, "SIGKILL");
      else if (!asked.has(pid)) signal(pid, "SIGTERM");
      asked.add(pid);
    }
    await sleep(LOOK_MS);
    const look = membersOf(mark, members);
    // A busy machine always has some new process in an exec. It is worth a wait only if the tree could have started it.
    unsure = members.size > 0 ? look.unsure : look.unsure.filter((pid) => unsure.includes(pid));
    ({ members } = look);
  }
}
