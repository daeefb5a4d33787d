/** Removes the data directory, and never anything in it that Wayari did not put there. */

import { existsSync, lstatSync, readdirSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { refuse } from "../core/refusal.ts";
import { listed } from "../core/text.ts";
import { endJob } from "../gate/job.ts";
import { readSitter } from "../shift/folder.ts";
import { listChannels } from "../store/channels.ts";
import { Home } from "../store/home.ts";
import { namesIn } from "../system/files.ts";
import { endTree } from "../system/process-tree.ts";
import { attempt } from "../system/process.ts";
import type { Installation } from "./package.ts";

/** What Wayari keeps at the top of the directory, beside its locks. WAYARI_HOME may name a folder that holds more. */
// oxfmt-ignore
const OWN_NAMES = [
  "cache", "channels", "dock", "gate-queue", "repositories", "settled", "slots", "stopped",
  "daemon.json", "daemon.log", "daemon.sock", "tmux.sock", "warden.json", "warden.nudge", "format.json", "journal.jsonl",
  "launches.json", "lead.json", "licence.json", "link.json", "plan.json", "service.json",
  "roles.json", "settings.json", "taste.md",
];
const OWN_LOCKS = /^(?:daemon|warden|settle|start|launch|gate-slot-\d+)\.lock$/;

const isOwnName = (name: string): boolean => OWN_NAMES.includes(name) || OWN_LOCKS.test(name);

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

/** Gives the paths that stay. */
export async function removeData(installation: Installation, channels: readonly Channel[]): Promise<string[]> {
  const { home, env, self } = installation;
  if (!existsSync(home.root)) return [];
  await endProcesses(installation, channels);
  const root = realpathSync(home.root);
  const precious = [self[1] ?? "", ...channels.flatMap(({ repository, checkout }) => [repository.root, checkout])];
  const isPrecious = (path: string): boolean =>
    existsSync(join(path, ".git")) || precious.some((inner) => `${inner}/`.startsWith(`${path}/`));
  for (const name of readdirSync(root)) {
    const path = join(root, name);
    if ((Home.isUsual(home.root, env) || isOwnName(name)) && !isPrecious(path))
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  }
  const kept = foldersIn(root);
  if (kept.length > 0) return kept;
  if (lstatSync(home.root).isSymbolicLink()) rmSync(home.root);
  rmdirSync(root);
  return [];
}
