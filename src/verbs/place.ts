/** Where a verb about a repository stands, and what a path that it was given means there. */

import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { locateRepository, type Located } from "../checkout/repository.ts";
import { wrongCall } from "../core/refusal.ts";
import type { Call } from "./verb.ts";

export interface Place extends Located {
  /** A path as it was typed, relative to the checkout's top. The top itself is "". */
  pathOf: (typed: string) => string;
}

export async function placeOf({ cwd, env }: Call, repo: string | undefined): Promise<Place> {
  const from = resolve(cwd, repo ?? ".");
  const located = await locateRepository(from, env);
  return {
    ...located,
    pathOf(typed) {
      const path = relative(located.git.dir, resolve(realpathSync(from), typed)).normalize("NFC");
      if (path === ".." || path.startsWith("../"))
        wrongCall("outside-checkout", `${typed} is not in ${located.git.dir}.`, "wayari --help");
      return path;
    },
  };
}
