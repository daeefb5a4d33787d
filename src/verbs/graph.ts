import { resolve } from "node:path";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { changeSentence } from "../core/ship/receipts.ts";
import { mergeOrderOf, unmergedBlocker } from "../core/ship/stacks.ts";
import type { Channel } from "../core/channel/channel.ts";
import { standingOf } from "../core/channel/view.ts";
import { channelsWhere } from "../store/digests.ts";
import { defineVerb, repoField, type Call } from "./verb.ts";

/** The live channels of one repository, in the order that they should merge. */
export async function channelsInOrder({ home, cwd, env }: Call, repo = "."): Promise<Channel[]> {
  const { repository } = await (await import("../checkout/repository.ts")).locateRepository(resolve(cwd, repo), env);
  return mergeOrderOf(
    channelsWhere(
      home,
      ({ hasEnded, kind, commonDir }) => !hasEnded && !kind && commonDir === repository.commonDir,
      "unsettled",
    ),
  );
}

export const graph = defineVerb({
  runsIn: "caller",
  input: { repo: repoField },
  async run({ repo }, call) {
    const order = (await channelsInOrder(call, repo)).map((channel) => {
      const change = channel.changes[channel.readyHead ?? channel.head];
      const { state } = standingOf(channel);
      return { id: channel.id, state, after: unmergedBlocker(channel), change: change ? changeSentence(change) : null };
    });
    const rows = order.map(({ id, state, after, change }, index) => [
      `${index + 1}.`,
      id,
      state,
      [change, after && `after ${after}`].filter(Boolean).join(", "),
    ]);
    const next = order.some(({ state }) => state === "ready") ? ["wayari merge --all-green"] : [];
    return ok("graph", columns(rows) || "No live channels in this repository.", { channels: order }, next);
  },
});
