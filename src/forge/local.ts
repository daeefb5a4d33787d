/** The forge of a repository with no known host: the pull request is a ref and a file, and a merge moves the local trunk. */

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { CONFIG_FILE } from "../core/names.ts";
import { refuse } from "../core/refusal.ts";
import { indented, shellWord } from "../core/text.ts";
import { trunkRef, type Trunk } from "../core/trunk.ts";
import { trunkTip } from "../store/channel-context.ts";
import { namesIn, readText } from "../system/files.ts";
import { fastForward } from "../system/git-commits.ts";
import type { Git } from "../system/git.ts";
import type { Forge } from "./forge.ts";

const pullRef = (branch: string): string => `refs/wayari/pulls/${branch}`;

async function checkoutHolding(git: Git, ref: string): Promise<string | null> {
  const worktrees = (await git.output(["worktree", "list", "--porcelain", "-z"]))
    .split("\0\0")
    .map((entry) => entry.split("\0"));
  const holder = worktrees.find(
    (fields) => fields.includes(`branch ${ref}`) && !fields.some((field) => field.startsWith("prunable")),
  );
  const dir = holder?.[0]?.replace(/^worktree /, "");
  if (!dir || existsSync(join(dir, ".git"))) return dir ?? null;
  // Where the git folder is kept apart, git lists that in place of the checkout.
  return (await git.ask(["symbolic-ref", "--quiet", "HEAD"])) === ref ? git.dir : dir;
}

/** A rebase or bisect detaches HEAD, and puts the branch back where it remembers it when it ends. */
async function requireNoOperationOn(git: Git, branch: string): Promise<void> {
  const common = await git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const gitDirs = [common, ...namesIn(join(common, "worktrees")).map((name) => join(common, "worktrees", name))];
  for (const file of ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]) {
    if (
      !gitDirs.some(
        (gitDir) =>
          readText(join(gitDir, file))
            ?.trim()
            .replace(/^refs\/heads\//, "") === branch,
      )
    )
      continue;
    const operation = file === "BISECT_START" ? "bisect" : "rebase";
    refuse(
      "checkout-in-the-way",
      `A ${operation} of ${branch} is under way, so nothing merged. Finish it first.`,
      `git -C ${shellWord(git.dir)} status`,
    );
  }
}

/** git will not merge over an uncommitted file, even the very config that the person accepted and the merge brings. */
async function stageAcceptedConfig(checkout: Git, result: string): Promise<void> {
  const own = readText(join(checkout.dir, CONFIG_FILE));
  if (own === null || own === (await checkout.fileAt("HEAD", CONFIG_FILE))) return;
  if (own === (await checkout.fileAt(result, CONFIG_FILE))) await checkout.attempt(["add", "--", CONFIG_FILE]);
}

export function localForge(git: Git, trunk: Trunk, bodyFile: string): Forge {
  const ref = trunkRef(trunk);
  return {
    talk: null,
    ci: null,
    requireAccess: () => Promise.resolve(),
    pulse: async (_pr, branch) => ({ state: await git.run(["rev-parse", pullRef(branch), ref]), checks: "", talk: "" }),

    async propose({ branch, head, title, body, known }) {
      await git.run(["update-ref", pullRef(branch), head]);
      mkdirSync(dirname(bodyFile), { recursive: true });
      writeFileSync(bodyFile, `# ${title}\n\n${body}\n`);
      return known ?? { number: 1, url: pathToFileURL(bodyFile).href, draft: true };
    },

    // The journal is the only place where a local pull request is a draft.
    markReady: () => Promise.resolve(),

    async view(pr, branch) {
      const [head, tip] = await Promise.all([git.commitOf(pullRef(branch)), trunkTip(git, trunk)]);
      const merged = await git.contains(tip, head);
      const state = merged ? "merged" : "open";
      // A conflict shows when the merge is worked out, which always comes before `merge`.
      return {
        ...pr,
        state,
        head,
        base: trunk.branch,
        mergeCommit: merged ? tip : null,
        conflicts: "none",
        blockedBy: null,
        behind: false,
        queue: "none",
        checks: [],
        expectsChecks: false,
      };
    },

    async merge(_pr, { trunkCommit, result }) {
      const [holder] = await Promise.all([checkoutHolding(git, ref), requireNoOperationOn(git, trunk.branch)]);
      if (!holder) return void (await git.run(["update-ref", "-m", "wayari merge", ref, result, trunkCommit]));
      await stageAcceptedConfig(git.at(holder), result);
      const obstacle = await fastForward(git.at(holder), result);
      if (obstacle) {
        refuse(
          "checkout-in-the-way",
          `Your checkout of ${trunk.branch} cannot take the merge, so nothing merged and nothing in it changed. git said:\n${indented(obstacle)}`,
          `git -C ${shellWord(holder)} status`,
        );
      }
    },
  };
}
