/** Kept apart from the proof itself, so that asking costs no parser. */

import { existsSync } from "node:fs";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";

export const proofFolder = (home: Home, repository: Repository, commit = ""): string =>
  home.repository(repository, "proofs", commit);

/** Whether a green trunk gate has run at this commit, and no red one since. */
export const hasProof = (home: Home, repository: Repository, trunkCommit: string): boolean =>
  existsSync(proofFolder(home, repository, trunkCommit));
