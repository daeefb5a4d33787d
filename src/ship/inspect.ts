/** Finds out, with no model, what a grant and a reader need to know about the commit that ships. */

import type { Workshop } from "../checkout/workshop.ts";
import { baseOf } from "../core/channel/channel.ts";
import { namesInGoal, type Inspection } from "../core/ship/inspection.ts";
import { filePatches, weakenedTests } from "../core/ship/patch.ts";
import { diffOf } from "../review/diff.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { behaviourDiff } from "./behaviour.ts";

export async function inspect(context: ChannelContext, workshop: Workshop, head: string): Promise<Inspection> {
  const { channel, record } = context;
  const base = baseOf(channel, head);
  const known = channel.inspections[head];
  if (known?.base === base && known.surfaces.every(({ state }) => state !== "failed")) return known;
  const [diff, bare, surfaces] = await Promise.all([
    diffOf(context, head),
    diffOf(context, head, "--unified=0", "--binary"),
    behaviourDiff(context, workshop, base, head),
  ]);
  const inspection: Inspection = {
    ...(await workshop.redactor.maskAll({
      surfaces,
      missing: namesInGoal(await workshop.redactor.mask(channel.goal)).filter((name) => !diff.includes(name)),
      weakened: weakenedTests(filePatches(diff)),
    })),
    base,
    // git's own patch id overlooks white space, which some languages do not.
    patch: fingerprint(bare.replace(/^(?:index |@@ ).*\n/gm, "")),
  };
  record({ type: "inspected", head, inspection });
  return inspection;
}
