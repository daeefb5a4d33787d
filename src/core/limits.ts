import { refuse } from "./refusal.ts";

/** Of a file that a person writes for Wayari, in bytes. */
export const LARGEST_WRITTEN = 2_000_000;

export const refuseAsTooLarge = (source: string, ...next: string[]): never =>
  refuse("too-large", `${source} is over 2 MB, which is more than Wayari reads of a file that you write.`, ...next);
