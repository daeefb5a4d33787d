/** The live view of one channel. Off a terminal it is one snapshot. */

import { createInterface, type Key } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { liveShifts } from "../core/channel/channel.ts";
import { fitted } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { gateSentence } from "../core/ship/receipts.ts";
import { count, headline, lastLines, printable } from "../core/text.ts";
import { viewOf, type ChannelView } from "../core/channel/view.ts";
import { readChannel } from "../store/channels.ts";
import { paneOutput } from "./logs.ts";
import { channelDetails, currentViews } from "./status.ts";
import { channelField, defineVerb, type CallerCall } from "./verb.ts";

const REDRAW_MS = 400;
const SNAPSHOT_ROWS = 60;
/** The alternate screen, with marks around pasted text. */
const FULL_SCREEN = { enter: "\u001B[?1049h\u001B[?2004h", leave: "\u001B[?2004l\u001B[?1049l" };
const HOME = "\u001B[H";
const CLEAR_LINE = "\u001B[K";

/** A pane is wider and taller than its share of the view, so its rules, blank rows and right-hand padding go. */
function compact(pane: string): string {
  return pane
    .split("\n")
    .filter((line) => /[^\s─╌]/.test(line))
    .map((line) => line.replace(/ {40,}/g, "  "))
    .join("\n");
}

async function snapshot(call: CallerCall, id: string, rows: number): Promise<{ view: ChannelView; lines: string[] }> {
  const channel = readChannel(call.home, id);
  const [view = viewOf(channel)] = await currentViews(call, [channel], (await call.daemon.pid()) !== null);
  const earlierGates = channel.gates.slice(-4, -1).map((run) => `  earlier gate: ${gateSentence(run)}`);
  const top = [
    ...channelDetails(channel, view).split("\n"),
    ...earlierGates,
    ...channel.words.slice(-3).map(({ text }) => `  you said: ${headline(text, 200)}`),
  ];
  const live = liveShifts(channel);
  const shown = live.length > 0 ? live : channel.shifts.slice(-1);
  const room = Math.max(1, Math.floor((rows - top.length) / Math.max(1, shown.length)) - 2);
  const panes = await Promise.all(
    shown.map(
      async (shift) =>
        `\n── ${shift.member}, shift ${shift.number} ──\n${lastLines(compact(await paneOutput(call, channel, shift, 0)), room)}`,
    ),
  );
  return {
    view,
    lines: printable([...top, ...panes].join("\n"))
      .replaceAll("\t", "  ")
      .split("\n"),
  };
}

async function watch(
  call: CallerCall,
  id: string,
  { input, output }: NonNullable<CallerCall["terminal"]>,
): Promise<void> {
  const prompt = createInterface({ input, output, prompt: "> " });
  const left = new AbortController();
  let notice = "Type a line to talk to the crew. Ctrl-C leaves, and the work goes on.";
  prompt.on("SIGINT", () => prompt.close()).on("close", () => left.abort());
  // A paste of many lines is one message, sent by the Enter that follows it.
  let isPasting = false;
  const pasted: string[] = [];
  input.on("keypress", (_text, { name }: Key) => {
    if (name === "paste-start" || name === "paste-end") isPasting = name === "paste-start";
  });
  prompt.on("line", (line) => {
    pasted.push(line);
    prompt.setPrompt(isPasting ? `[${count(pasted.length, "line")}] > ` : "> ");
    if (isPasting) return;
    const text = pasted.splice(0).join("\n");
    if (!text.trim()) return;
    notice = "Sending…";
    void call.call("say", { channel: id, text }).then(({ message }) => (notice = headline(printable(message), 300)));
  });
  output.write(FULL_SCREEN.enter);
  try {
    while (!left.signal.aborted && !call.signal.aborted) {
      const height = Math.max(4, output.rows - 3 - prompt.getCursorPos().rows);
      const { view, lines } = await snapshot(call, id, height);
      if (left.signal.aborted) break;
      const hints = [
        view.next.filter((line) => !line.startsWith("wayari open")).map((line) => `Next: ${line}`)[0] ?? "",
        notice,
      ];
      const body = Array.from({ length: height }, (_, row) => fitted(lines[row] ?? "", output.columns - 1));
      const frame = [...body, ...hints.map((hint) => styleText("dim", fitted(hint, output.columns - 1)))];
      // readline redraws its line from the row where it left the cursor.
      output.write(
        HOME + frame.map((line) => `${line}${CLEAR_LINE}\n`).join("") + "\n".repeat(prompt.getCursorPos().rows),
      );
      prompt.prompt(true);
      await sleep(REDRAW_MS, null, { signal: left.signal }).catch(() => undefined);
    }
  } finally {
    prompt.close();
    output.write(FULL_SCREEN.leave);
  }
}

export const open = defineVerb({
  runsIn: "caller",
  input: { channel: channelField },
  positionals: ["channel"],
  async run({ channel: word }, call) {
    const { id } = readChannel(call.home, word);
    if (call.terminal) await watch(call, id, call.terminal);
    const { view, lines } = await snapshot(call, id, SNAPSHOT_ROWS);
    return ok(
      view.state,
      call.terminal ? `${id} is ${view.state}: ${view.activity}` : lines.join("\n"),
      { channel: view },
      view.next.filter((line) => !line.startsWith("wayari open")),
    );
  },
});
