// Times shell lines in a sandbox, and keeps each result as it comes, so that a run can be stopped and taken up again.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { loadavg } from "node:os";

/** Seconds of wall time and of CPU, with the machine's load as the line ended. */
export async function timed(sandbox, line) {
  const began = performance.now();
  const script = `(${line}); code=$?; times >&2; exit $code`;
  // Linux shares a busy machine out by session. The gate's checks have their own, so the rival must too.
  const { code, stdout, stderr } = await sandbox.run("sh", ["-c", script], { env: { CI: "true" }, detached: true });
  const wall = (performance.now() - began) / 1000;
  const children = stderr.trim().split("\n").at(-1);
  const cpu = [...children.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + m * 60 + Number(s), 0);
  return { time: { passed: code === 0, wall, cpu, load: loadavg()[0] }, stdout, stderr };
}

export const shown = ({ wall, cpu, load }) =>
  `${wall.toFixed(1)} s wall, ${cpu.toFixed(1)} s CPU, load ${load.toFixed(1)}`;

export function meanOf(times) {
  const mean = (key) => times.reduce((sum, time) => sum + time[key], 0) / times.length;
  return { wall: mean("wall"), cpu: mean("cpu"), load: mean("load") };
}

/** With no file, nothing is kept. */
export class Results {
  constructor(file) {
    this.file = file;
    const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    this.rows = lines.map((line) => JSON.parse(line));
  }

  add(row) {
    this.rows.push(row);
    if (this.file) appendFileSync(this.file, `${JSON.stringify(row)}\n`);
    return row;
  }
}
