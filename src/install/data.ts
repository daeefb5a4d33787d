/** Removes the data directory, and never anything in it that Wayari did not put there. */

import { existsSync, lstatSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { trunkCheckout } from "../checkout/repository.ts";
import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { isOwnFile, OWN_FOLDERS } from "../core/install/own-files.ts";
import { refuse } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { endJob } from "../gate/job.ts";
import { readSitter } from "../shift/folder.ts";
import { journalPath, listChannels } from "../store/channels.ts";
import { Home } from "../store/home.ts";
import { ifPossible, namesIn } from "../system/files.ts";
import { removeTree } from "../system/permissions.ts";
import { endTree } from "../system/process-tree.ts";
import { attempt } from "../system/process.ts";
import type { Installation } from "./package.ts";

/** The channels whose records may go: a channel that has not ended needs its journal to be gated or merged. */
export function requireNothingToLose(home: Home): Channel[] {
  const { channels, unreadable } = listChannels(home, "all");
  if (unreadable.length > 0)
    refuse("unmerged-work", `Nothing was removed, as these may hold work:\n${unreadable.join("\n")}`, "wayari status");
  const open = channels.filter((channel) => !channel.ending && (!channel.kind || liveShifts(channel).length > 0));
  if (open.length === 0) return channels;
  const next = open
    .slice(0, 5)
    .flatMap(({ id, kind, readyHead }) =>
      kind ? [`wayari kill ${id}`] : [...(readyHead ? [`wayari merge ${id}`] : []), `wayari archive ${id}`],
    );
  return refuse(
    "unmerged-work",
    `Nothing was removed, as the work of ${listed(open.map(({ id }) => id))} has not merged. Merge it, or archive it, which keeps its branches and checkouts.`,
    ...(existsSync(home.path("stopped")) ? ["wayari serve --detach"] : []),
    ...next,
  );
}

const foldersIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

/** With the daemon stopped, nothing else would end a trunk gate or an agent that has yet to leave. */
async function endProcesses({ home, env }: Installation, channels: readonly Channel[]): Promise<void> {
  const jobs = foldersIn(home.path("repositories")).flatMap((folder) => foldersIn(join(folder, "trunk-gates")));
  for (const job of jobs) await endJob(job);
  for (const { id, shifts } of channels) {
    for (const { number, closed } of shifts) {
      const sitter = closed ? null : readSitter(home.shift(id, number));
      if (sitter) await endTree(sitter.mark);
    }
  }
  await attempt("tmux", ["-S", home.tmuxSocket, "kill-server"], { env });
}

/** A trunk gate that is cut short leaves its throw-away checkout, and with no data directory nothing else would remove it. */
async function removeTrunkCheckouts({ home, env }: Installation, channels: readonly Channel[]): Promise<void> {
  const repositories = new Map(channels.map(({ repository }) => [trunkCheckout(home, repository), repository]));
  for (const [checkout, { commonDir }] of repositories) {
    // git refuses a folder that is half made or half removed, and forgets one that is gone.
    ifPossible(() => removeTree(checkout));
    await attempt("git", ["--git-dir", commonDir, "worktree", "remove", "--force", "--force", checkout], { env });
  }
}

/** A folder that Wayari never wrote in is not its data directory, whatever WAYARI_HOME says. */
export function hasData({ home, env }: Installation): boolean {
  return existsSync(home.path("format.json")) || (Home.isUsual(home.root, env) && existsSync(home.root));
}

/** Also takes away a link to the folder. */
function removeIfEmpty(folder: string): void {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  if (namesIn(folder).some((name) => name !== ".DS_Store")) return;
  const real = realpathSync(folder);
  if (lstatSync(folder).isSymbolicLink()) rmSync(folder);
  // A mount point cannot be removed, and holds nothing now.
  ifPossible(() => rmSync(real, { recursive: true }));
}

/** Gives the paths that stay. */
export async function removeData(installation: Installation, channels: readonly Channel[]): Promise<string[]> {
  const { home } = installation;
  await endProcesses(installation, channels);
  await removeTrunkCheckouts(installation, channels);
  for (const [name, made] of Object.entries(OWN_FOLDERS)) {
    const isOwn = (inner: string): boolean =>
      made.test(inner) &&
      !existsSync(home.path(name, inner, ".git")) &&
      (name !== "channels" || existsSync(journalPath(home, inner)));
    for (const inner of namesIn(home.path(name)).filter(isOwn))
      rmSync(home.path(name, inner), { recursive: true, force: true, maxRetries: 5 });
    removeIfEmpty(home.path(name));
  }
  const files = readdirSync(home.root, { withFileTypes: true }).filter((file) => !file.isDirectory());
  for (const { name } of files) if (isOwnFile(name)) rmSync(home.path(name), { force: true });
  removeIfEmpty(home.root);
  return foldersIn(home.root);
}
