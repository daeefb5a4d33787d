/** What Yari may call from his seat. Whatever spends is held to the authority that the person gave him. */

import { allowancePhrase } from "../core/money/allowance.ts";
import { allowanceUnder, requireAuthority } from "../core/dispatch/authority.ts";
import { liveShifts } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { forgeTokensIn } from "../core/environment.ts";
import { refuse } from "../core/refusal.ts";
import { isReviewSeat } from "../core/ship/review.ts";
import { viewOf } from "../core/channel/view.ts";
import { startedByYari } from "../dispatch/yari.ts";
import { chooseAllowance } from "./allowance.ts";
import { channelHere } from "./answers.ts";
import { crewRequest } from "./crew.ts";
import { allowanceFields, crewFields } from "./opening-fields.ts";
import { planOpening } from "./opening.ts";
import { liveShiftOf } from "./sitting.ts";
import { chooseStaffing } from "./staffing.ts";
import { channelField, defineVerb, optionalText, prose } from "./verb.ts";

export const done = defineVerb({
  runsIn: "daemon",
  input: { summary: prose("Your answer to the person, or - to read it from standard input.") },
  positionals: ["summary"],
  takesSentence: true,
  fromStandardInput: "summary",
  run({ summary }, call) {
    const { channel, shift } = liveShiftOf(call);
    call.factory.record(channel.id, { type: "yari-answered", upTo: shift.wordsReceived, text: summary });
    return ok("answered", "The person has your answer. End your turn; their next message will be typed here.", {});
  },
});

export const start = defineVerb({
  runsIn: "daemon",
  input: {
    ...crewFields,
    ...allowanceFields,
    after: optionalText("Stack it on this channel."),
    model: optionalText("Pin the model, in place of routing."),
  },
  positionals: ["goal"],
  takesSentence: true,
  fromStandardInput: "goal",
  async run({ model = null, ...input }, seat) {
    const { id, repository, authority: given } = liveShiftOf(seat).channel;
    const { limit } = requireAuthority(given, Date.now());
    // An inbox carries no environment, so the channel gets that of the person who last spoke to him.
    const { env, git } = seat.factory.context(id, seat.signal);
    const call = { ...seat, cwd: repository.root, env: { ...env, ...forgeTokensIn(git.env) } };
    const { opening } = await planOpening(call, await crewRequest(call, input));
    const staffing = await chooseStaffing(call, model);
    const asked = await chooseAllowance(call, input, staffing);
    // Refuses a model whose spend could not be held to the limit.
    if (limit) await chooseAllowance(call, { limit: `${limit.amount}${limit.unit === "share" ? "%" : ""}` }, staffing);

    const now = Date.now();
    const authority = requireAuthority(liveShiftOf(seat).channel.authority, now);
    const channels = startedByYari(call.home, repository, authority);
    // A daemon that died before it answered is handed the same call again.
    const twin = channels.find(({ goal, ending }) => !ending && goal === opening.goal);
    if (twin) return ok("started", `${twin.id} is already open for that goal.`, { channel: viewOf(twin) });
    const allowance = allowanceUnder(authority, asked, channels, now);
    const byYari = { since: authority.since, cap: allowance.cap?.amount ?? null };
    call.factory.open({ type: "opened", opening: { ...opening, byYari }, staffing, allowance }, call.env);
    const channel = viewOf(call.factory.channel(opening.id));
    return ok("started", `Opened ${opening.id}. It runs ${allowancePhrase(allowance)}.`, { channel });
  },
});

export const say = defineVerb({
  runsIn: "daemon",
  input: { channel: channelField, text: prose("What to tell the crew.") },
  positionals: ["channel", "text"],
  takesSentence: true,
  run({ channel: word, text }, call) {
    const general = liveShiftOf(call).channel;
    const channel = channelHere(call, word);
    const { id, repository, hold, byYari } = channel;
    const notHis = (why: string): never => refuse("not-yours", `${id} ${why}. Tell the person instead.`, "wayari done");
    if (id === general.id || repository.commonDir !== general.repository.commonDir) notHis("has no crew of yours");
    if (hold || liveShifts(channel).some(({ question }) => question)) notHis("waits for the person");
    // Words for a crew at rest start a shift, also while a reviewer reads its work.
    const isAtRest = liveShifts(channel).every(({ seat }) => isReviewSeat(seat));
    if (isAtRest && requireAuthority(general.authority, Date.now()).since !== byYari?.since)
      notHis("is at rest, and you did not start it within your present hours");
    call.factory.record(id, { type: "said", text: `From Yari, the dispatcher: ${text}` });
    return ok("said", `Your words are on their way to ${id}.`, {});
  },
});
