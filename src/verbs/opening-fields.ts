/** The flags of the verbs that open or arm a channel. Apart from their code, which a command leaves to the daemon. */

import * as z from "zod/mini";
import { PIPELINES, type Pipeline } from "../core/channel/pipeline.ts";
import { described, flag, optionalText, prose, repoField } from "./verb.ts";

const MOST_DAYS = 21;

function span(perDay: number, description: string): z.ZodMiniOptional<z.ZodMiniNumber> {
  const checked = z
    .number()
    .check(
      z.gt(0, "a clock must be more than zero; leave it out to run until the work is done"),
      z.lte(MOST_DAYS * perDay, `a clock can be ${MOST_DAYS} days at most`),
    );
  return described(z.optional(checked), description);
}

export const allowanceFields = {
  hours: span(24, "Stop the crew after this many hours."),
  minutes: span(24 * 60, "Stop the crew after this many minutes. With --hours, the two add up."),
  limit: described(
    z.optional(z.union([z.string(), z.number()])),
    "Stop the crew at this spend: dollars, such as 20, or a share of the week's quota, such as 15%.",
  ),
};

export type AllowanceInput = z.output<z.ZodMiniObject<typeof allowanceFields>>;

/** Each member is a checkout, an install and a live agent. */
const MOST_MEMBERS = 8;
const MEMBERS_HINT = `it must be a whole number from 1 to ${MOST_MEMBERS}`;

export const crewFields = {
  goal: z.optional(prose("What the change is for, or - to read it from standard input.")),
  issue: optionalText("Take the goal from this issue: a number or a URL."),
  hunt: flag("Only read, and file findings in place of a change."),
  members: described(
    z.optional(z.int(MEMBERS_HINT).check(z.gte(1, MEMBERS_HINT), z.lte(MOST_MEMBERS, MEMBERS_HINT))),
    "How many builders share the task. The default is one.",
  ),
  role: described(z.optional(z.array(z.string())), "A role for the builders to wear. Give up to three, in order."),
  pipeline: described(
    z.optional(z.enum(Object.keys(PIPELINES) as Pipeline[])),
    "small, the default, or full: plan, build, harden.",
  ),
};

export const openingFields = {
  goal: prose("What the change is for."),
  repo: repoField,
  after: optionalText("Stack it on this channel: cut from its branch, and merge after it."),
  base: optionalText("The branch to cut from and merge into, in place of the default branch."),
  forge: described(z.optional(z.literal("local")), "local: keep everything on this machine, whatever the remote is."),
};
export const startFields = {
  ...openingFields,
  ...crewFields,
  ...allowanceFields,
  no_follow: flag("Start no shift for red CI, a conflict, a blocking finding or a review."),
  model: optionalText("Pin the builder's model, in place of routing."),
};
