/** What a hunter may call from its seat. */

import * as z from "zod/mini";
import { worktreeOf } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { pathAndLine } from "../core/knowledge/findings.ts";
import { refuse } from "../core/refusal.ts";
import { pinSighting } from "../dispatch/hunter.ts";
import { findingFields, MOST_FINDINGS, placeNamed } from "./reviewer.ts";
import { handIn, liveShiftOf } from "./sitting.ts";
import { defineVerb, prose } from "./verb.ts";

export const finding = defineVerb({
  runsIn: "daemon",
  input: findingFields,
  positionals: ["place", "text"],
  takesSentence: true,
  async run({ place, text, severity, cites }, call) {
    const { channel, shift } = liveShiftOf(call);
    const context = call.factory.context(channel.id, call.signal);
    const where = await placeNamed(context, worktreeOf(channel, shift), shift.startCommit, place);
    const { redactor } = await (await import("../checkout/workshop.ts")).workshopOf(context);
    const sighting = { ...where, severity, text: await redactor.mask(cites ? `${text}\nCites: ${cites}` : text) };
    const { sighted } = liveShiftOf(call).channel;
    if (sighted.length >= MOST_FINDINGS)
      refuse("too-many-findings", `A pass takes ${MOST_FINDINGS} findings at most.`, "wayari done");
    pinSighting(call.home, channel, sighting, "a hunter", shift.startCommit);
    if (!sighted.some((other) => pathAndLine(other) === pathAndLine(sighting) && other.text === sighting.text))
      context.record({ type: "sighted", sighting });
    return ok("filed", `Filed on ${pathAndLine(sighting)}. When you have no more, run wayari done.`, {});
  },
});

export const done = defineVerb({
  runsIn: "daemon",
  input: { summary: z.optional(prose("Where you looked, in a sentence or two.")) },
  async run({ summary = null }, call) {
    const { channel, shift } = liveShiftOf(call);
    await (await import("../shift/reading.ts")).requireUntouched(call.factory.context(channel.id, call.signal), shift);
    return handIn(call, { kind: "reviewed", summary }, shift.startCommit);
  },
});
