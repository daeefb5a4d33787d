import { refuse } from "../core/refusal.ts";
import { findProgram } from "../system/process.ts";
import type { Agent } from "./agent.ts";

/** Any CLI, from an entry under `agents` in settings.json. */
export function commandAgent(name: string, command: readonly string[]): Agent {
  const [program = ""] = command;
  return {
    name,
    models: [],
    cheapest: null,
    probe: null,
    hooks: null,
    async requireReady(env) {
      // A relative path means a file of the seat's checkout, which does not exist yet.
      if (/^[^/].*\//.test(program) || findProgram(program, env)) return;
      refuse(
        "no-agent",
        `The agent ${name} runs ${program}, which is not installed, or not on the PATH.`,
        "wayari doctor",
      );
    },
    commandLine: ({ model, prompt }) =>
      command.map((word) =>
        word.replace(/\{(model|prompt)\}/g, (_whole, key: string) => (key === "model" ? model : prompt)),
      ),
  };
}
