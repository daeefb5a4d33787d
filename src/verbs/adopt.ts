import { randomUUID } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { resolve } from "node:path";
import { checkoutPath, locateRepository } from "../checkout/repository.ts";
import { allowanceAfterAdoption, limitsOf } from "../core/channel/adopted-record.ts";
import { checkoutsOf, isTaken, type Opening } from "../core/channel/channel.ts";
import { ownerBranch, recordPath } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { roleNamed } from "../core/crew/roles.ts";
import type { Blocker } from "../core/ship/stacks.ts";
import { shellWord } from "../core/text.ts";
import { fetchBranch } from "../forge/fetch.ts";
import { findTrunk, freshTrunk } from "../forge/trunk.ts";
import {
  bringHere,
  checkoutsOn,
  findOnRemote,
  mergedBlocker,
  takeOwnership,
  type Found,
  type Remote,
} from "../ship/adopt.ts";
import { channelIds, findChannel } from "../store/channels.ts";
import { readLead } from "../store/lead.ts";
import { allRoles } from "../store/roles.ts";
import { readSettings } from "../store/settings.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Git } from "../system/git.ts";
import { chooseAllowance } from "./allowance.ts";
import { armChannel, onceMoving } from "./arm.ts";
import { windDown } from "./kill.ts";
import { allowanceFields } from "./opening-fields.ts";
import { channelAnswer, liveChannel } from "./answers.ts";
import { planOpening } from "./opening.ts";
import { chooseStaffing } from "./staffing.ts";
import { channelField, defineVerb, repoField, type DaemonCall } from "./verb.ts";

/** Asks all that `start` asks, and then puts the record's facts in place of new ones. */
async function openingFor(
  call: DaemonCall,
  { git, name, limit }: Remote,
  { id, record }: Found,
  machine: string,
): Promise<Opening> {
  const { goal, trunk: base, members, pipeline, checks } = record;
  const roles = record.roles.map((role) => ({
    name: role,
    text: record.ownRoles.get(role) ?? roleNamed(role, allRoles(call.home)).text,
  }));
  const { opening } = await planOpening(call, { goal, base, repo: git.dir, builders: members.length, pipeline, roles });
  const trunkTip = opening.trunk.upstream ? opening.base : await fetchBranch(git, name, base, limit);
  if (trunkTip && (await git.fileAt(trunkTip, recordPath(id))))
    refuse("merged", `${id} is already merged into ${base}.`, `git -C ${shellWord(git.dir)} pull`);
  const { repository } = opening;
  // Another clone beside this one shares its wt/ folder.
  const stem = existsSync(checkoutPath(repository, id)) ? `${id}-${machine.slice(0, 6)}` : id;
  return {
    ...opening,
    id,
    machine,
    base: record.base,
    ...(record.after && { after: record.after.channel }),
    ...(record.noFollow && { noFollow: true }),
    pinnedChecks: [...new Set([...checks, ...opening.pinnedChecks])],
    checkout: checkoutPath(repository, stem),
    crew: members.map((member) => ({ name: member, worktree: checkoutPath(repository, `${stem}.${member}`) })),
  };
}

/** The merge of a follower's blocker. Until there is one, only the machine that has the blocker can keep the two in order. */
async function requireBlocker(
  { home }: DaemonCall,
  { git, limit }: Remote,
  { id, record }: Found,
  { trunk, after }: Opening,
): Promise<Blocker | null> {
  if (!after) return null;
  const stack = record.after ?? { channel: after, head: record.base };
  const merged = await mergedBlocker(git, await freshTrunk(git, trunk, limit), stack);
  if (merged || findChannel(home, after)?.elsewhere === false) return merged;
  return refuse(
    "blocker-unmerged",
    `${id} stacks on ${after}, which has not merged and is not this machine's. Adopt that first, or wait for its merge.`,
    `wayari adopt ${after}`,
    `wayari adopt ${id}`,
  );
}

