/** Runs the tests that a reviewer handed in, in a checkout that is then thrown away. Nothing of them is committed. */

import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { workshopOf, type Workshop } from "../checkout/workshop.ts";
import { judgeProof, PROOF_RUNS } from "../core/ship/proofs.ts";
import { messageOf } from "../core/refusal.ts";
import type { Finding, ProofResult } from "../core/ship/review.ts";
import { clipped, shellWord } from "../core/text.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import { inBuiltCheckout, type Runner } from "./built-checkout.ts";

type Proof = NonNullable<Finding["proof"]>;

export async function proveFindings(context: ChannelContext, head: string): Promise<void> {
  const { channel, record, signal } = context;
  const workshop = await workshopOf(context);
  const waiting = channel.reviews.flatMap((review, reviewIndex) =>
    review.findings.flatMap(({ proof }, finding) =>
      review.head === head && proof && !proof.result ? [{ review: reviewIndex, finding, proof }] : [],
    ),
  );
  const settle = async (result: ProofResult): Promise<void> => {
    const { review = 0, finding = 0 } = waiting.shift() ?? {};
    record({ type: "proof-run", review, finding, result: await workshop.redactor.maskAll(result) });
  };
  try {
    await inBuiltCheckout(context, workshop, head, async (runner) => {
      for (let next = waiting[0]; next; next = waiting[0]) await settle(await prove(workshop, runner, next.proof));
    });
  } catch (error) {
    signal.throwIfAborted();
    while (waiting.length > 0) await settle({ verdict: "not-run", detail: clipped(messageOf(error), 400) });
  }
}

async function prove({ trunk }: Workshop, { dir, run }: Runner, { path, test }: Proof): Promise<ProofResult> {
  const name = trunk.config.review?.proof ?? "";
  const script = Object.hasOwn(trunk.scripts, name) ? trunk.scripts[name] : undefined;
  if (!script) return { verdict: "not-run", detail: `The trunk has no script named "${name}".` };
  const file = join(dir, path);
  let folder = dirname(file);
  while (!existsSync(folder)) folder = dirname(folder);
  if (existsSync(file) || !`${realpathSync(folder)}/`.startsWith(`${realpathSync(dir)}/`))
    return { verdict: "not-run", detail: `${path} is not a new file in the checkout.` };
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${test}\n`, { flag: "wx" });
  const runs = [];
  // The trunk's text of the script, so that a branch cannot choose how it is judged.
  while (runs.length < PROOF_RUNS) runs.push(await run(`${script} ${shellWord(path)}`));
  rmSync(file, { force: true });
  return judgeProof(runs);
}
