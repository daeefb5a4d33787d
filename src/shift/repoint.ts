/** A shift outlives the copy of Wayari that launched it, which may have been moved or deleted since. */

import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { shellLine } from "../core/text.ts";
import type { Home } from "../store/home.ts";
import { ifPossible, readText } from "../system/files.ts";
import { shimFolder } from "./shim-script.ts";

/** Has each live agent's `wayari` run this copy. */
export function repointShims(home: Home, channel: Channel, self: readonly string[]): void {
  for (const { number } of liveShifts(channel)) {
    const path = join(shimFolder(home.shift(channel.id, number)), "wayari");
    const script = readText(path);
    const repointed = script?.replace(/^exec .* "\$@"$/m, () => `exec ${shellLine(self)} "$@"`);
    // Whole or not at all, as a shell may be reading it. A full disk must not keep the daemon from starting.
    if (repointed && repointed !== script) ifPossible(() => writeFileAtomic.sync(path, repointed, { mode: 0o700 }));
  }
}
