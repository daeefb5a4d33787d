import * as z from "zod/mini";
import { liveShifts, type Channel, type Staffing } from "../core/channel/channel.ts";
import { restsReady } from "../core/ship/follow-ups.ts";
import { awaitsBlocker } from "../core/ship/stacks.ts";
import { shellWord } from "../core/text.ts";
import { standingOf } from "../core/channel/view.ts";
import { allowanceFields, armingLines, chooseAllowance, type AllowanceInput } from "./allowance.ts";
import { channelAnswer, follow, heldUpAnswer, isHeldUp, type ChannelAnswer } from "./answers.ts";
import { crewFields, crewLines, crewRequest, sandboxNote } from "./crew.ts";
import { planOpening, type OpeningRequest } from "./opening.ts";
import { readReview } from "./review.ts";
import { chooseStaffing } from "./staffing.ts";
import { defineVerb, described, flag, optionalText, prose, repoField, type DaemonCall } from "./verb.ts";

const opening = {
  goal: prose("What the change is for."),
  repo: repoField,
  after: optionalText("Stack it on this channel: cut from its branch, and merge after it."),
  base: optionalText("The branch to cut from and merge into, in place of the default branch."),
  forge: described(z.optional(z.literal("local")), "local: keep everything on this machine, whatever the remote is."),
};
const crewed = {
  ...opening,
  ...crewFields,
  ...allowanceFields,
  no_follow: flag("Start no shift for red CI, a conflict, a blocking finding or a review."),
  model: optionalText("Pin the builder's model, in place of routing."),
};

async function openChannel(
  call: DaemonCall,
  request: OpeningRequest,
  staff: () => Promise<Staffing | null>,
  limits: AllowanceInput = {},
): Promise<{ id: string; notes: string[] }> {
  // Side by side, as both ask other programs; a fault in the repository is named first.
  const [planned, staffed] = await Promise.allSettled([planOpening(call, request), staff()]);
  if (planned.status === "rejected") throw planned.reason;
  if (staffed.status === "rejected") throw staffed.reason;
  const allowance = staffed.value && (await chooseAllowance(call, limits, staffed.value));
  call.signal.throwIfAborted();
  call.factory.open({ type: "opened", opening: planned.value.opening, staffing: staffed.value, allowance }, call.env);
  return { id: planned.value.opening.id, notes: planned.value.notes };
}

/** The agent is working, or the wait has a name. */
export function isUnderWay(channel: Channel): boolean {
  const hasTakenUp = liveShifts(channel).some(({ working, question }) => working || question);
  return (
    hasTakenUp ||
    channel.huntEnd !== null ||
    channel.waitingFor !== null ||
    awaitsBlocker(channel) ||
    channel.pause !== null ||
    (channel.step !== "prepare" && channel.step !== "work") ||
    isHeldUp(channel)
  );
}

async function startChannel(
  call: DaemonCall,
  { model, ...request }: z.output<z.ZodMiniObject<typeof crewed>>,
): Promise<ChannelAnswer> {
  const { id, notes } = await openChannel(
    call,
    await crewRequest(call, request),
    () => chooseStaffing(call, model ?? null),
    request,
  );
  const channel = await follow(call, id, isUnderWay);
  if (channel.huntEnd) return channelAnswer(channel, "started", `Opened ${id}: ${standingOf(channel).activity}.`);
  if (isHeldUp(channel) || !channel.staffing) return heldUpAnswer(channel);
  const { state, activity } = standingOf(channel);
  const lines = [
    `Opened ${id}.`,
    ...crewLines(channel, channel.staffing),
    ...(await sandboxNote(call, channel.staffing)),
    ...armingLines(call, channel),
    ...notes,
  ];
  return channelAnswer(
    channel,
    "started",
    [...lines, ...(state === "waiting" || state === "paused" ? [`Now: ${activity}`] : [])].join("\n"),
  );
}

export const start = defineVerb({
  runsIn: "daemon",
  whenStopped: "restarts",
  input: crewed,
  positionals: ["goal"],
  takesSentence: true,
  fromStandardInput: "goal",
  run: (input, call) => startChannel(call, input),
});

export const doJob = defineVerb({
  runsIn: "daemon",
  whenStopped: "restarts",
  input: { ...crewed, wait: flag("Stay until the pull request is ready, and print the review.") },
  positionals: ["goal"],
  takesSentence: true,
  fromStandardInput: "goal",
  async run({ wait, ...input }, call) {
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
  },
});

export const take = defineVerb({
  runsIn: "daemon",
  whenStopped: "restarts",
  input: opening,
  positionals: ["goal"],
  takesSentence: true,
  fromStandardInput: "goal",
  async run(input, call) {
    const { id, notes } = await openChannel(call, { ...input, builders: 0 }, () => Promise.resolve(null));
    const channel = await follow(call, id, (now) => now.step !== "prepare" || isHeldUp(now));
    if (isHeldUp(channel)) return heldUpAnswer(channel);
    const answer = channelAnswer(
      channel,
      "taken",
      [`Opened ${id}. Work and commit in ${channel.checkout}`, ...notes].join("\n"),
    );
    return { ...answer, next: [`cd ${shellWord(channel.checkout)}`, ...answer.next] };
  },
});
