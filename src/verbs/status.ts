import prettyMs from "pretty-ms";
import * as z from "zod/mini";
import { allowancePhrase } from "../core/money/allowance.ts";
import { liveShifts, openRequests, type Channel } from "../core/channel/channel.ts";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { blocks, codeSpan, fenced, table } from "../core/markdown.ts";
import { gateSentence } from "../core/ship/receipts.ts";
import type { Refusal } from "../core/refusal.ts";
import { count, headline, indented, short } from "../core/text.ts";
import { trunkSentence } from "../core/channel/trunk-gate.ts";
import { viewOf, type ChannelView, type Standing } from "../core/channel/view.ts";
import { GATE_PLACES, PROGRESS_FILE } from "../gate/job-files.ts";
import { readChannel } from "../store/channels.ts";
import { digestChannels, listingOf } from "../store/digests.ts";
import { allStandingVerdicts } from "../store/trunk-verdicts.ts";
import { readText } from "../system/files.ts";
import { channelField, defineVerb, described, flag, type CallerCall } from "./verb.ts";

/** The views of channels as they really stand: with no daemon, only tmux knows which shifts still run. */
export async function currentViews(
  { home, env }: CallerCall,
  channels: readonly Channel[],
  daemonRuns: boolean,
): Promise<ChannelView[]> {
  if (daemonRuns || channels.every((channel) => liveShifts(channel).length === 0)) {
    return channels.map((channel) =>
      withGateProgress(home, channel, viewOf(channel, daemonRuns ? null : { runningShifts: new Set() })),
    );
  }
  const [{ Tmux }, { observePanes }] = await Promise.all([import("../system/tmux.ts"), import("../shift/observe.ts")]);
  const sessions = new Tmux(home.tmuxSocket, env).panes().catch(() => new Map());
  return Promise.all(
    channels.map(async (channel) => {
      const panes = Object.entries(await observePanes(home, channel, () => sessions));
      return viewOf(channel, {
        runningShifts: new Set(panes.flatMap(([number, { exited }]) => (exited ? [] : [Number(number)]))),
      });
    }),
  );
}

function withGateProgress(home: CallerCall["home"], channel: Channel, view: ChannelView): ChannelView {
  if (view.state !== "gating" || channel.step !== "gate") return view;
  const progress = GATE_PLACES.map((place) =>
    readText(home.gate(channel.id, channel.gateNumber, channel.head, place, PROGRESS_FILE)),
  ).find(Boolean);
  return progress ? { ...view, activity: `the gate of ${short(channel.head)} ${progress}` } : view;
}

const pushPhrase = ({ message, next }: Refusal): string =>
  `failed, and will be tried again: ${headline(message, 300)} (${next.join(", ")})`;

const sleepPhrase = ({ sleptMs }: { sleptMs: number }): string =>
  `lost ${prettyMs(sleptMs, { unitCount: 2, secondsDecimalDigits: 0 })} while the machine slept`;

export function channelDetails(channel: Channel, view: ChannelView): string {
  const lastGate = channel.gates.at(-1);
  const lastCheckpoint = channel.checkpoints.at(-1);
  const rows = [
    ["goal", headline(view.goal, 300)],
    ["repository", view.repo],
    !channel.kind && ["branch", `${view.branch} at ${short(view.head)}, for ${channel.trunk.branch}`],
    !channel.kind && ["checkout", view.checkout],
    ...liveShifts(channel).map(({ member, agent, model, routing }) => [member, `${agent} on ${model}: ${routing}`]),
    channel.allowance && ["armed", allowancePhrase(channel.allowance)],
    channel.sleptMs > 0 && ["sleep", sleepPhrase(channel)],
    lastGate && ["last gate", gateSentence(lastGate)],
    lastCheckpoint?.leftOut.length
      ? ["checkpoint", `left out ${lastCheckpoint.leftOut.join(", ")}, for a secret in them or their size`]
      : null,
    view.pr && ["pull request", view.pr.url],
    view.pushFault && ["push", pushPhrase(view.pushFault)],
  ];
  return `${view.id} is ${view.state}: ${view.activity}\n${indented(columns(rows.filter(Array.isArray)))}`;
}

interface Row {
  view: ChannelView;
  /** How it stands with no daemon. */
  unattended: Standing | null;
  /** Its panes or its gate say more than its journal does. */
  isMoving: boolean;
  openedAt: number;
  hasEnded: boolean;
  requests: { id: string; channel: string; act: string }[];
}

