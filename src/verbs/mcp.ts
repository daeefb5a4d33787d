import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { allTools } from "./tools.ts";
import { defineVerb, flag } from "./verb.ts";

export const mcp = defineVerb({
  runsIn: "caller",
  input: { tools: flag("List the tools, in place of serving them.") },
  async run({ tools: list }, { faces }) {
    if (!list) return faces.mcp();
    const tools = await allTools();
    return ok("tools", columns(tools.map(({ name, description }) => [name, description])), { tools });
  },
});
