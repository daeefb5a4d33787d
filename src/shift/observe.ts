import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { worktreeOf, type Channel } from "../core/channel/channel.ts";
import type { Pane } from "../core/channel/effects.ts";
import { sessionName } from "../core/names.ts";
import type { Home } from "../store/home.ts";
import { readText } from "../system/files.ts";
import type { TmuxPane } from "../system/tmux.ts";
import { isRunningCommand } from "./commands.ts";
import { exitFile, inboxOf } from "./folder.ts";

/** The panes of a channel's open shifts, by shift number. tmux is asked only when there is one. */
export async function observePanes(
  home: Home,
  channel: Channel,
  listPanes: () => Promise<Map<string, TmuxPane>>,
): Promise<Record<number, Pane>> {
  const open = channel.shifts.filter(({ launchedAt, closed }) => launchedAt !== null && !closed);
  const sessions = open.length > 0 ? await listPanes() : null;
  const panes: Record<number, Pane> = {};
  for (const shift of open) {
    const pane = sessions?.get(sessionName(channel.id, shift));
    if (!pane) continue;
    const folder = home.shift(channel.id, shift.number);
    const exit = readText(exitFile(folder));
    const reportedAt = statSync(inboxOf(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    panes[shift.number] = {
      exited: pane.dead || exit !== null,
      exitCode: exit === null ? pane.exitCode : Number(exit),
      // A spinner keeps printing while an agent hangs, so output counts only where there are no hooks.
      lastSignAt: shift.hooks ? reportedAt : Math.max(reportedAt, pane.activeAt),
      busy: shift.hooks && isRunningCommand(folder),
      homeless: !existsSync(join(worktreeOf(channel, shift), ".git")),
    };
  }
  return panes;
}
