/** The atlas's markers for checks that failed on a channel's change and were never mended. */

import { headline, short } from "../text.ts";
import type { Learned } from "./wayspace.ts";

/** In the repository's journal. */
export interface WentRed {
  type: "went-red";
  channel: string;
  commit: string;
  /** What the channel changed. */
  paths: string[];
  checks: { check: string; failure: string }[];
}

export type RedMarker = Pick<WentRed, "channel" | "commit" | "paths"> & WentRed["checks"][number];

/** Oldest first. A channel's next gate takes its markers' place, and a green one leaves a lesson instead. */
export function redMarkersOf(events: readonly (WentRed | Learned)[]): RedMarker[] {
  const byChannel = new Map<string, WentRed>();
  for (const event of events) {
    byChannel.delete(event.channel);
    if (event.type === "went-red") byChannel.set(event.channel, event);
  }
  return [...byChannel.values()].flatMap(({ channel, commit, paths, checks }) =>
    checks.map((check) => ({ channel, commit, paths, ...check })),
  );
}

export const markerSentence = ({ check, failure, commit, channel }: RedMarker): string =>
  `${check} failed with "${headline(failure, 120)}" at ${short(commit)}, and ${channel} has not mended it`;
