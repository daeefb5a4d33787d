import * as z from "zod/mini";
import { isTaken } from "../core/channel.ts";
import { actionRequired } from "../core/envelope.ts";
import { headMoved } from "../core/merge-rules.ts";
import { channelBranch } from "../core/names.ts";
import type { Refusal } from "../core/refusal.ts";
import { short } from "../core/text.ts";
import { viewOf } from "../core/view.ts";
import { channelAnswer, follow, liveChannel, type ChannelAnswer } from "./answers.ts";
import { shownCommit } from "./review.ts";
import { channelField, defineVerb, described, flag } from "./verb.ts";

export const merge = defineVerb({
  runsIn: "daemon",
  input: {
    channel: channelField,
    head: described(
      z.optional(z.string().check(z.regex(/^[0-9a-f]{7,64}$/i, "it must be a commit id of 7 or more hex digits"))),
      "Merge only at this commit. The default is the one that review last showed you.",
    ),
    on_local_gate: flag("Merge although the forge never started its checks."),
  },
  positionals: ["channel"],
  async run({ channel: word, head, on_local_gate: onLocalGate = false }, call) {
    const { factory } = call;
    const found = factory.channel(word);
    const { id } = found;
    if (found.ending?.kind === "merged") return channelAnswer(found, "merged", `${id} is already merged.`);
    factory.useEnvironment(id, call.env, "tokensOnly");
    const tip = await factory.context(id, call.signal).git.findCommit(`refs/heads/${channelBranch(id)}`);

    const channel = liveChannel(call, id);
    const { readyHead } = channel;
    const refused = (refusal: Refusal): ChannelAnswer =>
      actionRequired(refusal, { channel: viewOf(factory.channel(id)) });
    if (!readyHead) {
      const { state, activity, next } = viewOf(channel);
      return refused({
        reason: "not-ready",
        message: `${id} has not passed a gate and shipped, so nothing merged. It is ${state}: ${activity}`,
        next,
      });
    }
    const pinned = head?.toLowerCase() ?? shownCommit(call.home, id) ?? readyHead;
    if (!head && channel.step !== "ready" && channel.words.length > channel.wordsShipped) {
      const message = `You asked ${id} for a change that has not shipped yet, so nothing merged. Name the commit to merge without it.`;
      return refused({
        reason: "change-pending",
        message,
        next: [...viewOf(channel).next.slice(0, 1), `wayari merge ${id} --head ${readyHead}`],
      });
    }
    if (!readyHead.startsWith(pinned)) return refused(headMoved(id, pinned, readyHead, `wayari review ${id}`));
    // A crew's follow-up may be under way, and what shipped stays mergeable. A person's own commits would be left behind.
    if (tip && tip !== readyHead && (channel.step === "ready" || isTaken(channel)))
      return refused(headMoved(id, readyHead, tip, `wayari ship ${id}`));

    if (!channel.mergeOrder) factory.record(id, { type: "merge-ordered", order: { head: readyHead, onLocalGate } });
    const after = await follow(call, id, ({ mergeOrder }) => mergeOrder === null);
    if (after.ending?.kind === "merged")
      return channelAnswer(
        after,
        "merged",
        `Merged ${id} into ${after.trunk.branch} as ${short(after.ending.commit)}.${channel.step === "ready" ? "" : ` Its crew's work since ${short(readyHead)} did not merge, and stays on the agent branches.`}`,
      );
    return refused(
      after.mergeRefusal ?? {
        reason: "stopped",
        message: `${id} was stopped before it merged.`,
        next: [`wayari status ${id}`],
      },
    );
  },
});