function rowOf(channel: Channel): Row {
  const view = viewOf(channel);
  const { state, activity, next } = viewOf(channel, { runningShifts: new Set() });
  return {
    view,
    unattended:
      activity === view.activity && state === view.state && String(next) === String(view.next)
        ? null
        : { state, activity, next },
    isMoving: liveShifts(channel).length > 0 || view.state === "gating",
    openedAt: channel.openedAt,
    hasEnded: channel.ending !== null,
    requests: openRequests(channel).map(({ id, act }) => ({ id, channel: channel.id, act })),
  };
}

function listRows(home: CallerCall["home"], all = false): { rows: Row[]; unreadable: string[] } {
  const listing = listingOf(home);
  const live = digestChannels(home, "unsettled", "rows", rowOf, listing);
  if (!all) return { rows: live.values.filter(({ hasEnded }) => !hasEnded), unreadable: live.unreadable };
  const ended = digestChannels(home, "settled", "rows", rowOf, listing);
  return {
    rows: [...ended.values, ...live.values].toSorted((a, b) => a.openedAt - b.openedAt),
    unreadable: [...ended.unreadable, ...live.unreadable],
  };
}

export const status = defineVerb({
  runsIn: "caller",
  input: {
    channel: described(z.optional(channelField), "One channel, in full."),
    all: flag("Merged and archived channels too."),
  },
  positionals: ["channel"],
  async run({ channel: word, all }, call) {
    const { home } = call;
    const pid = await call.daemon.pid();
    const channel = word ? readChannel(home, word) : null;
    const { rows: listed, unreadable } = channel ? { rows: [rowOf(channel)], unreadable: [] } : listRows(home, all);
    const moving = channel
      ? [channel]
      : listed.flatMap(({ view, isMoving }) => (isMoving ? readChannel(home, view.id) : []));
    const fresh = new Map((await currentViews(call, moving, pid !== null)).map((view) => [view.id, view]));
    const views = listed.map(
      ({ view, unattended }) => fresh.get(view.id) ?? (pid === null && unattended ? { ...view, ...unattended } : view),
    );
    const requests = listed.flatMap((row) => row.requests);
    const trunks = allStandingVerdicts(home).map((event) => ({
      repo: event.root,
      branch: event.branch,
      commit: event.commit,
      verdict: event.verdict,
      message: trunkSentence(event),
    }));
    const trunkAlarms = trunks.filter(({ verdict }) => verdict !== "green").map(({ message }) => message);
    const data = {
      trunks,
      channels: views,
      requests,
      daemon: pid === null ? null : { pid },
      tmux: home.tmuxSocket,
      unreadable,
    };

    const [view] = views;
    if (channel && view) {
      const details = channelDetails(channel, view);
      return {
        ...ok(view.state, details, { ...data, channel: view }, view.next),
        markdown: blocks(`# ${view.id}`, fenced(details)),
      };
    }
    // What only a daemon can move comes first, as one command serves all of it.
    const needsPerson = [
      ...views.filter((waiting) => waiting.next[0] === "wayari serve --detach"),
      ...views.filter(({ state }) => state === "held" || state === "ready" || state === "waiting"),
    ];
    const next =
      views.length === 0
        ? ['wayari start "<goal>"']
        : [...new Set(needsPerson.flatMap((waiting) => waiting.next.slice(0, 1)))].slice(0, 5);
    const message =
      views.length === 0 ? "No live channels." : `${count(views.length, all ? "channel" : "live channel")}.`;
    const rows = views.map(({ id, state, activity }) => [id, state, codeSpan(activity)]);
    return {
      ...ok("status", message, data, next),
      markdown: blocks(
        message,
        ...trunkAlarms.map(codeSpan),
        rows.length > 0 && table(["Channel", "State", "Now"], rows),
      ),
    };
  },
  render({ message, data }, screen) {
    if ("channel" in data) return message;
    const rows = data.channels.map(({ id, state, activity }) => [id, state, headline(activity, 400)]);
    const alarms = data.trunks.filter(({ verdict }) => verdict !== "green").map((trunk) => trunk.message);
    const asked = data.requests.map(({ id, act }) => `${id} asks to ${act}`);
    const unpushed = data.channels.flatMap(({ id, pushFault }) =>
      pushFault ? `${id}: a push ${pushPhrase(pushFault)}` : [],
    );
    const slept = data.channels.flatMap((view) => (view.sleptMs > 0 ? `${view.id} ${sleepPhrase(view)}` : []));
    return [
      columns(rows, screen.columns) || message,
      ...asked,
      ...slept,
      ...unpushed,
      ...alarms,
      ...data.unreadable,
    ].join("\n");
  },
});
