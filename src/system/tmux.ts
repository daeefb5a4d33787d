/** One private tmux server. Free text never goes in its arguments, and every target is matched exactly. */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../core/environment.ts";
import { attempt, complaint, type Ran } from "./process.ts";

export interface TmuxPane {
  pid: number;
  dead: boolean;
  exitCode: number | null;
  /** The end of the second in which it last printed. */
  activeAt: number;
}

const NO_SERVER = /no server running|error connecting to .*\((?:No such file or directory|Connection refused)\)/;
const LIMIT_MS = 20_000;
const HISTORY_LINES = 5000;
/** An Enter that follows a paste more closely is taken as part of it. */
const PASTE_SETTLE_MS = 600;

export class Tmux {
  private readonly env: Env;

  constructor(
    readonly socket: string,
    { PATH = "" }: Env,
  ) {
    // The server hands its own environment to every pane, so it gets next to none.
    this.env = { PATH, SHELL: "/bin/sh" };
  }

  get baseArguments(): string[] {
    return ["-u", "-S", this.socket, "-f", "/dev/null"];
  }

  private attempt(commands: string[][], input?: string): Promise<Ran> {
    const args = commands.flatMap((command, index) => (index === 0 ? command : [";", ...command]));
    return attempt("tmux", [...this.baseArguments, ...args], { env: this.env, cwd: "/", input, limit: LIMIT_MS });
  }

  /** The server leaves with its last session, and can do so just as a command arrives. */
  private async attemptPastExit(commands: string[][]): Promise<Ran> {
    const ran = await this.attempt(commands);
    return /server exited|lost server/.test(ran.stderr) ? this.attempt(commands) : ran;
  }

  private async run(commands: string[][], input?: string): Promise<string> {
    const ran = await this.attempt(commands, input);
    if (ran.code !== 0) throw new Error(`tmux failed: ${complaint(ran)}`);
    return ran.stdout;
  }

  /** The first pane of every session, by session name. */
  async panes(): Promise<Map<string, TmuxPane>> {
    const format = "#{session_name} #{pane_pid} #{pane_dead} #{window_activity} #{pane_dead_status}";
    const ran = await this.attemptPastExit([["list-panes", "-a", "-F", format]]);
    if (ran.code !== 0 && !NO_SERVER.test(ran.stderr) && !ran.stderr.includes("no current target")) {
      throw new Error(`tmux failed: ${complaint(ran)}`);
    }
    const rows = ran.stdout.split("\n").filter(Boolean).toReversed();
    return new Map(
      rows.map((row) => {
        const [name = "", pid, dead, activity, status] = row.split(" ");
        const exitCode = status ? Number(status) : null;
        return [name, { pid: Number(pid), dead: dead === "1", exitCode, activeAt: (Number(activity) + 1) * 1000 }];
      }),
    );
  }

  /** Starts a session that runs a script, unless one of that name exists. */
  async open(session: string, script: string): Promise<void> {
    const commands = [
      ["start-server"],
      ["set-option", "-g", "remain-on-exit", "on"],
      ["set-option", "-g", "history-limit", String(HISTORY_LINES)],
      // For a person who attaches and has never used tmux.
      ["set-option", "-g", "status-format[0]", " Ctrl-b then d leaves, and the work goes on. #[align=right]#S "],
      ["new-session", "-d", "-s", session, "-x", "200", "-y", "50", "/bin/sh", script],
    ];
    const ran = await this.attemptPastExit(commands);
    if (ran.code !== 0 && !ran.stderr.includes("duplicate session")) throw new Error(`tmux failed: ${complaint(ran)}`);
  }

  async close(session: string): Promise<void> {
    await this.attempt([["kill-session", "-t", `=${session}`]]);
  }

  /** What the pane shows, with its history when asked; empty when the session is gone. */
  async screen(session: string, history = 0): Promise<string> {
    const { stdout } = await this.attempt([
      ["capture-pane", "-p", "-J", "-S", `-${Math.min(history, HISTORY_LINES)}`, "-t", `=${session}:`],
    ]);
    const lines = stdout.split("\n").map((line) => line.trimEnd());
    return lines
      .filter((line) => !line.startsWith("Pane is dead"))
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
  }

  async press(session: string, key: string): Promise<void> {
    const target = `=${session}:`;
    await this.run([
      ["copy-mode", "-q", "-t", target],
      ["send-keys", "-t", target, key],
    ]);
  }

  /** Pastes text and submits it. False when the pane's program has ended. */
  async submit(session: string, text: string): Promise<boolean> {
    const buffer = randomUUID();
    const target = `=${session}:`;
    // Pasting into a dead pane crashes the server, so the test and the paste are one command.
    const answer = await this.run(
      [
        ["load-buffer", "-b", buffer, "-"],
        ["copy-mode", "-q", "-t", target],
        [
          "if-shell",
          "-F",
          "-t",
          target,
          "#{pane_dead}",
          `delete-buffer -b ${buffer} ; display -p dead`,
          `paste-buffer -p -d -b ${buffer} -t ${target}`,
        ],
      ],
      text,
    );
    if (answer.includes("dead")) return false;
    await sleep(PASTE_SETTLE_MS);
    await this.press(session, "Enter");
    return true;
  }
}
