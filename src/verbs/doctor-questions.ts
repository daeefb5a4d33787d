/** Every question that the factory will ask of a machine and a repository. One miss never hides another. */

import { resolve } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { agentNamed, allAgents, DEFAULT_AGENT } from "../agents/registry.ts";
import { locateRepository, type Located } from "../checkout/repository.ts";
import { planChecks } from "../core/checks/checks.ts";
import { envelopeOfError } from "../core/envelope.ts";
import { workEnvironment, type Env } from "../core/environment.ts";
import { supersedes, type Copy } from "../core/install/builds.ts";
import { refuse } from "../core/refusal.ts";
import { listed, shellWord } from "../core/text.ts";
import { isHosted, trunkRef, type Trunk } from "../core/trunk.ts";
import { Gh } from "../forge/github-cli.ts";
import { ownLogin } from "../forge/own-posts.ts";
import { openForge } from "../forge/registry.ts";
import { findTrunk, forgeHints, freshTrunk } from "../forge/trunk.ts";
import { copyOf, hasLostFiles } from "../install/package.ts";
import { trunkDeclarations } from "../store/declarations.ts";
import { readLead } from "../store/lead.ts";
import { readPlan, underPlan } from "../store/plan.ts";
import { defaultSettings, readSettings, type Settings } from "../store/settings.ts";
import { readJson } from "../system/files.ts";
import { committerIn, commitTree, treeOf } from "../system/git-commits.ts";
import { usesLargeFiles } from "../system/git-lfs.ts";
import { keepAwakeFault } from "../system/keep-awake.ts";
import type { Git } from "../system/git.ts";
import { attempt, findProgram } from "../system/process.ts";
import { editLine, requireGit, requireProgram, requireTmux } from "../system/programs.ts";
import { withheldKeys } from "./allowance.ts";
import { planSentence } from "./plan.ts";
import { SANDBOX_OFF, sandboxStanding } from "./doctor-sandbox.ts";
import { planOpening } from "./opening.ts";
import type { CallerCall } from "./verb.ts";

export interface Answer {
  name: string;
  /** A `note` is something missing that nothing here needs. */
  verdict: "ok" | "note" | "miss";
  reason: string;
  message: string;
  fix: string[];
}

async function ask(name: string, question: () => Promise<string> | string, ownFix: string[] = []): Promise<Answer> {
  try {
    return { name, verdict: "ok", reason: "ok", message: await question(), fix: [] };
  } catch (error) {
    const { reason, message, next } = envelopeOfError(error);
    const fix = next.filter((line) => line !== "wayari doctor");
    return { name, verdict: "miss", reason, message, fix: fix.length > 0 ? fix : ownFix };
  }
}

const asNote = (answer: Answer, why: string): Answer =>
  answer.verdict === "miss" ? { ...answer, verdict: "note", message: `${answer.message} ${why}` } : answer;

async function askGh(env: Env, trunk: Trunk | null, limit: number): Promise<Answer> {
  if (trunk?.forge.kind === "github") {
    const { forge } = trunk;
    // Not `gh auth status`, which calls a sound token invalid during an outage, and fails for any one stale account.
    const signedIn = async (): Promise<string> => {
      const gh = new Gh(forge, env, limit);
      const [login] = await Promise.all([ownLogin(gh), gh.requireRecent()]);
      return `Signed in to ${forge.host}${login ? ` as ${login}` : ", with an app's token"}.`;
    };
    return ask("gh", signedIn, [`gh api --hostname ${forge.host} user`]);
  }
  // Where nothing needs GitHub, a stored sign-in is enough and no server is asked.
  const answer = await ask("gh", async () => {
    requireProgram("gh", env);
    const ran = await attempt("gh", ["auth", "token", "--hostname", "github.com"], { env, limit });
    if (ran.code !== 0)
      refuse("gh-signed-out", "gh is not signed in to github.com.", "gh auth login --hostname github.com");
    return "Signed in to github.com.";
  });
  return asNote(answer, "Only a repository on GitHub needs it.");
}

const agentEnvironment = ({ home, env }: CallerCall): Env => underPlan(home, workEnvironment(env, null));

