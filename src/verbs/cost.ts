import * as z from "zod/mini";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { modelsOf } from "../core/ship/receipts.ts";
import { costOf, costPhrase, totalOf, type Cost, type Plan } from "../core/money/spend.ts";
import { count, indented } from "../core/text.ts";
import { withLiveUsage } from "../shift/meters.ts";
import { readChannel } from "../store/channels.ts";
import { channelsWhere } from "../store/digests.ts";
import type { Home } from "../store/home.ts";
import { readPlan } from "../store/plan.ts";
import { spendHistory } from "../store/spends.ts";
import { channelField, defineVerb, described } from "./verb.ts";

interface Costs {
  channels: { id: string; cost: Cost; shifts?: object[] }[];
  subject: string;
  rows: string[][];
}

async function shiftByShift(home: Home, word: string, paidOn: Plan | null): Promise<Costs> {
  const recorded = readChannel(home, word);
  const [{ id, shifts: all } = recorded] = await withLiveUsage(home, [recorded]);
  const shifts = all.map((shift) => {
    const { number, member, seat } = shift;
    return { number, member, seat, model: modelsOf(shift), cost: costOf([shift], paidOn) };
  });
  return {
    channels: [{ id, cost: costOf(all, paidOn), shifts }],
    subject: id,
    rows: shifts.map((shift) => [`${shift.number}.`, shift.member, shift.model, costPhrase(shift.cost)]),
  };
}

async function channelByChannel(home: Home, paidOn: Plan | null): Promise<Costs> {
  const metered = await withLiveUsage(
    home,
    channelsWhere(home, ({ isAtWork }) => isAtWork, "unsettled"),
  );
  const now = new Map(metered.map(({ id, shifts }) => [id, costOf(shifts, paidOn)]));
  const channels = spendHistory(home, paidOn)
    .toSorted((a, b) => a.openedAt - b.openedAt)
    .map(({ id, cost: recorded }) => ({ id, cost: now.get(id) ?? recorded }));
  return {
    channels,
    subject: count(channels.length, "channel"),
    rows: channels.map((one) => [one.id, costPhrase(one.cost)]),
  };
}

export const cost = defineVerb({
  runsIn: "caller",
  input: { channel: described(z.optional(channelField), "One channel, shift by shift.") },
  positionals: ["channel"],
  async run({ channel: word }, { home }) {
    const paidOn = readPlan(home);
    const { channels, subject, rows } = await (word
      ? shiftByShift(home, word, paidOn)
      : channelByChannel(home, paidOn));
    const total = totalOf(
      channels.map((channel) => channel.cost),
      paidOn,
    );
    return ok(
      "cost",
      [`${subject}: ${costPhrase(total)}.`, indented(columns(rows))].join("\n").trimEnd(),
      { plan: paidOn, total, channels },
      paidOn ? [] : ["wayari plan"],
    );
  },
});
