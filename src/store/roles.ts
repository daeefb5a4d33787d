/** The roles that a person wrote, in roles.json. */

import * as z from "zod/mini";
import { parseJsonFile } from "../core/json-file.ts";
import { refuse } from "../core/refusal.ts";
import { SHIPPED_ROLES, type Role } from "../core/crew/roles.ts";
import { headline } from "../core/text.ts";
import { validate } from "../core/validate.ts";
import { editLine } from "../system/programs.ts";
import type { Home } from "./home.ts";
import { readWritten } from "./written.ts";

const FORM = 'write each role as "name": "its paragraph"';
const schema = z.record(
  z.string(),
  z
    .string(FORM)
    .check(
      z.trim(),
      z.minLength(1, "a role needs a paragraph"),
      z.maxLength(10_000, "a role must be at most 10,000 characters"),
      z.regex(/^[^\uFFFD]*$/, "the file must be saved as UTF-8"),
    ),
  FORM,
);

export function allRoles(home: Home): Role[] {
  const path = home.path("roles.json");
  const edit = editLine(path);
  const value = parseJsonFile(readWritten(path) ?? "", path, "bad-roles", edit);
  const roles = [...SHIPPED_ROLES];
  for (const [name, text] of Object.entries(validate(schema, value, path, "bad-roles", edit))) {
    const bad = (cause: string): never => refuse("bad-roles", `${path} has a role named "${name}", ${cause}.`, edit);
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_ -]{0,39}(?<! )$/u.test(name))
      bad("and a name is up to 40 letters, digits, spaces and dashes");
    if (roles.some((role) => role.name.toLowerCase() === name.toLowerCase())) bad("and that name is taken");
    roles.push({ name, archetype: "yours", stance: null, summary: headline(text, 70), text });
  }
  return roles;
}