/** A channel that comes back finds its old checkouts, which may hold what never reached the remote. */
async function setAside(git: Git, dirs: readonly string[], suffix: string): Promise<string[]> {
  for (const dir of dirs) {
    await git.at(dir).run(["update-ref", "--no-deref", "HEAD", "HEAD"]);
    // `worktree move` refuses a checkout with submodules. Each of those would also go on naming its old place.
    await git.at(dir).run(["submodule", "--quiet", "foreach", "--recursive", "git config --unset core.worktree || :"]);
    renameSync(dir, `${dir}.${suffix}`);
    await git.at(`${dir}.${suffix}`).run(["worktree", "repair"]);
  }
  return dirs.map((dir) => `What was in ${dir} is kept in ${dir}.${suffix}`);
}

export const adopt = defineVerb({
  runsIn: "daemon",
  whenStopped: "restarts",
  input: { channel: channelField, repo: repoField, ...allowanceFields },
  positionals: ["channel"],
  async run({ channel: word, repo = ".", ...limits }, call) {
    const { home, factory, env } = call;
    const located = await locateRepository(resolve(call.cwd, repo), env);
    const git = located.git.at(located.repository.root);
    const name =
      (await findTrunk(git, {}, null)).remote ??
      refuse(
        "no-remote",
        `A channel is adopted from a remote, and ${git.dir} has none.`,
        `git -C ${shellWord(git.dir)} remote add origin <url>`,
      );
    const remote = { git, name, limit: readSettings(home).timers.network };
    const found = await findOnRemote(remote, word);
    const { id, record } = found;
    const known = channelIds(home).includes(id) ? liveChannel(call, id) : null;
    const isOwner = found.claim ? known?.pushed[ownerBranch(id)] === found.claim : known?.machine === record.machine;
    if (known && isOwner && !known.elsewhere) {
      if (isTaken(known) || Object.values(limits).every((given) => given === undefined))
        return channelAnswer(known, "already-here", `${id} is already this machine's.`);
      await armChannel(call, known, limits);
      return onceMoving(call, id, "armed", "Armed");
    }

    // New at each adoption, as two machines can share a host name and a path.
    const machine = fingerprint(randomUUID());
    const opening = known ?? (await openingFor(call, remote, found, machine));
    const blocker = await requireBlocker(call, remote, found, opening);
    // A model's name means nothing to another vendor.
    const pinned = record.pinned?.agent === readLead(home)?.agent ? record.pinned?.model : undefined;
    const staffing =
      record.members.length > 0 ? await chooseStaffing(call, known?.pinnedModel ?? pinned ?? null) : null;
    const given = staffing && (await chooseAllowance(call, limits, staffing, known ?? undefined));
    const { allowance, mayArm } = allowanceAfterAdoption(given, found.limits ?? limitsOf(known?.allowance ?? null));
    const inUse = await checkoutsOn(git, id);
    const foreign = inUse.find((dir) => !known || !checkoutsOf(known).includes(dir));
    if (foreign)
      refuse(
        "branch-in-use",
        `${foreign} stands on a branch of ${id}, which Wayari has to move.`,
        `git -C ${shellWord(foreign)} switch --detach`,
        `wayari adopt ${id}`,
      );
    if (known) {
      factory.record(id, { type: "adopted-away" });
      await windDown(call, id);
    }

    call.signal.throwIfAborted();
    const claim = await takeOwnership(remote, found, machine);
    const notes = await setAside(git, inUse, `before-${machine.slice(0, 6)}`);
    const adoption = {
      ...(await bringHere(remote, found, claim, machine)),
      ...(blocker && { blocker }),
      ...(pinned && { pinnedModel: pinned }),
      ...(allowance && !mayArm && { spentElsewhere: allowance }),
    };
    if (known) factory.useEnvironment(id, env);
    else factory.open({ type: "opened", opening, staffing: null, allowance }, env);
    factory.record(id, { type: "adopted", adoption });
    if (staffing && mayArm) factory.record(id, { type: "armed", staffing, allowance });
    const answer = await onceMoving(call, id, "adopted", "Adopted");
    return { ...answer, message: [answer.message, ...notes].join("\n") };
  },
});
