/** The dock's look for a newer version. It sends nothing about the machine, and installs nothing. */

import { compareVersions, validateStrict } from "compare-versions";
import { DAY_MS } from "../core/install/counter.ts";
import { askDistributor, nowAndEvery } from "./distributor.ts";
import { distributionOf, VERSION } from "./package.ts";

export interface Update {
  version: string;
  url: string;
}

/** Looks now and once a day. Gives a function that says what was last found. */
export function watchForUpdates(self: readonly string[]): () => Update | null {
  const { updates } = distributionOf(self);
  let found: Update | null = null;
  if (updates) {
    nowAndEvery(DAY_MS, async () => {
      const { version, url } = (await askDistributor(updates)) ?? {};
      // The address becomes a link.
      if (typeof version !== "string" || typeof url !== "string" || !url.startsWith("https://")) return;
      if (validateStrict(version)) found = compareVersions(version, VERSION) > 0 ? { version, url } : null;
    });
  }
  return () => found;
}
