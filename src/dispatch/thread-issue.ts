/** A hunt has no pull request, so what it found goes to one issue. Safe to repeat. */

import { workshopOf } from "../checkout/workshop.ts";
import { huntSentence } from "../core/channel/decide-reading.ts";
import { pathAndLine } from "../core/knowledge/findings.ts";
import { newIn } from "../core/dispatch/hunts.ts";
import { blocks, fenced, inert, section } from "../core/markdown.ts";
import { headline } from "../core/text.ts";
import { forgeOf } from "../forge/registry.ts";
import type { ChannelContext } from "../store/channel-context.ts";

export async function keepThreadIssue(context: ChannelContext): Promise<void> {
  const { channel, record } = context;
  const { talk } = forgeOf(context);
  const { trunk, redactor } = await workshopOf(context);
  let issue = channel.threadIssue;
  if (talk && trunk.config.github?.thread !== false) {
    // Masked before it is laid out, so that cutting a long text cannot split a secret.
    const { goal, passes } = await redactor.maskAll({ goal: channel.goal, passes: channel.passes });
    const body = blocks(
      fenced(goal),
      `So far: ${huntSentence(channel)}.`,
      ...passes.map((pass, index) =>
        section(
          `### Pass ${index + 1}, by ${pass.by}`,
          ...newIn([pass]).map((found) => fenced(`${found.severity} ${pathAndLine(found)}: ${found.text}`)),
          newIn([pass]).length === 0 && "Nothing new.",
        ),
      ),
    );
    issue = await talk.keepIssue(channel.id, issue, { title: inert(`Wayari thread: ${headline(goal, 200)}`), body });
  }
  record({ type: "passes-told", passes: channel.passes.length, issue });
}
