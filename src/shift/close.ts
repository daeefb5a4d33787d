/** Ends everything that a shift started, and keeps its last words and its unsaved work. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { allAgents } from "../agents/registry.ts";
import { shiftNumbered, type Shift } from "../core/channel.ts";
import { sessionName } from "../core/names.ts";
import { lastLines } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { readText } from "../system/files.ts";
import { endTree } from "../system/process-tree.ts";
import { findProgram } from "../system/process.ts";
import { checkpoint } from "./checkpoint.ts";
import { paneLog, readSitter } from "./folder.ts";
import { launchScript } from "./launch.ts";
import { removeReading } from "./reading.ts";

export async function endSession({ channel, home, tmux, env }: ChannelContext, shift: Shift): Promise<void> {
  const folder = home.shift(channel.id, shift.number);
  const session = sessionName(channel.id, shift);
  const pane = findProgram("tmux", env) ? (await tmux.panes()).get(session) : undefined;
  if (pane) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(paneLog(folder), await tmux.screen(session, Infinity));
  }
  const sitter = readSitter(folder);
  // Closing the session only hangs up, which a detached child survives.
  if (sitter) await endTree(sitter.mark, pane && !pane.dead ? pane.pid : undefined);
  if (pane) await tmux.close(session);
  rmSync(launchScript(folder), { force: true });
}

export async function closeShift(context: ChannelContext, number: number): Promise<void> {
  const { channel, home, env, settings, record } = context;
  const shift = shiftNumbered(channel, number);
  const folder = home.shift(channel.id, number);
  await endSession(context, shift);
  // The files stay in the worktree either way, so a checkpoint that fails must not keep the shift open.
  await checkpoint(context, shift.member).catch(() => undefined);
  if (shift.checkout) await removeReading(context, shift.checkout);
  const usage =
    allAgents(settings)
      .find(({ name }) => name === shift.agent)
      ?.hooks?.usage(folder, env) ?? null;
  record({
    type: "shift-closed",
    shift: number,
    usage,
    lastOutput: lastLines(readText(paneLog(folder)) ?? "", 20).slice(-2000),
  });
}
