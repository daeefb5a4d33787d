import { userInfo } from "node:os";
import type { Env } from "../core/environment.ts";
import { shellWord, unique } from "../core/text.ts";
import { attempt } from "./process.ts";

const LIMIT_MS = 10_000;
const START = "wayari-environment:";

/** `env` over the person's login environment, for a caller that was started with next to none. */
export async function withLoginEnvironment(env: Env): Promise<Env> {
  // A profile may print, so the answer is marked.
  const print = `${shellWord(process.execPath)} -p '"\\n${START}" + JSON.stringify(process.env)'`;
  const { stdout } = await attempt(env.SHELL || userInfo().shell || "/bin/sh", ["-l", "-c", print], {
    env,
    limit: LIMIT_MS,
  });
  const line = stdout.split("\n").findLast((candidate) => candidate.startsWith(START));
  const login = line ? (JSON.parse(line.slice(START.length)) as Env) : {};
  return { ...login, ...env, PATH: unique([env.PATH, login.PATH].flatMap((path) => path?.split(":") ?? [])).join(":") };
}
