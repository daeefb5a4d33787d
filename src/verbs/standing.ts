import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { refuse, wrongCall } from "../core/refusal.ts";
import { ordersIn, withOrder, withoutOrder, type Order } from "../core/knowledge/standing.ts";
import { count, indented } from "../core/text.ts";
import { MOST_STANDING_CHARACTERS, readStanding, standingPath } from "../knowledge/standing.ts";
import { unlessMissing } from "../system/files.ts";
import { waitForLock } from "../system/lock.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, prose, repoField } from "./verb.ts";

function orderNamed(orders: readonly Order[], text: string): Order {
  const wanted = text.trim().toLowerCase();
  const exact = /^\d+$/.test(wanted)
    ? orders[Number(wanted) - 1]
    : orders.find((order) => order.text.toLowerCase() === wanted);
  const [only, ...others] = exact
    ? [exact]
    : /^\d+$/.test(wanted)
      ? []
      : orders.filter((order) => order.text.toLowerCase().includes(wanted));
  if (only && others.length === 0) return only;
  return wrongCall(
    "no-order",
    `${only ? "More than one" : "No"} standing order fits "${text}". Give its number.`,
    "wayari standing",
  );
}

export const standing = defineVerb({
  runsIn: "caller",
  input: {
    action: described(z.optional(z.enum(["add", "remove"])), "add or remove. Leave it out to list the orders."),
    text: z.optional(prose("The order to add, or the number or words of the one to remove.")),
    repo: repoField,
  },
  positionals: ["action", "text"],
  takesSentence: true,
  async run({ action, text, repo }, call) {
    const { repository } = await placeOf(call, repo);
    const path = standingPath(repository);
    readStanding(repository);
    if (action) {
      if (!text) wrongCall("usage", `wayari standing ${action} needs <text>.`, "wayari standing --help");
      using _lock = await waitForLock(call.home.create().repository(repository, "standing.lock"));
      const file = unlessMissing(() => readFileSync(path, "utf8"), "");
      if (file.includes("\uFFFD"))
        refuse("bad-standing", `${path} must be saved as UTF-8 before Wayari can change it.`, "wayari standing");
      const orders = ordersIn(file);
      const isThere = orders.some((order) => order.text === text.trim());
      const changed =
        action === "remove" ? withoutOrder(file, orderNamed(orders, text)) : isThere ? file : withOrder(file, text);
      if (changed.length > MOST_STANDING_CHARACTERS)
        refuse("bad-standing", "That would take the standing orders over 32,000 characters.", "wayari standing");
      mkdirSync(dirname(path), { recursive: true });
      writeFileAtomic.sync(path, changed);
    }
    const orders = ordersIn(readStanding(repository)).map((order) => order.text);
    const lines = orders.map((order, index) => `${index + 1}. ${indented(order, "   ").trimStart()}`);
    const heading =
      orders.length > 0
        ? `Every shift's task carries ${count(orders.length, "standing order")}, from ${path}:`
        : "There are no standing orders.";
    return ok(
      "standing",
      [heading, ...lines].join("\n"),
      { orders, path },
      orders.length > 0 ? [] : ['wayari standing add "<order>"'],
    );
  },
});
