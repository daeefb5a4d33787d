/** Opens a shift's tmux session. */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentNamed } from "../agents/registry.ts";
import { readNotes } from "../checkout/notes.ts";
import { openingPrompt, READ_FIRST } from "../core/briefing.ts";
import { shiftNumbered, worktreeOf, type Shift } from "../core/channel.ts";
import { checkoutEnvironment, type Env } from "../core/environment.ts";
import { sessionName, taskPath } from "../core/names.ts";
import { shellLine, shellWord } from "../core/text.ts";
import { trunkOf, type ChannelContext } from "../store/channel-context.ts";
import { newTreeMark, TREE_VARIABLE } from "../system/process-tree.ts";
import { requireProgram } from "../system/programs.ts";
import { writeJson } from "../system/write.ts";
import { exitFile, inboxOf, SHIFT_VARIABLE, sitterFile, type Sitter } from "./folder.ts";
import { hookLine, unreadMark } from "./inbox.ts";

/** Holds the environment, secrets and all, so it is private and is deleted when the shift closes. */
export const launchScript = (folder: string): string => join(folder, "launch.sh");

export async function launchShift(context: ChannelContext, number: number): Promise<void> {
  const { channel, tmux, env, record } = context;
  const shift = shiftNumbered(channel, number);
  const session = sessionName(channel.id, shift);
  requireProgram("tmux", env);
  if (!(await tmux.panes()).has(session)) await tmux.open(session, await writeFolder(context, shift));
  record({ type: "shift-launched", shift: number });
}

async function writeFolder(context: ChannelContext, shift: Shift): Promise<string> {
  const { channel, home, settings, self } = context;
  const { number, member, seat, model } = shift;
  const folder = home.shift(channel.id, number);
  const worktree = worktreeOf(channel, shift);
  const sitter: Sitter = { channel: channel.id, shift: number, member, seat, worktree, mark: newTreeMark() };
  const shimFolder = join(folder, "bin");
  for (const path of [shimFolder, inboxOf(folder)]) mkdirSync(path, { recursive: true, mode: 0o700 });
  writeJson(sitterFile(folder), sitter);

  // The shim carries its own bearings, for agents that clear the environment of their commands.
  const bearings: Env = { WAYARI_HOME: home.root, [SHIFT_VARIABLE]: folder };
  const shim = [
    "#!/bin/sh",
    exported(bearings),
    // An agent confirms a message at once, and shows it to the model only with the next tool result.
    `if [ "$1" = done ] && /bin/rm ${shellWord(unreadMark(folder))} 2>/dev/null; then echo ${shellWord(READ_FIRST)}; exit 1; fi`,
    `exec ${shellLine(self)} "$@"`,
  ];
  writeFileSync(join(shimFolder, "wayari"), `${shim.join("\n")}\n`, { mode: 0o700 });

  const base = checkoutEnvironment(context.env, readNotes(worktree).slot ?? 0, (await trunkOf(context)).config.env);
  const env: Env = {
    ...base,
    ...bearings,
    PATH: `${shimFolder}:${base.PATH}`,
    WAYARI_CHANNEL: channel.id,
    WAYARI_MEMBER: member,
    WAYARI_SEAT: seat,
    WAYARI_TASK: join(worktree, taskPath(member)),
    [TREE_VARIABLE]: sitter.mark,
  };
  const prompt = openingPrompt(channel, shift);
  const command = agentNamed(shift.agent, settings).commandLine({
    seat,
    model,
    prompt,
    worktree,
    env,
    folder,
    hookLine: hookLine(folder),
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

/** `command` keeps a name that the shell holds read-only from ending the script. */
function exported(env: Env): string {
  return Object.entries(env)
    .map(([name, value]) => `command export ${shellWord(`${name}=${value}`)}`)
    .join("\n");
}
