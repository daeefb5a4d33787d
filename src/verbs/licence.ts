import { actionRequired, ok } from "../core/envelope.ts";
import { wrongCall } from "../core/refusal.ts";
import { currentEntitlement, enterKey, removeKey, renewKey } from "../install/licence.ts";
import { distributionOf } from "../install/package.ts";
import { defineVerb, flag, optionalText } from "./verb.ts";

export const licence = defineVerb({
  runsIn: "caller",
  input: {
    key: optionalText("The key that your distributor sent, or - to read it from standard input."),
    remove: flag("Forget the key."),
  },
  positionals: ["key"],
  takesSentence: true,
  fromStandardInput: "key",
  async run({ key, remove }, { home, self }) {
    if (key !== undefined && remove) wrongCall("usage", "Give a key or --remove, not both.", "wayari licence --help");
    const licensor = distributionOf(self).licence;
    if (!licensor)
      return ok("free", "This build is under the MIT licence. It needs no key, and has no trial.", { state: "free" });
    if (remove) removeKey(home);
    if (key !== undefined) enterKey(home, licensor, key);
    await renewKey(home, licensor);
    const { state, message } = currentEntitlement(home, licensor);
    if (state === "licensed") return ok(state, message, { state });
    const offer = { message: `${message} Keys are at ${licensor.buy}`, next: ["wayari licence <key>"] };
    return state === "trial"
      ? ok(state, offer.message, { state }, offer.next)
      : actionRequired({ reason: "needs-licence", ...offer }, { state });
  },
});
