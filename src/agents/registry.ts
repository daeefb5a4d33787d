import { didYouMean } from "../core/nearest.ts";
import { wrongCall } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import type { Settings } from "../store/settings.ts";
import type { Agent } from "./agent.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { commandAgent } from "./command.ts";

export const DEFAULT_AGENT = claudeCode.name;

export function allAgents({ agents = {} }: Settings): Agent[] {
  const own = Object.entries(agents).map(([name, { command }]) => commandAgent(name, command));
  return [...[claudeCode, codex].filter(({ name }) => !Object.hasOwn(agents, name)), ...own];
}

export function agentNamed(name: string, settings: Settings): Agent {
  const agents = allAgents(settings);
  const names = agents.map((agent) => agent.name);
  const hint =
    didYouMean(name, names) || ` This machine knows ${listed(names)}; settings.json adds others under "agents".`;
  return (
    agents.find((agent) => agent.name === name) ??
    wrongCall("unknown-agent", `No agent is named "${name}".${hint}`, "wayari lead")
  );
}
