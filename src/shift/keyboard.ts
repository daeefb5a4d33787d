/** Everything that Wayari types into a pane. */

import { agentNamed } from "../agents/registry.ts";
import { REMINDER } from "../core/briefing.ts";
import { shiftNumbered } from "../core/channel.ts";
import { sessionName } from "../core/names.ts";
import { headline, lastLines, printable } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { wordsLabel } from "./signals.ts";

/** Types the next of the person's messages. */
export async function typeWords({ channel, tmux, record }: ChannelContext, number: number): Promise<void> {
  const shift = shiftNumbered(channel, number);
  const words = shift.wordsTyped + 1;
  const text = printable(channel.words[shift.wordsTyped]?.text ?? "");
  // The last space keeps a final @word from opening a file picker that would take the Enter.
  const typed = await tmux.submit(sessionName(channel.id, shift), shift.hooks ? `${wordsLabel(words)} ${text} ` : text);
  if (typed) record({ type: "words-typed", shift: number, words });
}

export async function remind({ channel, tmux, record }: ChannelContext, number: number): Promise<void> {
  // Recorded first: the turn that this starts can end before the typing is known to be over.
  record({ type: "shift-reminded", shift: number });
  await tmux.submit(sessionName(channel.id, shiftNumbered(channel, number)), `[Wayari] ${REMINDER}`);
}

/** How many launch periods an agent gets before a screen that nobody recognises goes to the person. */
const PATIENCE = 10;

/** Answers a first-run dialog whose right answer is known, and otherwise asks the person. It never presses a key blind. */
export async function readScreen(
  { channel, tmux, env, settings, record, signal }: ChannelContext,
  number: number,
): Promise<void> {
  const shift = shiftNumbered(channel, number);
  const session = sessionName(channel.id, shift);
  const screen = await tmux.screen(session);
  const dialog = agentNamed(shift.agent, settings).hooks?.dialog(screen, env);
  if (signal.aborted) return;
  const isOverdue = Date.now() - (shift.launchedAt ?? 0) > settings.timers.launch * PATIENCE;
  if (dialog?.key && !isOverdue) return tmux.press(session, dialog.key);
  const question =
    dialog?.question ??
    (isOverdue ? `it has not started, and its screen says "${headline(lastLines(screen, 12), 400)}"` : null);
  if (question && (dialog ? question !== shift.question : !shift.question))
    record({ type: "shift-asked", shift: number, question });
}
