import type { Agent } from "../agents/agent.ts";
import type { RepositoryConfig } from "../core/config.ts";
import type { Env } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { sandboxFault } from "../shift/sandbox.ts";

/** Says that the agent's sandbox is on, or refuses with why it is off. */
export async function sandboxStanding(agent: Agent, config: RepositoryConfig, env: Env): Promise<string> {
  const off = `The sandbox of ${agent.name} is off.`;
  if (config.sandbox === false) refuse("no-sandbox", `${off} This repository sets "sandbox": false.`);
  const fault = await sandboxFault(agent, env);
  return fault ? refuse(fault.reason, `${off} ${fault.message}`, ...fault.next) : `The sandbox of ${agent.name} is on.`;
}
