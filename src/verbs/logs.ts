import { join } from "node:path";
import * as z from "zod/mini";
import type { Channel, GateRun, Shift } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { excerpt } from "../core/excerpt.ts";
import { sessionName } from "../core/names.ts";
import { count, indented, lastLines } from "../core/text.ts";
import { GATE_PLACES, logName } from "../gate/job-files.ts";
import { paneLog } from "../shift/folder.ts";
import { readChannel } from "../store/channels.ts";
import { readText } from "../system/files.ts";
import { Tmux } from "../system/tmux.ts";
import { channelField, defineVerb, described, type Call } from "./verb.ts";

/** Turns a number of lines into room for a failure's excerpt. */
const LINE_WIDTH = 100;

export async function paneOutput({ home, env }: Call, { id }: Channel, shift: Shift, history: number): Promise<string> {
  const live = shift.closed ? "" : await new Tmux(home.tmuxSocket, env).screen(sessionName(id, shift), history);
  return live || (readText(paneLog(home.shift(id, shift.number))) ?? "");
}

function checkOutputs(
  { home }: Call,
  { id }: Channel,
  run: GateRun,
): { name: string; verdict: string; output: string; file: string | null }[] {
  return run.checks.map(({ name, verdict, output, dispute }) => {
    const files = GATE_PLACES.map((where) => join(home.gate(id, run.number, run.head, where), logName(name)));
    const file = dispute ? undefined : files.find((path) => readText(path) !== null);
    return { name, verdict, output: file ? (readText(file) ?? "") : output, file: file ?? null };
  });
}

export const logs = defineVerb({
  runsIn: "caller",
  input: {
    channel: channelField,
    lines: described(
      z.optional(z.int().check(z.positive())),
      "About how many lines of each to show. The default is 60.",
    ),
  },
  positionals: ["channel"],
  async run({ channel: word, lines = 60 }, call) {
    const channel = readChannel(call.home, word);
    const shifts = await Promise.all(
      channel.shifts.map(async (shift) => ({
        shift: shift.number,
        member: shift.member,
        outcome: shift.outcome?.kind ?? null,
        output: lastLines(await paneOutput(call, channel, shift, lines), lines),
      })),
    );
    const checks = channel.gates.flatMap((run, index) =>
      checkOutputs(call, channel, run).map((check) => ({
        gate: index + 1,
        ...check,
        output: check.verdict === "pass" ? lastLines(check.output, lines) : excerpt(check.output, lines * LINE_WIDTH),
      })),
    );
    return ok(
      "logs",
      `${count(shifts.length, "shift")} and ${count(channel.gates.length, "gate")} have run in ${channel.id}.`,
      { shifts, checks },
    );
  },
  render({ message, data: { shifts, checks } }) {
    const parts = [
      ...shifts.map(
        ({ shift, member, outcome, output }) =>
          `Shift ${shift}, ${member}: ${outcome ?? "at work"}\n${indented(output)}`,
      ),
      ...checks.map(
        ({ gate, name, verdict, output }) => `Gate ${gate}, ${name}: ${verdict}\n${indented(output.trim())}`,
      ),
    ];
    return parts.map((part) => part.trimEnd()).join("\n\n") || message;
  },
});
