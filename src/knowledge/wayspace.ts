import type { Repository } from "../core/trunk.ts";
import { wayspaceOf, type Learned, type WayspaceEntry } from "../core/knowledge/wayspace.ts";
import type { Home } from "../store/home.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";

export const ledger = (home: Home, repository: Repository): Scope<Learned> =>
  repositoryScope(home, repository, ["learned"]);

export const readWayspace = (home: Home, repository: Repository): WayspaceEntry[] =>
  wayspaceOf(ledger(home, repository).events());
