/** Tells the person: through their own command, or on their desktop. */

import type { Env } from "../core/environment.ts";
import type { Notice } from "../core/channel/notices.ts";
import { headline, printable } from "../core/text.ts";
import type { Settings } from "../store/settings.ts";
import { attempt, complaint, findProgram } from "../system/process.ts";

/** The text travels as arguments, never as script. */
const APPLE_SCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

function desktopLine({ channel, event, message }: Notice): string[] {
  const title = `Wayari: ${channel} is ${event}`;
  const body = headline(printable(message), 240);
  if (process.platform === "darwin") return ["osascript", ...APPLE_SCRIPT.flatMap((line) => ["-e", line]), title, body];
  // A notification server reads markup in the body, and notify-send reads backslashes.
  const plain = body.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
  return ["notify-send", "--app-name=Wayari", "--", title, plain];
}

export async function notify(notice: Notice, settings: Settings, env: Env): Promise<void> {
  const [program = "", ...args] = settings.notify?.command ?? desktopLine(notice);
  if (!settings.notify && !findProgram(program, env)) return;
  const input = `${JSON.stringify(notice)}\n`;
  const ran = await attempt(program, args, { env, input, limit: settings.timers.network });
  // A machine with no desktop session is no fault.
  if (ran.code !== 0 && settings.notify) throw new Error(`${program} failed: ${complaint(ran)}`);
}
