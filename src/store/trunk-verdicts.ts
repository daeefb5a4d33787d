import { standingVerdicts, type TrunkGated } from "../core/channel/trunk-gate.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "./home.ts";
import { everyRepositoryScope, repositoryScope, type Scope } from "./scope.ts";

const TYPES = ["trunk-gated"] as const;

export const trunkVerdicts = (home: Home, repository: Repository): Scope<TrunkGated> =>
  repositoryScope(home, repository, TYPES);

/** The last answer for every trunk that this machine has gated. */
export function allStandingVerdicts(home: Home): TrunkGated[] {
  return everyRepositoryScope<TrunkGated>(home, TYPES).flatMap((scope) => standingVerdicts(scope.events()));
}