/** Yari's agent. Until he has one, either vendor's will do: the first that is ready, or else that is installed. */
async function agentInQuestion(call: CallerCall, settings: Settings): Promise<Agent> {
  const lead = readLead(call.home);
  if (lead) return agentNamed(lead.agent, settings);
  const installed = allAgents(settings).filter(({ name, probe }) => probe && findProgram(name, call.env));
  for (const agent of installed)
    if (
      await agent.requireReady(agentEnvironment(call)).then(
        () => true,
        () => false,
      )
    )
      return agent;
  return installed[0] ?? agentNamed(DEFAULT_AGENT, settings);
}

async function agentTurn(call: CallerCall, agent: Agent): Promise<string> {
  await agent.requireReady(agentEnvironment(call));
  const model = readLead(call.home)?.model ?? agent.cheapest;
  if (!agent.probe || !model) return `${agent.name} is installed. A command agent is never run to test it.`;
  await agent.probe(model, agentEnvironment(call));
  return `${agent.name} took a turn on ${model}.`;
}

async function staysAwake(env: Env, limit: number): Promise<string> {
  const fault = await keepAwakeFault(env, limit);
  return fault
    ? refuse("may-sleep", `Sleep cannot be held off from here (${fault}).`)
    : "It stays awake while there is work.";
}

async function leadModel({ home }: CallerCall, agentOf: () => Promise<Agent>): Promise<string> {
  const lead = readLead(home);
  if (!lead) {
    const { name, models } = await agentOf();
    if (name === DEFAULT_AGENT) refuse("no-lead", "Yari has no model yet.", "wayari lead opus");
    refuse("no-lead", `Yari has no model yet. ${name} has ${listed(models)}.`, "wayari lead <model>");
  }
  return `Yari is on ${lead.model}, through ${lead.agent}.`;
}

/** Makes a commit that no branch holds, as only that shows whether a signer works. */
async function askCommits(git: Git, trunk: Trunk): Promise<Answer> {
  const answer = await ask("commits", async () => {
    const { identity, signs } = await committerIn(git);
    const commit = signs && (await git.findCommit(trunkRef(trunk)));
    if (commit) await commitTree(git, await treeOf(git, commit), [], "Try the signer");
    if (Object.entries(identity).some(([name, value]) => value !== git.env[name] && value !== git.env.EMAIL))
      refuse(
        "no-identity",
        "git lacks your name or your address.",
        'git config --global user.name "<your name>" && git config --global user.email "<your address>"',
      );
    return commit ? "They carry your name, and git can sign them." : "They carry your name.";
  });
  return answer.reason === "no-identity" ? asNote(answer, "Commits carry Wayari's in its place.") : answer;
}

async function askRepository(
  call: CallerCall,
  { repository, git }: Located,
  trunk: Trunk,
  { timers }: Settings,
): Promise<Answer[]> {
  const where = shellWord(repository.root);
  const remote = await ask(
    "remote",
    async () => {
      if (!trunk.remote) return "There is none, so nothing is pushed.";
      if (isHosted(trunk)) await freshTrunk(git, trunk, timers.network);
      else await git.run(["ls-remote", trunk.remote, "HEAD"], { limit: timers.network });
      return `${trunk.remote} answers.`;
    },
    [`git -C ${where} remote -v`],
  );
  const checks = await ask("checks", async () => {
    const commit = (await git.findCommit(trunkRef(trunk))) ?? (await git.commitOf("HEAD"));
    if (await usesLargeFiles(git, [commit])) requireProgram("git-lfs", call.env);
    const declared = await trunkDeclarations(call.home, repository, git, commit);
    const plan = planChecks(declared, declared, [], "npm");
    const missing = plan.flatMap(({ name, command }) => (command === null ? name : []));
    if (missing.length > 0)
      refuse("cannot-check", `${trunk.branch} has no command for ${listed(missing)}.`, `wayari init --repo ${where}`);
    return `${trunk.branch} has a command for ${listed(plan.map(({ name }) => name))}.`;
  });
  const forge = await ask("forge", async () => {
    await openForge(git, trunk, timers, "").requireAccess();
    const place =
      trunk.forge.kind === "local"
        ? "Local: pull requests stay on this machine."
        : `You may open pull requests on ${trunk.forge.kind}, in ${trunk.forge.host}/${trunk.forge.owner}/${trunk.forge.name}.`;
    return [place, ...(await forgeHints(git, trunk))].join(" ");
  });
  const answers = [
    checks,
    await askCommits(git, trunk),
    isHosted(trunk) ? remote : asNote(remote, "The local forge works without it."),
    forge,
  ];
  // The rest of what `start` asks, such as the right to push. It would only repeat a miss from above.
  const opening = await ask("opening", async () => {
    await planOpening(call, { goal: "doctor", repo: repository.root, builders: 1 });
    return "A channel can open here.";
  });
  const isRepeat =
    opening.verdict === "miss" &&
    (opening.reason === "bad-settings" || answers.some(({ verdict }) => verdict === "miss"));
  return isRepeat ? answers : [...answers, opening];
}

