import type { Channel } from "./channel.ts";

/** What keeps a channel from taking its turn, given every other live channel. */
export function blockerOf(channel: Channel, others: Iterable<Channel>): string | null {
  if (!channel.serial || channel.admitted) return null;
  for (const other of others) {
    if (other.id === channel.id || other.repository.commonDir !== channel.repository.commonDir) continue;
    if (other.admitted || other.shifts.some(({ closed }) => !closed)) {
      return `${other.id}, as this repository runs one thing at a time`;
    }
  }
  return null;
}

/** Whether the next gate in the queue may start: one runs at a time, or two while the load is under half the cores. */
export function hasRoomForGate(running: number, { load, cores }: { load: number; cores: number }): boolean {
  return running === 0 || (running === 1 && load < cores / 2);
}
