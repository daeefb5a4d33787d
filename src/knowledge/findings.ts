import type { Stamped } from "../core/channel/events.ts";
import { openFindings, type FindingEvent, type PinnedFinding } from "../core/knowledge/findings.ts";
import type { TrunkGated } from "../core/channel/trunk-gate.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";
import { fingerprint } from "../system/fingerprint.ts";

const journal = (home: Home, repository: Repository): Scope<FindingEvent | TrunkGated> =>
  repositoryScope(home, repository, ["finding-pinned", "finding-resolved", "trunk-gated"]);

export const findingsOf = (home: Home, repository: Repository): Stamped<PinnedFinding>[] =>
  openFindings(journal(home, repository).events());

/** Safe to repeat: the same words on the same line are the same finding. */
export function pinFinding(home: Home, repository: Repository, unnamed: Omit<PinnedFinding, "id">): PinnedFinding {
  const finding = { id: fingerprint(unnamed.path, String(unnamed.line), unnamed.text).slice(0, 6), ...unnamed };
  const isPinned = findingsOf(home, repository).some(
    ({ id, severity }) => id === finding.id && severity === finding.severity,
  );
  if (!isPinned) journal(home, repository).append({ type: "finding-pinned", finding });
  return finding;
}

export function resolveFinding(home: Home, repository: Repository, { id, path }: PinnedFinding): void {
  journal(home, repository).append({ type: "finding-resolved", id, path });
}
