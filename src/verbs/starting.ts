/** What `start`, `do` and `take` do in the daemon. */

import type * as z from "zod/mini";
import { workshopOf } from "../checkout/workshop.ts";
import type { Channel, Staffing } from "../core/channel/channel.ts";
import type { Envelope } from "../core/envelope.ts";
import { channelBranch } from "../core/names.ts";
import { messageOf } from "../core/refusal.ts";
import { restsReady } from "../core/ship/follow-ups.ts";
import { shellWord } from "../core/text.ts";
import { standingOf } from "../core/channel/view.ts";
import { armingLines, chooseAllowance, forecastLine } from "./allowance.ts";
import { channelAnswer, follow, heldUpAnswer, isHeldUp, isUnderWay, type ChannelAnswer } from "./answers.ts";
import { crewLines, crewRequest, sandboxNote } from "./crew.ts";
import type { AllowanceInput, startFields } from "./opening-fields.ts";
import { planOpening, type OpeningRequest } from "./opening.ts";
import { readReview } from "./review.ts";
import { chooseStaffing } from "./staffing.ts";
import type { DaemonCall } from "./verb.ts";

type StartInput = z.output<z.ZodMiniObject<typeof startFields>>;

async function openChannel(
  call: DaemonCall,
  request: OpeningRequest,
  staff: () => Promise<Staffing | null>,
  limits: AllowanceInput = {},
): Promise<{ id: string; notes: string[]; forecast: string | null }> {
  // Side by side, as both ask other programs; a fault in the repository is named first.
  const [planned, staffed] = await Promise.allSettled([planOpening(call, request), staff()]);
  if (planned.status === "rejected") throw planned.reason;
  if (staffed.status === "rejected") throw staffed.reason;
  const allowance = staffed.value && (await chooseAllowance(call, limits, staffed.value));
  const { opening, notes } = planned.value;
  const forecast = staffed.value && forecastLine(call, { ...opening, staffing: staffed.value });
  if (forecast) call.progress(forecast, "warning");
  call.signal.throwIfAborted();
  call.factory.open({ type: "opened", opening, staffing: staffed.value, allowance }, call.env);
  return { id: opening.id, notes, forecast };
}

/** Makes the checkout that `prepare` left out. Assembly would too, so a failure here stops nothing and is a note. */
async function makeCheckout({ factory, signal }: DaemonCall, { id, step, kind }: Channel): Promise<string[]> {
  if (step !== "work" || kind) return [];
  try {
    const context = factory.context(id, signal);
    const { checkout, head } = context.channel;
    await (await workshopOf(context)).checkouts.ensure(checkout, channelBranch(id), head);
    return [];
  } catch (error) {
    return [`Its own checkout is not made yet: ${messageOf(error)}`];
  }
}

export async function startChannel(call: DaemonCall, { model, ...request }: StartInput): Promise<ChannelAnswer> {
  const { id, notes, forecast } = await openChannel(
    call,
    await crewRequest(call, request),
    () => chooseStaffing(call, model ?? null),
    request,
  );
  const channel = await follow(call, id, isUnderWay);
  notes.push(...(await makeCheckout(call, channel)));
  if (channel.huntEnd) return channelAnswer(channel, "started", `Opened ${id}: ${standingOf(channel).activity}.`);
  if (isHeldUp(channel) || !channel.staffing) return heldUpAnswer(channel);
  const { state, activity } = standingOf(channel);
  const lines = [
    `Opened ${id}.`,
    ...crewLines(channel, channel.staffing),
    ...(await sandboxNote(call, channel.staffing)),
    ...armingLines(call, channel, forecast),
    ...notes,
  ];
  return channelAnswer(
    channel,
    "started",
    [...lines, ...(state === "waiting" || state === "paused" ? [`Now: ${activity}`] : [])].join("\n"),
  );
}

export async function runJob(
  call: DaemonCall,
  { wait, ...input }: StartInput & { wait?: boolean | undefined },
): Promise<Envelope> {
  const started = await startChannel(call, input);
  if (!wait || started.status !== "ok") return started;
  call.progress(started.message);
  const channel = await follow(
    call,
    started.data.channel.id,
    (now) => restsReady(now, Date.now()) || Boolean(now.hold || now.ending || now.stopped || now.huntEnd),
  );
  if (channel.huntEnd) return channelAnswer(channel, "hunted", `${channel.id}: ${standingOf(channel).activity}.`);
  return channel.step === "ready" ? readReview(call.home, channel) : heldUpAnswer(channel);
}

export async function takeChannel(call: DaemonCall, input: Omit<OpeningRequest, "builders">): Promise<ChannelAnswer> {
  const { id, notes } = await openChannel(call, { ...input, builders: 0 }, () => Promise.resolve(null));
  const channel = await follow(call, id, (now) => now.step !== "prepare" || isHeldUp(now));
  if (isHeldUp(channel)) return heldUpAnswer(channel);
  const answer = channelAnswer(
    channel,
    "taken",
    [`Opened ${id}. Work and commit in ${channel.checkout}`, ...notes].join("\n"),
  );
  return { ...answer, next: [`cd ${shellWord(channel.checkout)}`, ...answer.next] };
}
