/** What approving a map would open. Every figure comes from records. */

import { agentNamed } from "../agents/registry.ts";
import { columns } from "../core/columns.ts";
import { stacking, type TicketMap } from "../core/dispatch/maps.ts";
import { blocks } from "../core/markdown.ts";
import { wear } from "../core/crew/roles.ts";
import { routeBuilder } from "../core/crew/routing.ts";
import { forecastFor, forecastSentence, type Forecast } from "../core/money/spend.ts";
import { Refused } from "../core/refusal.ts";
import { count, headline, indented, listed } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import type { Home } from "../store/home.ts";
import { readLead } from "../store/lead.ts";
import { readPlan } from "../store/plan.ts";
import { allRoles } from "../store/roles.ts";
import { readSettings } from "../store/settings.ts";
import { spendHistory } from "../store/spends.ts";
import { mapFolder } from "./maps.ts";

export interface Proposal {
  name: string;
  goal: string;
  folder: string;
  tickets: {
    id: string;
    title: string;
    after: string[];
    stacksOn: string | null;
    builders: number;
    roles: string[];
    model: string | null;
    forecast: Forecast | null;
  }[];
}

export function rolesOf(home: Home, ticket: string, names: readonly string[] = []): ReturnType<typeof wear> {
  const known = allRoles(home);
  try {
    return wear(names, "writes", known);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    throw new Refused({ ...error.refusal, message: `In the ticket ${ticket}: ${error.message}` }, error.status);
  }
}

export function proposalOf(home: Home, repository: Repository, { name, goal, tickets }: TicketMap): Proposal {
  const lead = readLead(home);
  const staffing = lead && {
    ...lead,
    lead: lead.model,
    cheapest: agentNamed(lead.agent, readSettings(home)).cheapest,
    pinned: null,
  };
  const bases = stacking(tickets);
  const plan = readPlan(home);
  const history = spendHistory(home, plan);
  return {
    name,
    goal,
    folder: mapFolder(repository, name),
    tickets: tickets.map(({ id, title, after = [], members = 1, roles = [] }) => {
      const crew = Array.from({ length: members }, () => ({ name: "", worktree: "" }));
      return {
        id,
        title,
        after,
        stacksOn: bases.get(id) ?? null,
        builders: members,
        roles: rolesOf(home, id, roles).map((role) => role.name),
        model: staffing && routeBuilder(staffing, { reds: 0, stalls: 0 }).model,
        forecast: forecastFor({ id: "", repository, pipeline: "small", crew, staffing }, history, plan),
      };
    }),
  };
}

export function proposalText({ name, goal, folder, tickets }: Proposal, isApproved: boolean): string {
  const rows = tickets.flatMap(({ id, title, stacksOn, builders, roles, model, forecast }) => [
    [id, headline(title, 200)],
    [
      "",
      `On ${stacksOn ?? "the trunk"}. ${count(builders, "builder")}${roles.length > 0 ? ` as ${listed(roles)}` : ""}${model ? ` on ${model}` : ""}, then a reviewer.`,
    ],
    ["", forecast ? forecastSentence(forecast) : "Cost unknown: no channel like it has a recorded spend here."],
  ]);
  return blocks(
    `${name} proposes ${count(tickets.length, "channel")}. ${headline(goal, 300)}\n${indented(columns(rows))}`,
    isApproved
      ? `It is approved already, so editing it opens and changes nothing. Speak to a channel with wayari say, or put new tickets in a folder beside ${folder}.`
      : `You may edit it in ${folder}. Approving opens the channels and arms none.`,
  );
}
