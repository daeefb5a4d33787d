/** Ends everything that a shift started, and keeps its last words and its unsaved work. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { shiftNumbered, type Shift, type Usage } from "../core/channel/channel.ts";
import { sessionName } from "../core/names.ts";
import { isSubscription } from "../core/money/spend.ts";
import { lastLines } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { readPlan } from "../store/plan.ts";
import { quotaJournal } from "../store/quota.ts";
import { readText } from "../system/files.ts";
import { endTree } from "../system/process-tree.ts";
import { findProgram } from "../system/process.ts";
import { checkpoint } from "./checkpoint.ts";
import { paneLog, readSitter } from "./folder.ts";
import { launchScript } from "./launch.ts";
import { OpenMeters, sourceOf } from "./meters.ts";
import { removeReading } from "./reading.ts";

export async function endSession({ channel, home, tmux, env }: ChannelContext, shift: Shift): Promise<void> {
  const folder = home.shift(channel.id, shift.number);
  const session = sessionName(channel.id, shift);
  const pane = findProgram("tmux", env) ? (await tmux.panes()).get(session) : undefined;
  const screen = pane && (await tmux.screen(session, Infinity));
  const sitter = readSitter(folder);
  // Closing the session only hangs up, which a detached child survives.
  if (sitter) await endTree(sitter.mark, pane && !pane.dead ? pane.pid : undefined);
  // After the processes, so that a full disk keeps none of them alive.
  if (screen !== undefined) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(paneLog(folder), screen);
    await tmux.close(session);
  }
  rmSync(launchScript(folder), { force: true });
}

async function finalUsage({ channel, home }: ChannelContext, shift: Shift): Promise<Usage | null> {
  const meters = new OpenMeters(home);
  await meters.read(channel, shift);
  const readings = meters.quotaOf(channel, shift);
  if (readings.length > 0) {
    await meters.readMachine();
    quotaJournal(home).append({ type: "quota-read", agent: shift.agent, source: sourceOf(channel, shift), readings });
  }
  const usage = meters.usageOf(channel, shift);
  // Nobody was charged these dollars, whatever the plan is when they are read.
  return usage && isSubscription(readPlan(home)) ? { ...usage, dollars: null } : usage;
}

export async function closeShift(context: ChannelContext, number: number): Promise<void> {
  const { channel, home, record } = context;
  const shift = shiftNumbered(channel, number);
  const folder = home.shift(channel.id, number);
  await endSession(context, shift);
  // The files stay in the worktree either way, so a checkpoint that fails must not keep the shift open.
  await checkpoint(context, shift.member).catch(() => undefined);
  if (shift.checkout) await removeReading(context, shift.checkout);
  const usage = await finalUsage(context, shift);
  record({
    type: "shift-closed",
    shift: number,
    usage,
    lastOutput: lastLines(readText(paneLog(folder)) ?? "", 20).slice(-2000),
  });
}
