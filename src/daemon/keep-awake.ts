import { spawn, type ChildProcess } from "node:child_process";
import type { Env } from "../core/environment.ts";

/** Each holds the machine awake while `cat` runs, and `cat` ends with its input, so a killed daemon leaves no hold. */
const INHIBITOR =
  process.platform === "darwin"
    ? ["caffeinate", "-i", "-s", "cat"]
    : ["systemd-inhibit", "--what=idle:sleep", "--who=Wayari", "--why=Agents have work to do", "cat"];

export class KeepAwake {
  private inhibitor: ChildProcess | null = null;

  constructor(private readonly env: Env) {}

  /** An inhibitor that is missing or refused is not tried again until the next stretch of work. */
  set(isWanted: boolean): void {
    if (isWanted === (this.inhibitor !== null)) return;
    this.inhibitor?.stdin?.destroy();
    const [program = "", ...args] = INHIBITOR;
    this.inhibitor = isWanted
      ? spawn(program, args, { env: this.env, stdio: ["pipe", "ignore", "ignore"] }).on("error", () => undefined)
      : null;
  }
}
