import * as z from "zod/mini";
import { workshopOf } from "../checkout/workshop.ts";
import { requireBranch } from "../core/channel/decide-reading.ts";
import { ok } from "../core/envelope.ts";
import { channelBranch } from "../core/names.ts";
import { draftSkill } from "../core/knowledge/promotion.ts";
import { refuse } from "../core/refusal.ts";
import { viewOf } from "../core/channel/view.ts";
import { SKILLS_FOLDER } from "../knowledge/skills.ts";
import { moveCheckout, requireOnBranch } from "../ship/channel-checkout.ts";
import { commitFiles, subjectStyle } from "../system/git-commits.ts";
import { channelHere } from "./answers.ts";
import { channelField, defineVerb, described } from "./verb.ts";

export const promote = defineVerb({
  runsIn: "daemon",
  input: {
    channel: channelField,
    as: described(
      z
        .string()
        .check(
          z.regex(
            /^[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?$/,
            "it must be lower-case letters, digits and hyphens, 64 at most",
          ),
        ),
      "The skill's name.",
    ),
  },
  positionals: ["channel"],
  async run({ channel: word, as: name }, call) {
    const { factory } = call;
    const channel = requireBranch(channelHere(call, word));
    const { id, step } = channel;
    const isAtRest =
      step === "work" || step === "ready" || (step !== "prepare" && (channel.hold !== null || channel.stopped));
    if (!isAtRest || channel.mergeOrder)
      refuse(
        "busy",
        `${id} is being gated or shipped, so its branch cannot take a commit just now.`,
        `wayari open ${id}`,
        `wayari promote ${id} --as ${name}`,
      );

    const context = factory.context(id, call.signal);
    const { checkouts, redactor, trunk } = await workshopOf(context);
    const checkout = await checkouts.ensure(channel.checkout, channelBranch(id), channel.head);
    const path = `${SKILLS_FOLDER}/${name}/SKILL.md`;
    await requireOnBranch(checkout, id);
    const [head, subject] = await Promise.all([checkout.commitOf("HEAD"), subjectStyle(checkout, trunk.commit)]);
    if ((await checkout.fileAt(head, path)) !== null)
      refuse("skill-exists", `${path} is already there.`, `wayari promote ${id} --as ${name}-2`);

    const commit = await commitFiles(
      checkout,
      head,
      { [path]: draftSkill(await redactor.maskAll(channel), name) },
      subject(`Draft the skill ${name}`, "docs"),
    );
    await moveCheckout(checkout, commit);

    // A channel that is still at work takes the commit to its next gate by itself.
    const heads = Object.fromEntries(
      channel.members.flatMap(({ name: member, doneHead }) => (doneHead ? [[member, doneHead]] : [])),
    );
    const now =
      step === "ready" && !channel.hold
        ? factory.record(id, { type: "ship-asked", full: false, heads })
        : factory.channel(id);
    const message = `Committed ${path} on ${channelBranch(id)}, to be gated like any other commit. "Do this next time" is yours to write, in ${checkout.dir}.`;
    const view = viewOf(now);
    return ok("promoted", message, { channel: view, path, commit }, view.next);
  },
});
