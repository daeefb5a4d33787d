import { spawnSync } from "node:child_process";
import { liveShifts } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { sessionName } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { shellLine } from "../core/text.ts";
import { readChannel } from "../store/channels.ts";
import { requireProgram } from "../system/programs.ts";
import { Tmux } from "../system/tmux.ts";
import { channelField, defineVerb, optionalText } from "./verb.ts";

export const attach = defineVerb({
  runsIn: "caller",
  input: { channel: channelField, member: optionalText("Whose session. The default is the first at work.") },
  positionals: ["channel", "member"],
  run({ channel: word, member }, { home, env, terminal }) {
    const channel = readChannel(home, word);
    const shift = liveShifts(channel).find((live) => !member || live.member === member);
    if (!shift)
      refuse(
        "no-shift",
        `${member ? `No member named ${member}` : "Nobody"} is at work in ${channel.id}.`,
        `wayari logs ${channel.id}`,
      );
    requireProgram("tmux", env);
    const session = sessionName(channel.id, shift);
    const { TMUX: outer = "", ...outsideTmux } = env;
    const isInside = outer.startsWith(`${home.tmuxSocket},`);
    const args = [
      ...new Tmux(home.tmuxSocket, env).baseArguments,
      isInside ? "switch-client" : "attach-session",
      "-t",
      `=${session}`,
    ];
    if (!terminal) refuse("needs-terminal", "Attaching needs a terminal.", shellLine(["tmux", ...args]));
    const { status } = spawnSync("tmux", args, { stdio: "inherit", env: isInside ? env : outsideTmux });
    if (status !== 0)
      refuse("no-shift", `tmux could not attach to ${shift.member}'s session.`, `wayari status ${channel.id}`);
    return ok("detached", `Left ${shift.member}'s session.`, { session });
  },
});
