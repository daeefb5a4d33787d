import { spawn, type ChildProcess } from "node:child_process";
import type { Env } from "../core/environment.ts";
import { attempt, complaint } from "./process.ts";

const inhibit = (what: string): string[] => [
  "systemd-inhibit",
  `--what=${what}`,
  "--who=Wayari",
  "--why=Agents have work to do",
  "cat",
];

/**
 * Each holds the machine awake while `cat` runs, and `cat` ends with its input, so a killed daemon leaves no hold.
 * Outside a desktop session, as over SSH, logind's default policy refuses a hold on sleep and allows one on idling.
 */
const INHIBITORS =
  process.platform === "darwin" ? [["caffeinate", "-i", "-s", "cat"]] : [inhibit("idle:sleep"), inhibit("idle")];

/** Why the machine cannot be kept fully awake, or null when it can. */
export async function keepAwakeFault(env: Env, limit: number): Promise<string | null> {
  const [program = "", ...args] = INHIBITORS[0] ?? [];
  const ran = await attempt(program, args, { env, limit });
  return ran.code === 0 ? null : `${program}: ${complaint(ran)}`;
}

export class KeepAwake {
  private inhibitor: ChildProcess | null = null;

  constructor(private readonly env: Env) {}

  /** An inhibitor that is missing or refused is not tried again until the next stretch of work. */
  set(isWanted: boolean): void {
    if (isWanted === (this.inhibitor !== null)) return;
    this.inhibitor?.stdin?.destroy();
    this.inhibitor = null;
    if (isWanted) this.hold(INHIBITORS);
  }

  private hold([line = [], ...lesser]: string[][]): void {
    const [program, ...args] = line;
    if (!program) return;
    const child = spawn(program, args, { env: this.env, stdio: ["pipe", "ignore", "ignore"] });
    child.on("error", () => undefined).on("exit", () => this.inhibitor === child && this.hold(lesser));
    this.inhibitor = child;
  }
}
