import * as z from "zod/mini";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { roleNamed } from "../core/crew/roles.ts";
import { allRoles } from "../store/roles.ts";
import { defineVerb, described } from "./verb.ts";

export const roles = defineVerb({
  runsIn: "caller",
  input: {},
  run(_input, { home }) {
    const all = allRoles(home);
    const rows = all.map(({ name, archetype, stance, summary }) => [name, archetype, stance ?? "", summary]);
    return ok("roles", columns(rows), { roles: all }, ["wayari role debugger"]);
  },
});

export const role = defineVerb({
  runsIn: "caller",
  input: { name: described(z.string(), "The role's name.") },
  positionals: ["name"],
  run({ name }, { home }) {
    const found = roleNamed(name, allRoles(home));
    return ok("role", `${found.name} (${found.archetype}, ${found.stance ?? "no stance"})\n\n${found.text}`, {
      role: found,
    });
  },
});
