/** `look`, on behalf of a seat. The pictures go in the seat's own checkout, the one place that every agent may read. */

import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { agentNamed } from "../agents/registry.ts";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import { worktreeOf, type Shift } from "../core/channel/channel.ts";
import { TASKS_FOLDER } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { screensOf, withUsualWidths, type Apps, type Picture, type Screen } from "../core/screens.ts";
import { unique } from "../core/text.ts";
import { lookInJob } from "../screens/job.ts";
import { sandboxOf } from "../shift/launch.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { declarationsIn } from "../store/declarations.ts";
import { appsAt, picturesAt } from "./pictures.ts";

/** Beside the task files, which never count as work and never ship. */
function newFolder(checkout: string): string {
  const tasks = join(realpathSync(checkout), TASKS_FOLDER);
  mkdirSync(tasks, { recursive: true });
  if (realpathSync(tasks) !== tasks)
    refuse("screen-failed", `${TASKS_FOLDER} must be a folder, and is a link.`, "git status");
  const folder = mkdtempSync(join(tasks, "look-"));
  writeFileSync(join(folder, ".gitignore"), "*\n");
  return folder;
}

/** A builder's uncommitted code runs, so it keeps the sandbox's limits on files and hosts where they can be rebuilt. */
async function lookInWorktree(
  context: ChannelContext,
  { checkouts, trunk }: Workshop,
  shift: Shift,
  job: { apps: Apps; screens: Screen[]; folder: string },
): Promise<Picture[]> {
  const { channel, settings, self, signal } = context;
  const cwd = worktreeOf(channel, shift);
  const agent = agentNamed(shift.agent, settings);
  const env = checkouts.checkEnvOf(cwd);
  const sandbox = process.platform === "linux" ? await sandboxOf(context, shift, agent, trunk.config, env) : null;
  const walls = (sandbox && agent.confined?.(sandbox, cwd)) ?? [];
  return lookInJob([...walls, ...self], job, { cwd, env, limit: settings.timers.check, signal });
}

export async function lookForSeat(
  context: ChannelContext,
  shift: Shift,
  wanted: string | undefined,
  width: number | undefined,
): Promise<{ pictures: Picture[]; widths: number[] }> {
  const checkout = worktreeOf(context.channel, shift);
  const builds = shift.seat === "builder";
  // A reading seat is shown its commit, so nothing that it writes is ever run.
  const apps = builds ? (declarationsIn(checkout).config.screens ?? {}) : await appsAt(context.git, shift.startCommit);
  const screens = screensOf(shift.seat === "critic" ? withUsualWidths(apps) : apps, wanted, width);
  const widths = unique(screens.map((screen) => screen.width));
  const workshop = await workshopOf(context);
  const folder = newFolder(checkout);
  try {
    if (builds) return { pictures: await lookInWorktree(context, workshop, shift, { apps, screens, folder }), widths };
    const kept = await picturesAt(context, workshop, shift.startCommit, { apps, screens });
    for (const { path } of kept) copyFileSync(path, join(folder, basename(path)));
    return {
      pictures: kept.map(({ key, path, breaks, faults }) => ({
        key,
        breaks,
        faults,
        path: join(folder, basename(path)),
      })),
      widths,
    };
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}
