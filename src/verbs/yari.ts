/** The person's side of the general channel. */

import * as z from "zod/mini";
import { authoritySentence } from "../core/dispatch/authority.ts";
import { liveShifts, type Channel } from "../core/channel/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { owesAnswer } from "../core/channel/fold-reading.ts";
import { blocks } from "../core/markdown.ts";
import { wrongCall } from "../core/refusal.ts";
import { headline, listed } from "../core/text.ts";
import type { Repository } from "../core/trunk.ts";
import { viewOf } from "../core/channel/view.ts";
import { waitingMaps } from "../dispatch/maps.ts";
import { generalOf, startedByYari } from "../dispatch/yari.ts";
import { chooseAllowance } from "./allowance.ts";
import { allowanceFields } from "./opening-fields.ts";
import { follow, heldUpAnswer, isHeldUp, liveChannel } from "./answers.ts";
import { planOpening } from "./opening.ts";
import { placeOf } from "./place.ts";
import { chooseStaffing } from "./staffing.ts";
import { defineVerb, described, flag, prose, repoField, type Call, type DaemonCall } from "./verb.ts";

/** What Yari holds for the person. With `answer`, only that is printed. */
function holding({ home }: Call, repository: Repository, answer?: string): Envelope {
  const general = generalOf(home, repository);
  const authority = general?.authority ?? null;
  const channels = startedByYari(home, repository, authority);
  const proposals = waitingMaps(home, repository);
  const started = channels.filter(({ ending }) => !ending).map((channel) => viewOf(channel));
  const view = general ? viewOf(general) : null;
  const last = general?.answers.at(-1)?.text;
  const summary = blocks(
    last && `Yari last said: ${last}`,
    general && owesAnswer(general) && `He owes you an answer: ${view?.activity}`,
    proposals.length > 0 ? `Waiting for your approval: ${listed(proposals)}.` : "No proposal waits for you.",
    started.map(({ id, state, activity }) => `${id} is ${state}: ${headline(activity, 200)}`).join("\n"),
    authoritySentence(authority, channels, Date.now()),
  );
  return ok(
    answer === undefined ? "holding" : "answered",
    answer ?? summary,
    { channel: view, answer: answer ?? last ?? null, proposals, started, authority },
    proposals.map((name) => `wayari propose ${name}`),
  );
}

async function generalChannel(call: DaemonCall, repository: Repository): Promise<string> {
  const known = generalOf(call.home, repository);
  if (known) return liveChannel(call, known.id).id;
  const { opening } = await planOpening(call, { goal: "general", repo: repository.root, builders: 0, kind: "general" });
  // Another call may have opened it meanwhile.
  if (!generalOf(call.home, repository)) call.factory.open({ type: "opened", opening, staffing: null }, call.env);
  return generalOf(call.home, repository)?.id ?? opening.id;
}

export const yari = defineVerb({
  runsIn: "daemon",
  input: {
    words: z.optional(prose("What to tell him. With none, shows what he holds.")),
    hours: described(allowanceFields.hours.clone(), "Let him start channels for this long."),
    limit: described(allowanceFields.limit.clone(), "What those may spend in all: 20, or 15%."),
    withdraw: flag("Take that leave back."),
    repo: repoField,
  },
  positionals: ["words"],
  takesSentence: true,
  fromStandardInput: "words",
  async inCaller({ repo, ...asked }, call, send) {
    return Object.keys(asked).length > 0 ? send() : holding(call, (await placeOf(call, repo)).repository);
  },
  async run({ words, withdraw, repo, ...limits }, call) {
    const { factory } = call;
    const gives = limits.hours !== undefined || limits.limit !== undefined;
    if (gives && withdraw)
      wrongCall("usage", "--withdraw goes with neither --hours nor --limit.", "wayari yari --help");
    const { repository } = await placeOf(call, repo);
    const staffing = words || gives ? await chooseStaffing(call, null) : null;
    const given = staffing && (await chooseAllowance(call, limits, staffing));
    const id = await generalChannel(call, repository);
    if (given || withdraw) {
      const limit = given?.cap ? { unit: given.cap.unit, amount: given.cap.amount } : null;
      factory.record(id, { type: "authorised", authority: given && { since: given.since, until: given.until, limit } });
    }
    if (!words || !staffing) return holding(call, repository);

    factory.useEnvironment(id, call.env);
    factory.record(id, { type: "armed", staffing, allowance: null });
    const asked = factory.record(id, { type: "said", text: words }).words.length;
    const answerIn = ({ answers }: Channel): string | undefined => answers.find(({ upTo }) => upTo >= asked)?.text;
    const isStuck = (now: Channel): boolean =>
      isHeldUp(now) || now.pause !== null || liveShifts(now).some(({ question }) => question);
    const channel = await follow(call, id, (now) => answerIn(now) !== undefined || isStuck(now));
    const answer = answerIn(channel);
    return answer === undefined ? heldUpAnswer(channel) : holding(call, repository, answer);
  },
});
