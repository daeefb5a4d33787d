import { availableParallelism, loadavg } from "node:os";
import { readText } from "./files.ts";

/** Node 20 does not know about a container's CPU quota. */
function quotaCores(): number {
  const version1 = (name: string): string => readText(`/sys/fs/cgroup/cpu/cpu.cfs_${name}_us`) ?? "";
  const [quota, period] = (
    readText("/sys/fs/cgroup/cpu.max")?.split(" ") ?? [version1("quota"), version1("period")]
  ).map(Number);
  return quota && period && quota > 0 ? Math.ceil(quota / period) : Infinity;
}

export function coreCount(): number {
  return Math.min(availableParallelism(), quotaCores());
}

export function machineLoad(): { load: number; cores: number } {
  return { load: loadavg()[0] ?? 0, cores: coreCount() };
}
