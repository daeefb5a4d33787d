/** The agents whose spend can be read. It stands apart from the adapters, so that the warden loads none of them. */

import { claudeMetering } from "./claude-code-usage.ts";
import { codexMetering } from "./codex-transcript.ts";
import type { Metering } from "./meter.ts";

const METERINGS = new Map<string, Metering>([
  ["claude", claudeMetering],
  ["codex", codexMetering],
]);

/** A command agent has no hooks, and no meter under any name. */
export function meteringOf(agent: string, hasHooks: boolean): Metering | null {
  return (hasHooks && METERINGS.get(agent)) || null;
}
