import { openFactory, writeFiles } from "./factory.ts";
import { bash } from "./model-server.ts";

/** A factory whose lead is the real Claude Code on opus, against `models`. `firstRun` leaves its HOME as new. */
export async function openClaudeFactory(models, { firstRun = false, env = {}, ...options } = {}) {
  const factory = await openFactory({ ...options, agents: ["claude"], env: { ...models.env, ...env } });
  if (!firstRun) {
    writeFiles(factory.home, {
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [models.env.ANTHROPIC_API_KEY.slice(-20)] },
        projects: { [factory.repo]: { hasTrustDialogAccepted: true } },
      },
    });
  }
  await factory.ok(["lead", "opus"]);
  return factory;
}

/** The step of a script that commits an answer and hands it in. */
export const handIn = (answer) =>
  bash(`echo ${answer} > answer.txt && git add --all && git commit -qm Answer && wayari done --summary 'Answered'`);
