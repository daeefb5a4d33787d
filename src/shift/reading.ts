/** What every reading seat shares: a detached checkout of one commit, a task file beside it, and no right to edit. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentNamed } from "../agents/registry.ts";
import { dirtIn } from "../checkout/unsaved.ts";
import { workshopOf } from "../checkout/workshop.ts";
import { worktreeOf, type ReadingSeat, type Shift } from "../core/channel/channel.ts";
import { blocks, section } from "../core/markdown.ts";
import { taskPath } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { readStanding } from "../knowledge/standing.ts";
import type { ChannelContext } from "../store/channel-context.ts";

export interface Sitting {
  seat: ReadingSeat;
  /** Its name. No builder may have it. */
  member: string;
  commit: string;
  agent: string;
  model: string;
  routing: string;
  /** The task file, from its title on, less the standing orders. It must say how the seat hands in. */
  task: string;
  /** Install dependencies, for a seat that has the code run. */
  setUp?: true;
}

/** Under the title, so that they come before any quoted material. */
const withOrders = (task: string, standing: string): string =>
  task.replace(/^.*/, (title) => blocks(title, section("## Standing orders", standing)));

export async function beginReading(context: ChannelContext, { task, commit, setUp, ...who }: Sitting): Promise<void> {
  const { channel, settings, record, signal } = context;
  const agent = agentNamed(who.agent, settings);
  const { checkouts, redactor } = await workshopOf(context);
  const checkout = `${channel.checkout}.${who.member}`;
  await checkouts.detached(checkout, commit);
  if (setUp) await checkouts.setUp(checkout);
  const file = join(checkout, taskPath(who.member));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${await redactor.mask(withOrders(task, readStanding(channel.repository)))}\n`);
  signal.throwIfAborted();
  record({
    type: "shift-started",
    start: {
      ...who,
      number: channel.shifts.length + 1,
      checkout,
      startCommit: commit,
      hooks: agent.hooks !== null,
      wordsCarried: channel.words.length,
    },
  });
}

/** A reading counts only for the commit that it was given, so every reading seat's `done` starts here. */
export async function requireUntouched({ channel, git }: ChannelContext, shift: Shift): Promise<void> {
  const checkout = git.at(worktreeOf(channel, shift));
  const [head, { unsaved }] = await Promise.all([checkout.commitOf("HEAD"), dirtIn(checkout)]);
  if (head === shift.startCommit && unsaved.length === 0) return;
  const what = unsaved.length > 0 ? listed(unsaved.map(({ path }) => path)) : "the commit that you were given";
  refuse("dirty-checkout", `A ${shift.seat} only reads, and you changed ${what}. Put that back first.`, "git status");
}

export async function removeReading(context: ChannelContext, dir: string): Promise<void> {
  await (await workshopOf(context)).checkouts.remove(dir);
}
