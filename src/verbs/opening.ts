/** Everything that must be true before a channel opens. Nothing is made or spent until all of it is. */

import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { filesToCopy, secretsInCopies } from "../checkout/copied-files.ts";
import { checkoutPath, locateRepository } from "../checkout/repository.ts";
import type { Opening } from "../core/channel/channel.ts";
import { ownCheckNames, planChecks } from "../core/checks/checks.ts";
import { channelId } from "../core/names.ts";
import { messageOf, refuse, Refused } from "../core/refusal.ts";
import { secretsInEnvironment } from "../core/secrets.ts";
import { count, listed, shellLine, shellWord } from "../core/text.ts";
import { isHosted, trunkRemote, type Trunk } from "../core/trunk.ts";
import type { Forge } from "../forge/forge.ts";
import { openForge } from "../forge/registry.ts";
import { findTrunk, forgeHints, freshTrunk, type TrunkChoice } from "../forge/trunk.ts";
import { declarationsIn, trunkDeclarations, type TrunkDeclarations } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { requireWritable } from "../system/permissions.ts";
import { pushRefs } from "../system/git-transfer.ts";
import { complaint } from "../system/process.ts";
import { requireGit } from "../system/programs.ts";
import { Redactor } from "../system/redaction.ts";
import { stackedOn } from "./stacking.ts";
import type { Call } from "./verb.ts";

export interface OpeningRequest extends TrunkChoice {
  goal: string;
  /** What the id is made from, in place of the goal. */
  title?: string;
  repo?: string | undefined;
  builders: number;
  after?: string | undefined;
  no_follow?: boolean | undefined;
  pipeline?: Opening["pipeline"] | undefined;
  roles?: Opening["roles"];
  kind?: Opening["kind"];
}

/** The opening, and what the person should know about it. */
export async function planOpening(
  { home, cwd, env }: Call,
  request: OpeningRequest,
): Promise<{ opening: Opening; notes: string[] }> {
  const { timers } = readSettings(home);
  const [located] = await Promise.all([locateRepository(resolve(cwd, request.repo ?? "."), env), requireGit(env)]);
  const { repository } = located;
  requireWritable(home.root, "Wayari's data");
  requireWritable(repository.commonDir, "the repository's branches");
  requireWritable(join(repository.commonDir, "objects"), "the repository's commits");
  requireWritable(dirname(checkoutPath(repository, "any")), "the channels' checkouts");
  const git = located.git.at(repository.root).readingConfigOnce();
  const spends = request.builders > 0;
  const notes: string[] = [];
  /** What stops a crew is only a note to a person who does the work themselves, as it can be mended before they ship. */
  const caution = (error: unknown): void => {
    if (spends || !(error instanceof Refused)) throw error;
    if (!request.kind) notes.push(`Before you ship: ${error.message} (${error.refusal.next[0]})`);
  };

  const trunk = await findTrunk(git, request, timers.network);
  const localWayOut = `wayari ${spends ? "start" : "take"} "<goal>" --forge local`;
  const access = await requireForge(openForge(git, trunk, timers, ""), localWayOut).then(() => true, caution);
  const base = await freshTrunk(git, trunk, timers.network).catch((error: unknown) => {
    throw error instanceof Refused
      ? error
      : new Refused({
          reason: "remote-unreachable",
          message: messageOf(error),
          next: [`git -C ${shellWord(git.dir)} fetch ${trunk.upstream ?? trunk.remote}`],
        });
  });
  const [declared] = await Promise.all([trunkDeclarations(home, repository, git, base), requireFreeNames(git, trunk)]);
  const known = [
    ...secretsInEnvironment(env),
    ...secretsInCopies(repository.root, await filesToCopy(git, declared.config)),
  ];
  // The id is pushed, as part of every branch's name.
  const redactor = new Redactor({ known, paths: { [env.HOME ?? ""]: "" }, isPublic: () => Promise.resolve(false) });
  const id = channelId(await redactor.mask(request.title ?? request.goal), randomBytes(3).toString("hex"));
  try {
    requireCommands(declared, trunk, repository.root, request);
    if (access && isHosted(trunk) && !request.kind)
      await requirePush(git, trunk, `${base}:refs/heads/channel/${id}`, timers.network, localWayOut);
  } catch (error) {
    caution(error);
  }
  notes.push(...(await trunkNotes(git, trunk, base)), ...(await forgeHints(git, trunk)));

  const crew = Array.from({ length: request.builders }, (_, index) => `builder-${index + 1}`);
  const opening: Opening = {
    id,
    goal: request.goal,
    machine: fingerprint(hostname(), home.root),
    repository,
    trunk,
    base,
    checkout: checkoutPath(repository, id),
    pipeline: request.pipeline ?? "small",
    roles: request.roles ?? [],
    ...(request.no_follow && { noFollow: true }),
    ...(request.kind && { kind: request.kind }),
    pinnedChecks: ownCheckNames(declared),
    serial: declared.config.serial ?? false,
    crew: crew.map((name) => ({ name, worktree: checkoutPath(repository, `${id}.${name}`) })),
  };
  if (request.kind) {
    const posts = isHosted(trunk) && declared.config.github?.thread !== false;
    const where = 'Its findings go to an issue on the forge, unless the trunk sets "github": { "thread": false }.';
    return { opening, notes: [...(isHosted(trunk) ? notes : []), ...(posts ? [where] : [])] };
  }
  return { opening: request.after === undefined ? opening : stackedOn(home, request.after, opening), notes };
}

