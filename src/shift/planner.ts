/** The first seat of the full pipeline. It reads the code on the lead's model, and hands in a plan. */

import { blocks, fenced, section } from "../core/markdown.ts";
import { PLAN_FORM } from "../core/crew/plan.ts";
import { roleNamed, rolesSection } from "../core/crew/roles.ts";
import { count } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { beginReading } from "./reading.ts";

export async function beginPlanning(context: ChannelContext): Promise<void> {
  const { staffing, goal, words, members, head } = context.channel;
  if (!staffing) return;
  const task = blocks(
    "# Task for planner",
    rolesSection([roleNamed("planner")]),
    section("## Goal", fenced(goal)),
    section("## What the person said", ...words.map(({ text }) => fenced(text))),
    section(
      "## What to hand in",
      `Read the code that the goal touches, then write a plan for ${count(members.length, "builder")} who will not have seen it. Say what changes, in what order, and how a test would show that it works.`,
      members.length > 1 &&
        `Share the files out by name, one owner each: ${members.map(({ name }) => name).join(", ")}.`,
      PLAN_FORM,
      fenced("wayari done --plan - <<'PLAN'\n<the plan>\nPLAN"),
    ),
  );
  await beginReading(context, {
    seat: "planner",
    member: "planner",
    commit: head,
    agent: staffing.agent,
    model: staffing.lead,
    routing: "the lead's model, which plans",
    task,
  });
}
