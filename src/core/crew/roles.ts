/** Roles are standing instructions. A stance says whether one writes code, and that is the rule that is enforced. */

import { section } from "../markdown.ts";
import { didYouMean } from "../nearest.ts";
import { wrongCall } from "../refusal.ts";
import { ARCHETYPES, type Stance } from "./role-catalogue.ts";

export interface Role {
  name: string;
  archetype: string;
  /** Null for a person's own, which stacks with anything. */
  stance: Stance | null;
  summary: string;
  text: string;
}

type Worn = Pick<Role, "name" | "text">;

export const MOST_ROLES = 3;

export const SHIPPED_ROLES: Role[] = Object.entries(ARCHETYPES).flatMap(([archetype, { stance, roles }]) =>
  Object.entries(roles).map(([name, [summary, text]]) => ({ name, archetype, stance, summary, text })),
);

export function roleNamed(name: string, roles: readonly Role[] = SHIPPED_ROLES): Role {
  const role = roles.find((candidate) => candidate.name.toLowerCase() === name.trim().toLowerCase());
  if (role) return role;
  const hint = didYouMean(
    name,
    roles.map((known) => known.name),
  );
  return wrongCall("unknown-role", `No role is named "${name}".${hint}`, "wayari roles");
}

/** The roles of a seat that takes `stance`, in the order given. */
export function wear(names: readonly string[], stance: Stance, roles: readonly Role[]): Worn[] {
  const worn = [...new Set(names.map((name) => roleNamed(name, roles)))];
  if (worn.length > MOST_ROLES)
    wrongCall(
      "too-many-roles",
      `An agent wears ${MOST_ROLES} roles at most, and you named ${worn.length}.`,
      "wayari roles",
    );
  const [writer, reader] = (["writes", "reads"] as const).map((wanted) => worn.find((role) => role.stance === wanted));
  const clash = (message: string): never => wrongCall("stance-clash", message, "wayari roles");
  if (writer && reader)
    clash(`${writer.name} writes code and ${reader.name} only reads, so one agent cannot wear both.`);
  if (reader && stance === "writes") clash(`${reader.name} only reads, so a builder cannot wear it.`);
  if (writer && stance === "reads") clash(`${writer.name} writes code, so a reading seat cannot wear it.`);
  return worn.map(({ name, text }) => ({ name, text }));
}

/** The part of a task file that comes ahead of the task. */
export function rolesSection(worn: readonly Worn[]): string {
  return section(
    "## How you work",
    worn.length > 1 && "Where these roles disagree, the earlier one wins.",
    ...worn.map(({ name, text }) => `### ${name}\n\n${text}`),
  );
}