async function askDaemon({ daemon, home, self }: CallerCall): Promise<Answer> {
  const answer = await ask(
    "daemon",
    async () => {
      const pid = await daemon.pid();
      if (!pid) return "Not running. It starts with the next channel.";
      const running = readJson<Copy>(home.path("daemon.json")) ?? {};
      if (supersedes(copyOf(self), running) || hasLostFiles(running))
        refuse("needs-daemon", `Process ${pid} runs an earlier install of Wayari.`, "wayari serve --detach");
      return `Running, as process ${pid}.`;
    },
    ["wayari serve"],
  );
  return answer.reason === "needs-daemon" ? asNote(answer, "The next verb that writes replaces it.") : answer;
}

export async function askEverything(call: CallerCall, repo: string | undefined, trySandbox = false): Promise<Answer[]> {
  const { home, cwd, env } = call;
  const editSettings = [editLine(home.path("settings.json"))];
  let settings = defaultSettings();
  const settingsAnswer = await ask(
    "settings",
    () => {
      settings = readSettings(home);
      return `Nothing is wrong in ${home.path("settings.json")}.`;
    },
    editSettings,
  );
  const found: { located?: Located; trunk?: Trunk } = {};
  const repository = await ask("repository", async () => {
    found.located = await locateRepository(resolve(cwd, repo ?? "."), env);
    const { root } = found.located.repository;
    found.trunk = await findTrunk(found.located.git.at(root), {}, settings.timers.network);
    return `${root}, with ${found.trunk.branch} as its trunk.`;
  });
  const isOutside = !repo && repository.reason === "not-a-repository";
  const { located, trunk } = found;

  let asked: Promise<Agent> | undefined;
  const agentOf = (): Promise<Agent> => (asked ??= agentInQuestion(call, settings));

  const answers = await Promise.all([
    ask("tmux", async () => `tmux ${await requireTmux(env)}`),
    ask("git", async () => `git ${await requireGit(env)}`),
    askGh(env, trunk ?? null, settings.timers.network),
    ask("agent", async () => agentTurn(call, await agentOf()), editSettings),
    askDaemon(call),
    ask("sandbox", async () => {
      const commit = located && trunk && (await located.git.findCommit(trunkRef(trunk)));
      return sandboxStanding(call, await agentOf(), commit ? { ...located, commit } : null, trySandbox);
    }).then((answer) =>
      answer.reason === SANDBOX_OFF
        ? asNote(answer, "Builders can write wherever you can.")
        : trySandbox
          ? answer
          : asNote(answer, ""),
    ),
    ask("awake", () => staysAwake(env, settings.timers.network)).then((answer) =>
      asNote(answer, "That matters only on a machine that sleeps by itself."),
    ),
    ask("lead", () => leadModel(call, agentOf), ["wayari lead opus"]),
    ask("plan", () => [planSentence(readPlan(home)), withheldKeys(call) ?? []].flat().join(" ")),
    settingsAnswer,
    isOutside ? { ...asNote(repository, "Run this in one to have it checked too."), fix: [] } : repository,
    located && trunk ? askRepository(call, located, trunk, settings) : [],
  ]);
  return answers.flat();
}