/** To git a branch is a file, so one named `channel` leaves no room for `channel/<id>`. */
async function requireFreeNames(git: Git, { remote }: Trunk): Promise<void> {
  const here = `git -C ${shellWord(git.dir)}`;
  const names = ["channel", "agent"];
  const taken = await git.findCommits(
    names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remote ?? ""}/${name}`]),
  );
  for (const name of names) {
    const cause = `a branch named "${name}", which leaves git no room for Wayari's ${name}/ branches`;
    const [local, remotes] = taken.splice(0, 2);
    if (local) refuse("branch-in-the-way", `This repository has ${cause}.`, `${here} branch -m ${name} ${name}-old`);
    if (remotes)
      refuse(
        "branch-in-the-way",
        `${remote} has ${cause}.`,
        `${here} push ${remote} ${remote}/${name}:refs/heads/${name}-old :${name}`,
      );
  }
}

function requireCommands(declared: TrunkDeclarations, trunk: Trunk, root: string, { base, forge }: TrunkChoice): void {
  const missing = (from: Parameters<typeof planChecks>[0]): { name: string; why: string }[] =>
    planChecks(from, from, [], "npm").flatMap((check) => (check.command === null ? [check] : []));
  const checks = missing(declared);
  const [first] = checks;
  if (!first) return;
  const aside =
    missing(declarationsIn(root)).length === 0
      ? ` Your checkout has them, but checks are read from ${isHosted(trunk) ? `${trunkRemote(trunk)}/` : "the last commit of "}${trunk.branch}.`
      : ` ${first.why}`;
  refuse(
    "cannot-check",
    `No gate could pass here, as there is no command for ${listed(checks.map(({ name }) => name))}.${aside}`,
    shellLine([
      "wayari",
      "init",
      "--repo",
      root,
      ...(base ? ["--base", base] : []),
      ...(forge ? ["--forge", forge] : []),
    ]),
  );
}

async function requireForge(forge: Forge, wayOut: string): Promise<void> {
  try {
    await forge.requireAccess();
  } catch (error) {
    if (!(error instanceof Refused)) refuse("remote-unreachable", messageOf(error), "wayari doctor", wayOut);
    refuse(error.refusal.reason, error.message, ...error.refusal.next, wayOut);
  }
}

async function requirePush(
  git: Git,
  { remote, forge }: Trunk & { remote: string },
  refspec: string,
  limit: number,
  wayOut: string,
): Promise<void> {
  const ran = await pushRefs(git, remote, [refspec], ["--dry-run"], limit);
  const fix =
    forge.kind === "github" ? "gh auth setup-git" : `git -C ${shellWord(git.dir)} push --dry-run ${remote} HEAD`;
  if (ran.code !== 0) refuse("no-push-access", `git cannot push to ${remote}: ${complaint(ran)}`, fix, wayOut);
}

async function trunkNotes(git: Git, trunk: Trunk, base: string): Promise<string[]> {
  if (!isHosted(trunk)) {
    const why = trunk.remote ? `${trunk.remote} is not on a forge that Wayari knows, so it` : "It";
    return [
      `${why} uses the local forge: the pull request stays on this machine, and your merge moves your own ${trunk.branch}.`,
    ];
  }
  const unpushed =
    (await git.ask(["log", "--format=%h", `${base}..refs/heads/${trunk.branch}`, "--"]))?.split("\n").filter(Boolean) ??
    [];
  return unpushed.length > 0
    ? [`It will not see ${count(unpushed.length, "unpushed commit")} on your ${trunk.branch}: ${listed(unpushed, 5)}.`]
    : [];
}
