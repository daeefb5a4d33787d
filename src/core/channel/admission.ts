import type { Channel } from "./channel.ts";
import { count } from "../text.ts";

type Waiter = Pick<Channel, "id" | "queuedAt">;

const isBefore = (a: Waiter, b: Waiter): boolean =>
  a.queuedAt !== null && (b.queuedAt === null || a.queuedAt < b.queuedAt || (a.queuedAt === b.queuedAt && a.id < b.id));

const seatsOf = ({ kind, crew }: Channel): number => (kind ? 1 : crew.length);

/** A crew keeps its seats through its gates, as a red one sends it straight back to work. */
function seatsHeld(channel: Channel): number {
  const { admitted, kind, shifts } = channel;
  if (kind === "general") return 0;
  const isKeptForCritic = admitted && channel.step === "publish" && channel.reviewTurns.critic === "open";
  return Math.max(
    admitted ? seatsOf(channel) : 0,
    shifts.filter(({ closed }) => !closed).length + Number(isKeptForCritic),
  );
}

/** Whether a channel under review may have a second shift: in a seat of its own crew's, or in one that nobody waits for. */
export function hasSpareSeat(channel: Channel, all: readonly Channel[], mostShifts: number): boolean {
  if (channel.step !== "publish" || channel.serial) return false;
  const held = all.reduce((seats, other) => seats + seatsHeld(other), 0);
  return seatsOf(channel) > 1 || (held < mostShifts && !all.some(({ waitingFor }) => waitingFor?.startsWith(NO_SEAT)));
}

const NO_SEAT = "a free seat";

/** What keeps a channel from taking its turn, given every live channel. Those that wait go in the order they came. */
export function reasonToWait(channel: Channel, all: readonly Channel[], mostShifts: number): string | null {
  if (channel.admitted) return null;
  const others = all.filter(({ id }) => id !== channel.id);
  const neighbours = others.filter(({ repository }) => repository.commonDir === channel.repository.commonDir);
  const rival =
    channel.serial &&
    (neighbours.find((other) => other.admitted || seatsHeld(other) > 0) ??
      neighbours.find((other) => isBefore(other, channel)));
  if (rival) return `${rival.id}, as this repository runs one thing at a time`;
  if (!channel.staffing) return null;

  const held = others.reduce((seats, other) => seats + seatsHeld(other), 0);
  const isBehind = others.some((other) => other.waitingFor?.startsWith(NO_SEAT) && isBefore(other, channel));
  // A crew larger than the limit has the machine to itself.
  const fits = held === 0 || held + seatsOf(channel) <= mostShifts;
  return fits && !isBehind ? null : `${NO_SEAT}, as this machine runs ${count(mostShifts, "shift")} at a time`;
}

/** Whether the next gate in the queue may start: one runs at a time, or two while the load is under half the cores. */
export function hasRoomForGate(running: number, { load, cores }: { load: number; cores: number }): boolean {
  return running === 0 || (running === 1 && load < cores / 2);
}
