import { packageManagerOf } from "../checkout/install.ts";
import type { Workshop } from "../checkout/workshop.ts";
import { throwAwayCheckout } from "../core/channel/channel.ts";
import { planChecks } from "../core/checks/checks.ts";
import type { Env } from "../core/environment.ts";
import { brief } from "../core/excerpt.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { declarationsIn } from "../store/declarations.ts";
import { runShell, type ShellResult } from "../system/shell.ts";

export interface Runner {
  dir: string;
  env: Env;
  run: (line: string, limit?: number) => Promise<ShellResult>;
}

/** Runs `use` in a throw-away checkout of `commit` that is set up and built. */
export function inBuiltCheckout<Result>(
  { channel, settings, signal }: ChannelContext,
  { checkouts, trunk }: Workshop,
  commit: string,
  use: (runner: Runner) => Promise<Result>,
): Promise<Result> {
  return checkouts.throwAway(throwAwayCheckout(channel), commit, async ({ dir }) => {
    const base = checkouts.checkEnvOf(dir);
    const env = { ...base, NO_COLOR: "1", PATH: `${dir}/node_modules/.bin:${base.PATH}` };
    const run: Runner["run"] = (line, limit = settings.timers.check) =>
      runShell(line, { cwd: dir, env, limit, signal });
    const checks = planChecks(declarationsIn(dir), trunk, [], await packageManagerOf(dir));
    const command = checks.find(({ name }) => name === "build")?.command;
    const built = command ? await run(command) : null;
    if (built && !built.passed) throw new Error(`The build failed: ${brief(built.output)}`);
    return use({ dir, env, run });
  });
}
