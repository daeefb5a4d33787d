import { ok, type Envelope } from "../core/envelope.ts";
import type { Opening } from "../core/channel/channel.ts";
import {
  checkedMap,
  findingLine,
  goalOf,
  MOST_TICKETS,
  stacking,
  ticketsFor,
  type TicketMap,
} from "../core/dispatch/maps.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { parsedYaml } from "../core/dispatch/ticket-page.ts";
import { count, headline, listed } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { viewOf } from "../core/channel/view.ts";
import { approvalOf, mapJournal, mapNamed, readMap, waitingMaps, writeMap } from "../dispatch/maps.ts";
import { proposalOf, proposalText, rolesOf } from "../dispatch/proposal.ts";
import { findingsOf } from "../knowledge/findings.ts";
import { findChannel } from "../store/channels.ts";
import { planOpening } from "./opening.ts";
import { placeOf } from "./place.ts";
import { liveShiftOf } from "./sitting.ts";
import { defineVerb, flag, optionalText, prose, repoField, type Call, type DaemonCall } from "./verb.ts";

function shown({ home }: Call, repository: Repository, map: TicketMap, note?: string): Envelope {
  const proposal = proposalOf(home, repository, map);
  const isApproved = approvalOf(home, repository, map.name) !== undefined;
  const lines = [proposalText(proposal, isApproved), note].filter(Boolean);
  const next = isApproved ? "wayari graph" : `wayari propose ${map.name} --approve`;
  return ok("proposed", lines.join("\n"), { proposal }, [next]);
}

function chart(call: Call, repository: Repository, map: TicketMap, note?: string): Envelope {
  // Whatever the proposal would refuse is refused before a file is written.
  proposalOf(call.home, repository, map);
  writeMap(call.home, repository, map);
  return shown(call, repository, readMap(repository, map.name), note);
}

function chosenMap({ home }: Call, repository: Repository, name: string | undefined): string {
  if (name !== undefined) return mapNamed(name);
  const waiting = waitingMaps(home, repository);
  const [only] = waiting;
  if (!only) refuse("no-proposal", "No proposal waits for you.", 'wayari yari "<what you want>"');
  if (waiting.length > 1)
    refuse("which-proposal", `Name one of ${listed(waiting)}.`, ...waiting.map((one) => `wayari propose ${one}`));
  return only;
}

async function plannedOpenings(call: DaemonCall, repository: Repository, map: TicketMap): Promise<Opening[]> {
  const bases = stacking(map.tickets);
  const planned = new Map<string | null | undefined, Opening>();
  for (const ticket of map.tickets) {
    call.progress(`checking ${ticket.id}`);
    const { opening } = await planOpening(call, {
      goal: goalOf(map, ticket),
      title: ticket.title,
      repo: repository.root,
      builders: ticket.members ?? 1,
      roles: rolesOf(call.home, ticket.id, ticket.roles),
    });
    const blocker = planned.get(bases.get(ticket.id));
    planned.set(ticket.id, blocker ? { ...opening, after: blocker.id, awaitsCut: true } : opening);
  }
  call.signal.throwIfAborted();
  return [...planned.values()];
}

/** One line of the journal decides all of them, so approving again finishes what a crash cut short. */
async function approve(call: DaemonCall, repository: Repository, name: string): Promise<Envelope> {
  const { home, factory, env } = call;
  const planned = approvalOf(home, repository, name)
    ? []
    : await plannedOpenings(call, repository, readMap(repository, name));
  // Asked again, as another call may have approved it meanwhile.
  const earlier = approvalOf(home, repository, name);
  if (!earlier) mapJournal(home, repository).append({ type: "proposal-approved", name, openings: planned });
  const openings = earlier?.openings ?? planned;
  for (const opening of openings)
    if (!findChannel(home, opening.id)) factory.open({ type: "opened", opening, staffing: null }, env);
  const channels = openings.map(({ id }) => viewOf(factory.channel(id)));
  const lines = [
    earlier
      ? `${name} was approved already, and edits since then open nothing.`
      : `Opened ${count(openings.length, "channel")}, and armed none.`,
    ...openings.map(({ id, after }) => `  ${id}${after ? `, on ${after}` : ""}`),
  ];
  const next = earlier ? ["wayari graph"] : openings.map(({ id }) => `wayari arm ${id}`);
  return ok("approved", lines.join("\n"), { channels }, next);
}

function fromFindings(call: DaemonCall, word: string): Envelope {
  const { id, goal, repository } = call.factory.channel(word);
  // A hunt goes on after a map of it is approved, so each later map has a name of its own, and only what is left.
  const approved: Opening[][] = [];
  const nextName = (): string => (approved.length === 0 ? id : `${id}-${approved.length + 1}`);
  for (let last; (last = approvalOf(call.home, repository, nextName()));) approved.push(last.openings);
  const open = findingsOf(call.home, repository).filter(({ channel }) => channel === id);
  if (open.length === 0) refuse("no-findings", `${id} has no open findings.`, "wayari findings");
  const tickets = ticketsFor(
    open.filter((found) => !approved.flat().some((one) => one.goal.includes(findingLine(found)))),
  );
  if (tickets.length === 0)
    refuse("no-findings", `Every open finding of ${id} has its channel already.`, "wayari graph");
  const map = {
    name: nextName(),
    goal: `Mend what this hunt found: ${headline(goal, 1000)}`,
    tickets: tickets.slice(0, MOST_TICKETS),
  };
  const over = tickets.length - MOST_TICKETS;
  const note =
    over > 0
      ? `A map takes ${MOST_TICKETS} tickets, so it leaves out ${count(over, "file")}. Once it is approved, --from drafts the rest.`
      : undefined;
  return chart(call, repository, checkedMap(map, "The map of these findings", "wayari findings"), note);
}

export const propose = defineVerb({
  runsIn: "daemon",
  input: {
    map: optionalText("The map's name, if several wait."),
    approve: flag("Open its channels, unarmed."),
    from: optionalText("Draft it from this hunt's findings."),
    repo: repoField,
  },
  positionals: ["map"],
  async inCaller({ map, approve: approves, from, repo }, call, send) {
    if (approves || from !== undefined) return send();
    const { repository } = await placeOf(call, repo);
    return shown(call, repository, readMap(repository, chosenMap(call, repository, map)));
  },
  async run({ map, approve: approves, from, repo }, call) {
    if (from !== undefined && (approves || map))
      wrongCall(
        "usage",
        "--from drafts a proposal for you to read first, and names it itself.",
        "wayari propose --help",
      );
    if (from !== undefined) return fromFindings(call, from);
    const { repository } = await placeOf(call, repo);
    const name = chosenMap(call, repository, map);
    return approves ? approve(call, repository, name) : shown(call, repository, readMap(repository, name));
  },
});

export const map = defineVerb({
  runsIn: "daemon",
  input: { map: prose("The map as YAML or JSON, or - to read it from standard input.") },
  positionals: ["map"],
  fromStandardInput: "map",
  run({ map: text }, call) {
    const again = "wayari map -";
    const checked = checkedMap(parsedYaml(text, "The map", again), "The map", again);
    return chart(call, liveShiftOf(call).channel.repository, checked);
  },
});
