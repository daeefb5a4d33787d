import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { MCP_CLIENTS, type McpClient } from "../agents/mcp-clients.ts";
import { checkoutsOf, liveShifts } from "../core/channel/channel.ts";
import { actionRequired, ok } from "../core/envelope.ts";
import { workEnvironment } from "../core/environment.ts";
import { listed, shellLine } from "../core/text.ts";
import { hasData, removeData, requireNothingToLose } from "../install/data.ts";
import { removeLink } from "../install/link.ts";
import { packagePath } from "../install/package.ts";
import { removeService } from "../install/service.ts";
import { listChannels } from "../store/channels.ts";
import { attempt, complaint, findProgram } from "../system/process.ts";
import { defineVerb, flag, type CallerCall } from "./verb.ts";

const LIMIT_MS = 60_000;

interface Outcome {
  removed: string[];
  /** Each with the line that removes it by hand. */
  failed: { what: string; line: string }[];
}

async function unregister({ program, remove }: McpClient, { env }: CallerCall, outcome: Outcome): Promise<void> {
  if (!findProgram(program, env)) return;
  const ran = await attempt(program, remove, { env: workEnvironment(env, null), cwd: tmpdir(), limit: LIMIT_MS });
  // Claude Code fails when there is none to remove, and Codex succeeds.
  if (/\bNo .*MCP server/i.test(ran.stdout + ran.stderr)) return;
  const what = `the MCP server in ${program}`;
  if (ran.code === 0) outcome.removed.push(what);
  else outcome.failed.push({ what: `${what}: ${complaint(ran)}`, line: shellLine([program, ...remove]) });
}

/** No program should delete itself from under the package manager that put it there. */
function lastStep({ self }: CallerCall): { says: string; next: string[] } {
  if (!existsSync(packagePath(self, "distribution.json")))
    return { says: "npm removes the program itself.", next: ["npm uninstall --global wayari"] };
  const bundle = packagePath(self, "..").replace(/(?<=\.app)\/Contents\/Resources$/, "");
  return { says: `To remove the program itself, delete ${bundle}.`, next: [] };
}

async function stopEverything(call: CallerCall): Promise<void> {
  // Stopping would make a directory that is not there.
  if (!existsSync(call.home.path("format.json"))) return;
  await call.daemon.stop();
  await call.call("dock", { stop: true });
}

export const uninstall = defineVerb({
  runsIn: "caller",
  input: { data: flag("Remove the data directory too. Refused while a channel's work has not merged.") },
  async run({ data }, call) {
    const { home, env } = call;
    const hadData = hasData(call);
    const removesData = data && hadData;
    if (removesData) requireNothingToLose(home);
    await stopEverything(call);
    // Asked again, as the daemon may have opened a channel meanwhile.
    const channels = removesData ? requireNothingToLose(home) : listChannels(home, "unsettled").channels;
    const outcome: Outcome = { removed: [], failed: [] };
    for (const client of MCP_CLIENTS) await unregister(client, call, outcome);
    const service = await removeService(call);
    if (service) outcome.removed.push(service.file);
    const link = await removeLink(home, env);
    if (link?.isRemoved) outcome.removed.push(link.path);
    else if (link) outcome.failed.push({ what: link.path, line: shellLine(["sudo", "rm", link.path]) });

    const kept = removesData ? await removeData(call, channels) : [];
    if (removesData) outcome.removed.push(kept.length > 0 ? `Wayari's files in ${home.root}` : home.root);
    const checkouts = channels.flatMap(checkoutsOf).filter((path) => removesData && existsSync(path));
    kept.push(...checkouts);
    const working = data ? [] : channels.filter((channel) => liveShifts(channel).length > 0).map(({ id }) => id);

    const last = lastStep(call);
    const message = [
      ...outcome.removed.map((what) => `Removed ${what}.`),
      ...outcome.failed.map(({ what }) => `Could not remove ${what}`),
      outcome.removed.length + outcome.failed.length === 0 && "No MCP server, service or link was there to remove.",
      kept.length > 0 && `Kept ${listed(kept)}.`,
      checkouts.length > 0 && "To remove a checkout, run git worktree remove <path> in its repository.",
      data &&
        !hadData &&
        existsSync(home.root) &&
        `${home.root} is not a data directory of Wayari's, and is as it was.`,
      !data && hadData && `Your channels and settings stay in ${home.root}.`,
      working.length > 0 && `Agents are still at work in ${listed(working)}.`,
      last.says,
    ]
      .filter(Boolean)
      .join("\n");
    const next = [...outcome.failed.map(({ line }) => line), ...working.map((id) => `wayari kill ${id}`), ...last.next];
    const result = { removed: outcome.removed, kept };
    return outcome.failed.length > 0
      ? actionRequired({ reason: "uninstall-failed", message, next }, result)
      : ok("uninstalled", message, result, next);
  },
});
