/** What `start` takes beyond a goal: who works on it, wearing what, through which stages. */

import { resolve } from "node:path";
import type * as z from "zod/mini";
import { agentNamed } from "../agents/registry.ts";
import { locateRepository } from "../checkout/repository.ts";
import type { Channel, Staffing } from "../core/channel/channel.ts";
import { workEnvironment } from "../core/environment.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { wear } from "../core/crew/roles.ts";
import { routeBuilder } from "../core/crew/routing.ts";
import { listed } from "../core/text.ts";
import { goalFromIssue } from "../forge/issues.ts";
import { findTrunk } from "../forge/trunk.ts";
import { sandboxFault } from "../shift/sandbox.ts";
import { allRoles } from "../store/roles.ts";
import { readSettings } from "../store/settings.ts";
import type { OpeningRequest } from "./opening.ts";
import type { crewFields } from "./opening-fields.ts";
import type { Call } from "./verb.ts";

type CrewInput = z.output<z.ZodMiniObject<typeof crewFields>> & Omit<OpeningRequest, "goal" | "builders">;

export async function crewRequest(call: Call, input: CrewInput): Promise<OpeningRequest> {
  const roles = input.role ? wear(input.role, input.hunt ? "reads" : "writes", allRoles(call.home)) : [];
  const goal = [input.goal, input.issue !== undefined && (await issueGoal(call, input.issue, input))]
    .filter(Boolean)
    .join("\n\n");
  if (!goal) wrongCall("usage", "wayari start needs <goal>, or --issue.", "wayari start --help");
  if (!input.hunt) return { ...input, goal, roles, builders: input.members ?? 1 };
  const stray = (["members", "pipeline", "after"] as const).find((key) => input[key] !== undefined);
  if (stray)
    wrongCall("usage", `A hunt is one seat that reads the trunk, so it takes no --${stray}.`, "wayari start --help");
  return { ...input, goal, roles, builders: 0, kind: "hunt" };
}

async function issueGoal(
  { home, cwd, env }: Call,
  issue: string,
  { repo = ".", base }: { repo?: string | undefined; base?: string | undefined },
): Promise<string> {
  const { network } = readSettings(home).timers;
  const { repository, git } = await locateRepository(resolve(cwd, repo), env);
  const { forge } = await findTrunk(git.at(repository.root), { base }, network);
  if (forge.kind === "local")
    refuse(
      "no-issues",
      "--issue reads from GitHub, Gitea or Forgejo, and this repository has no remote there.",
      'wayari start "<goal>"',
    );
  return goalFromIssue(git, forge, issue, network);
}

/** Who will work on what. */
export function crewLines({ members, roles = [], pipeline, kind }: Channel, staffing: Staffing): string[] {
  if (kind) return [`Its hunter is ${staffing.agent} on ${staffing.pinned ?? staffing.lead}, and only reads.`];
  const { model, routing } = routeBuilder(staffing, { reds: 0, stalls: 0 });
  const who = members.length > 1 ? `Its ${members.length} builders are` : "Its builder is";
  return [
    ...(pipeline === "full"
      ? [`Its planner is ${staffing.agent} on ${staffing.lead}, and a test-writer hardens the build.`]
      : []),
    `${who} ${staffing.agent} on ${model}: ${routing}.`,
    ...(roles.length > 0 ? [`Roles: ${listed(roles.map(({ name }) => name))}.`] : []),
  ];
}

/** A sandbox that cannot run is never off in silence. */
export async function sandboxNote({ home, env }: Call, staffing: Staffing): Promise<string[]> {
  const agent = agentNamed(staffing.agent, readSettings(home));
  const fault = agent.requireSandbox && (await sandboxFault(agent, workEnvironment(env, null)));
  return fault ? [`The sandbox of ${agent.name} is off. ${fault.message} (${fault.next.join(", ")})`] : [];
}
