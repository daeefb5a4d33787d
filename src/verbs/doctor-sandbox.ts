/** Whether the agent's sandbox is on, and whether the repository's tests can run inside it. */

import type { Agent } from "../agents/agent.ts";
import { Checkouts } from "../checkout/checkouts.ts";
import { packageManagerOf } from "../checkout/install.ts";
import { checkoutPath, type Located } from "../checkout/repository.ts";
import { planChecks } from "../core/checks/checks.ts";
import { workEnvironment } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { headline, lastLines, shellLine } from "../core/text.ts";
import { buildersSandbox, sandboxFault } from "../shift/sandbox.ts";
import { trunkDeclarations, type TrunkDeclarations } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { editLine } from "../system/programs.ts";
import { runShell } from "../system/shell.ts";
import type { Call } from "./verb.ts";

type TrunkHead = Located & { commit: string };

export const SANDBOX_OFF = "no-sandbox";

export async function sandboxStanding(
  call: Call,
  agent: Agent,
  head: TrunkHead | null,
  tryTests: boolean,
): Promise<string> {
  const declared = head && (await trunkDeclarations(call.home, head.repository, head.git, head.commit));
  const off = `The sandbox of ${agent.name} is off.`;
  if (declared?.config.sandbox === false) refuse(SANDBOX_OFF, `${off} This repository sets "sandbox": false.`);
  const fault = await sandboxFault(agent, workEnvironment(call.env, null));
  if (fault) refuse(SANDBOX_OFF, `${off} ${fault.message}`, ...fault.next);
  const on = `The sandbox of ${agent.name} is on.`;
  if (!head || !declared) return on;
  return `${on} ${tryTests ? await testsInside(call, agent, head, declared) : "wayari doctor --sandbox tries the tests inside it."}`;
}

function testsInside(
  { home, env, signal, progress }: Call,
  agent: Agent,
  { repository, git, commit }: TrunkHead,
  declared: TrunkDeclarations,
): Promise<string> {
  const { timers } = readSettings(home);
  const { config } = declared;
  const checkouts = new Checkouts({
    home,
    repository,
    git,
    env: workEnvironment(env, repository.root),
    config,
    timers,
    signal,
  });
  progress("Trying the tests inside the sandbox.");
  return checkouts.throwAway(checkoutPath(repository, "sandbox.trial"), commit, async ({ dir }) => {
    const options = { cwd: dir, env: checkouts.checkEnvOf(dir), limit: timers.check, signal };
    const plan = planChecks(declared, declared, [], await packageManagerOf(dir));
    // Tests may need what the build makes.
    const line = plan
      .flatMap(({ name, command }) =>
        command && (name === "build" || name === "tests") ? shellLine(["sh", "-c", command]) : [],
      )
      .join(" && ");
    const walls = agent.confined?.(buildersSandbox(config, options.env, dir, []), dir);
    if (!walls || !line)
      return `The tests were not tried inside it, as ${line ? "this system has no way to" : "there is no command for them"}.`;
    const inside = await runShell(shellLine([...walls, "sh", "-c", line]), options);
    if (inside.passed) return "The tests pass inside it.";
    if (!(await runShell(line, options)).passed) return "The tests fail outside it too, so they say nothing about it.";
    return refuse(
      "sandbox-blocks-tests",
      `The tests pass outside the sandbox of ${agent.name} and fail inside it. List what they need under sandbox.allow. They ended with: ${headline(lastLines(inside.output, 6), 300)}`,
      editLine(`${repository.root}/wayari.json`),
    );
  });
}
