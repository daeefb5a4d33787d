import * as z from "zod/mini";
import type { ShiftOutcome } from "../core/channel/channel.ts";
import { refuse } from "../core/refusal.ts";
import { handIn, liveShiftOf } from "./sitting.ts";
import { defineVerb, prose } from "./verb.ts";

export const done = defineVerb({
  runsIn: "daemon",
  input: {
    summary: z.optional(prose("What you changed, in a sentence or two.")),
    doubt: z.optional(prose("What a reader should look at twice.")),
    no_change: z.optional(prose("Why nothing needs changing. A person then decides.")),
  },
  async run({ summary = null, doubt = null, no_change: why }, call) {
    const { channel, shift } = liveShiftOf(call);
    // The shim loads this file too, and has no use for git.
    const { inspectWork } = await import("../shift/done.ts");
    const { head, changed } = await inspectWork(call.factory.context(channel.id, call.signal), shift);
    if (changed && why) refuse("has-changes", "You committed changes in this shift, so hand them in.", "wayari done");
    if (!changed && !why)
      refuse("no-change", "Not done: nothing has changed since your shift started.", "wayari done --no-change '<why>'");
    const outcome: ShiftOutcome = why ? { kind: "no-change", why } : { kind: "done", head, summary, doubt };
    return handIn(call, outcome, head);
  },
});
