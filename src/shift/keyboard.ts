/** Everything that Wayari types into a pane. */

import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { agentNamed } from "../agents/registry.ts";
import { reminderFor } from "../core/crew/briefing.ts";
import { shiftNumbered, worktreeOf } from "../core/channel/channel.ts";
import { sessionName } from "../core/names.ts";
import { headline, lastLines, printable } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { unreadMark } from "./inbox.ts";
import { wordsLabel } from "./signals.ts";

/** Types the next of the person's messages. */
export async function typeWords({ channel, home, tmux, record }: ChannelContext, number: number): Promise<void> {
  const shift = shiftNumbered(channel, number);
  const words = shift.wordsTyped + 1;
  const text = printable(channel.words[shift.wordsTyped]?.text ?? "");
  // The last space keeps a final @word from opening a file picker that would take the Enter.
  const typed = await tmux.submit(sessionName(channel.id, shift), shift.hooks ? `${wordsLabel(words)} ${text} ` : text);
  if (!typed) return;
  // Yari, having answered all before it, is not about to hand in an older answer.
  const isAwaited = channel.answers.at(-1)?.upTo === shift.wordsTyped;
  if (shift.hooks && !isAwaited) writeFileSync(unreadMark(home.shift(channel.id, number)), "");
  record({ type: "words-typed", shift: number, words });
}

export async function remind({ channel, tmux, record }: ChannelContext, number: number): Promise<void> {
  // Recorded first: the turn that this starts can end before the typing is known to be over.
  record({ type: "shift-reminded", shift: number });
  const shift = shiftNumbered(channel, number);
  await tmux.submit(sessionName(channel.id, shift), `[Wayari] ${reminderFor(channel, shift)}`);
}

/** How many launch periods a screen that nobody recognises may last before it goes to the person. */
const PATIENCE = 10;
const LOOK_MS = 120;
/** A dialog drops the keys that come just after it opens. */
const OPENING_MS = 500;
/** A key that has changed nothing for this long was dropped all the same. */
const DROPPED_MS = 4000;
/** More keys than every first-run dialog together needs, and few enough that a deaf one is named within a minute. */
const MOST_KEYS = 12;

/**
 * Watches a launch until the agent works or the person is needed, and answers the dialogs whose right answer is known.
 *
 * A key is pressed only on a screen that stood still for two looks and has answered the last key. One sent
 * sooner could land on the next dialog, where Enter means quit.
 */
export async function readScreen(context: ChannelContext, number: number): Promise<void> {
  const { channel, tmux, env, settings, record, signal } = context;
  const shift = shiftNumbered(channel, number);
  const session = sessionName(channel.id, shift);
  const worktree = worktreeOf(channel, shift);
  const { hooks } = agentNamed(shift.agent, settings);
  let last = { screen: "", question: "", keys: 0, at: Date.now() };
  for (;;) {
    const screen = await tmux.screen(session);
    const dialog = await hooks?.dialog(screen, worktree, env);
    await sleep(dialog && dialog.question !== last.question ? OPENING_MS : LOOK_MS, null, { signal });
    const isStill = screen === (await tmux.screen(session));
    signal.throwIfAborted();
    const waited = Date.now() - last.at;
    const isOverdue = last.keys >= MOST_KEYS || waited > settings.timers.launch * PATIENCE;

    if (dialog?.key && dialog.question !== shift.question && !isOverdue) {
      if (!isStill || (screen === last.screen && waited < DROPPED_MS)) continue;
      await tmux.press(session, dialog.key);
      last = { screen, question: dialog.question, keys: last.keys + 1, at: Date.now() };
    } else if (dialog && (isStill || isOverdue)) {
      if (dialog.question !== shift.question) record({ type: "shift-asked", shift: number, question: dialog.question });
      return;
    } else if (shift.question) return;
    else if (isOverdue) {
      const question = `it has not started, and its screen says "${headline(printable(lastLines(screen, 12)), 400)}"`;
      record({ type: "shift-asked", shift: number, question });
      return;
    }
  }
}
