/** What every command knows of the licence, without loading the code that checks one. */

import { statSync } from "node:fs";
import type { Home } from "../store/home.ts";

/** The first argument that makes the program renew the key, and end. */
export const RENEW_ARGUMENT = "--renew-licence";

/** Commands that come this close together ask once. */
const TOGETHER_MS = 60_000;

/** Its time is that of the last request for a renewal. */
export const keyFile = (home: Home): string => home.path("licence.json");

export function isRenewalDue(home: Home): boolean {
  const askedAt = statSync(keyFile(home), { throwIfNoEntry: false })?.mtimeMs;
  return askedAt !== undefined && Math.abs(Date.now() - askedAt) > TOGETHER_MS;
}
