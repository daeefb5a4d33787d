/** What is due in a channel that only reads, and how it stands. */

import type { Agenda } from "./agenda.ts";
import type { Channel } from "./channel.ts";
import { isResting } from "./fold-reading.ts";
import { holdOnAttempts } from "./holds.ts";
import { newIn, QUIET_PASSES } from "../dispatch/hunts.ts";
import { refuse } from "../refusal.ts";
import { count } from "../text.ts";
import type { Standing } from "./view.ts";

/** A hunter that always finds something would otherwise never stop. */
const MOST_PASSES = 20;

export function decideReading(agenda: Agenda, channel: Channel): void {
  const { id, shifts, huntEnd, passesArmed } = channel;
  if (huntEnd || isResting(channel) || !shifts.every(({ closed }) => closed)) return;
  const message = `${MOST_PASSES} passes have run since it was armed, and they still find more.`;
  const next = [`wayari loop show ${id}`, `wayari resume ${id}`, `wayari loop stop ${id}`];
  const hold = passesArmed >= MOST_PASSES ? { reason: "many-passes", message, next } : holdOnAttempts(channel);
  if (hold) agenda.record({ type: "held", hold });
  else agenda.run({ kind: "begin-reading" });
}

export function huntSentence({ huntEnd, passes }: Channel): string {
  const tally = `${count(newIn(passes).length, "finding")} in ${passes.length} ${passes.length === 1 ? "pass" : "passes"}`;
  if (huntEnd === "quiet") return `ended after ${QUIET_PASSES} passes with nothing new; ${tally}`;
  return huntEnd ? `${huntEnd === "done" ? "the hunt is over" : "stopped"}; ${tally}` : tally;
}

/** Null where it stands as any channel would. */
export function readingStanding(channel: Channel): Standing | null {
  const { id, kind, huntEnd, passes, staffing, ranOut } = channel;
  if (isResting(channel)) return { state: "idle", activity: "Yari waits for your words", next: ["wayari yari"] };
  if (huntEnd) {
    const mend = newIn(passes).length > 0 ? ["wayari findings", `wayari propose --from ${id}`] : [];
    return { state: "idle", activity: huntSentence(channel), next: [...mend, `wayari archive ${id}`] };
  }
  if (kind !== "loop" || staffing || ranOut) return null;
  const next = [`wayari arm ${id}`, `wayari loop pass ${id}`];
  return { state: "idle", activity: `not armed; ${huntSentence(channel)}`, next };
}

/** For the verbs that need a change to work on. */
export function requireBranch<Found extends Pick<Channel, "id" | "kind">>(channel: Found): Found {
  const { id, kind } = channel;
  if (kind === "general") refuse("never-ships", `${id} is Yari's channel, and it never ships.`, "wayari yari");
  if (kind)
    refuse("never-ships", `${id} is a ${kind}: it makes findings, and has no change.`, `wayari loop show ${id}`);
  return channel;
}
