/** Opens a shift's tmux session. */

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Sandbox } from "../agents/agent.ts";
import { agentNamed } from "../agents/registry.ts";
import { guarded } from "../checkout/guard.ts";
import { readNotes } from "../checkout/notes.ts";
import { openingPrompt } from "../core/crew/briefing.ts";
import { shiftNumbered, worktreeOf, type Shift } from "../core/channel/channel.ts";
import type { RepositoryConfig } from "../core/config.ts";
import { checkoutEnvironment, type Env } from "../core/environment.ts";
import { sessionName, taskPath } from "../core/names.ts";
import { shellLine, shellWord } from "../core/text.ts";
import { trunkOf, type ChannelContext } from "../store/channel-context.ts";
import { committerIn } from "../system/git-commits.ts";
import { newTreeMark, TREE_VARIABLE } from "../system/process-tree.ts";
import { requireProgram } from "../system/programs.ts";
import { writeJson } from "../system/write.ts";
import { claimsFolder } from "./claims.ts";
import { editHookLine } from "./edit-hook.ts";
import { EDIT_HOOK_ARGUMENT, exitFile, inboxOf, SHIFT_VARIABLE, sitterFile, type Sitter } from "./folder.ts";
import { hookLine } from "./inbox.ts";
import { isQuotaSpent } from "./limits.ts";
import { buildersSandbox, gitFolders, ignoring, sandboxFault } from "./sandbox.ts";
import { exported, shimFolder, writeMergeGuards, writeShim } from "./shim-script.ts";

/** Holds the environment, secrets and all, so it is private and is deleted when the shift closes. */
export const launchScript = (folder: string): string => join(folder, "launch.sh");

export async function launchShift(context: ChannelContext, number: number): Promise<void> {
  const { channel, tmux, env, record } = context;
  const shift = shiftNumbered(channel, number);
  const session = sessionName(channel.id, shift);
  requireProgram("tmux", env);
  const wasTried = existsSync(launchScript(context.home.shift(channel.id, number)));
  if (!wasTried || !(await tmux.panes()).has(session)) {
    const agent = agentNamed(shift.agent, context.settings);
    const [script, isSpent] = await Promise.all([
      writeFolder(context, shift, agent),
      isQuotaSpent(context, shift, agent),
    ]);
    if (isSpent) return record({ type: "shift-limited", shift: number });
    await tmux.open(session, script);
  }
  record({ type: "shift-launched", shift: number });
}

async function writeFolder(context: ChannelContext, shift: Shift, agent: Agent): Promise<string> {
  const { channel, home, self } = context;
  const { number, member, seat, model } = shift;
  const folder = home.shift(channel.id, number);
  const worktree = worktreeOf(channel, shift);
  const sitter: Sitter = { channel: channel.id, shift: number, member, seat, worktree, mark: newTreeMark() };
  for (const path of [shimFolder(folder), inboxOf(folder)]) mkdirSync(path, { recursive: true, mode: 0o700 });
  writeJson(sitterFile(folder), sitter);
  const bearings: Env = { WAYARI_HOME: home.root, [SHIFT_VARIABLE]: folder };
  writeShim(folder, sitter, bearings, self);
  writeMergeGuards(folder, context.env);

  // With no name to commit under, an agent would spend its shifts, or make one up in the person's config.
  const [{ config }, { identity }] = await Promise.all([trunkOf(context), committerIn(context.git)]);
  const base = checkoutEnvironment(context.env, readNotes(worktree).slot ?? 0, config.env);
  const sandbox = await sandboxOf(context, shift, agent, config, base);
  const ignores =
    sandbox && agent.placeholders ? await ignoring(agent.placeholders, context.git.at(worktree)) : undefined;
  const env: Env = {
    ...guarded(base, home, channel.repository, {
      folder: join(folder, "guard"),
      passFolder: inboxOf(folder),
      ignores,
      unsigned: sandbox !== null,
    }),
    ...bearings,
    ...identity,
    PATH: `${shimFolder(folder)}:${base.PATH}`,
    WAYARI_CHANNEL: channel.id,
    WAYARI_MEMBER: member,
    WAYARI_SEAT: seat,
    WAYARI_TASK: join(worktree, taskPath(member)),
    [TREE_VARIABLE]: sitter.mark,
  };
  const prompt = openingPrompt(channel, shift);
  const judge = shellLine([join(shimFolder(folder), "wayari"), EDIT_HOOK_ARGUMENT]);
  const command = await agent.commandLine({
    seat,
    model,
    prompt,
    worktree,
    env,
    folder,
    hookLine: hookLine(folder),
    editHook: channel.members.length > 1 ? editHookLine(home, sitter, judge) : null,
    repositoryRoot: channel.repository.root,
    sandbox,
  });
  const draft = shellWord(join(inboxOf(folder), ".exit"));
  const script = [
    // The agent's own tmux commands must not reach the factory's server.
    "unset TMUX TMUX_PANE",
    exported(env),
    `cd ${shellWord(worktree)} && ${shellLine(command)}`,
    // The file wakes the daemon at once; tmux would only say when asked.
    `code=$?; echo $code >${draft} && /bin/mv ${draft} ${shellWord(exitFile(folder))}; exit $code`,
  ];
  writeFileSync(launchScript(folder), `${script.join("\n")}\n`, { mode: 0o600 });
  return launchScript(folder);
}

export async function sandboxOf(
  { channel, home, git }: ChannelContext,
  shift: Shift,
  agent: Agent,
  config: RepositoryConfig,
  env: Env,
): Promise<Sandbox | null> {
  const builds = shift.seat === "builder";
  if ((builds && config.sandbox === false) || (await sandboxFault(agent, env))) return null;
  const inbox = inboxOf(home.shift(channel.id, shift.number));
  if (!builds) return { paths: [inbox], hosts: [], sockets: [] };
  const worktree = worktreeOf(channel, shift);
  const claims = claimsFolder(home, channel.id);
  mkdirSync(claims, { recursive: true });
  const folders = await gitFolders(git.at(worktree), channel.repository.commonDir);
  return buildersSandbox(config, env, worktree, [inbox, claims, ...folders]);
}
