import { redMarkersOf, type RedMarker, type WentRed } from "../core/knowledge/red-markers.ts";
import type { Repository } from "../core/trunk.ts";
import { wayspaceOf, type Learned, type WayspaceEntry } from "../core/knowledge/wayspace.ts";
import type { Home } from "../store/home.ts";
import { repositoryScope, type Scope } from "../store/scope.ts";

export const ledger = (home: Home, repository: Repository): Scope<Learned> =>
  repositoryScope(home, repository, ["learned"]);

export const readWayspace = (home: Home, repository: Repository): WayspaceEntry[] =>
  wayspaceOf(ledger(home, repository).events());

export const gateOutcomes = (home: Home, repository: Repository): Scope<WentRed | Learned> =>
  repositoryScope(home, repository, ["went-red", "learned"]);

export const readRedMarkers = (home: Home, repository: Repository): RedMarker[] =>
  redMarkersOf(gateOutcomes(home, repository).events());
