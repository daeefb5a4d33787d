import { userInfo } from "node:os";
import type { Env } from "../core/environment.ts";
import { shellWord, unique } from "../core/text.ts";
import { attempt } from "./process.ts";

const LIMIT_MS = 10_000;
const START = "wayari-environment:";

/** What the person's login shell exports, or null when it does not say. Only an interactive one reads .zshrc. */
export async function loginEnvironment(env: Env, interactive?: "interactive"): Promise<Env | null> {
  // A profile may print, so the answer is marked.
  const print = `${shellWord(process.execPath)} -p '"\\n${START}" + JSON.stringify(process.env)'`;
  const args = [...(interactive ? ["-i"] : []), "-l", "-c", print];
  const { stdout } = await attempt(env.SHELL || userInfo().shell || "/bin/sh", args, { env, limit: LIMIT_MS });
  const line = stdout.split("\n").findLast((candidate) => candidate.startsWith(START));
  return line ? (JSON.parse(line.slice(START.length)) as Env) : null;
}

/** `env` over the person's login environment, for a caller that was started with next to none. */
export async function withLoginEnvironment(env: Env): Promise<Env> {
  const login = (await loginEnvironment(env)) ?? {};
  return { ...login, ...env, PATH: unique([env.PATH, login.PATH].flatMap((path) => path?.split(":") ?? [])).join(":") };
}
