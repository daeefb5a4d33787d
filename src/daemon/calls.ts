import { envelopeOfError, type Envelope } from "../core/envelope.ts";
import { wrongCall } from "../core/refusal.ts";
import type { Message } from "../shift/inbox.ts";
import { checkedInput, loadVerb } from "../verbs/admit.ts";
import type { DaemonCall } from "../verbs/verb.ts";

export interface PreparedCall {
  waits: boolean;
  /** Never throws: every outcome is an envelope. */
  run: () => Promise<Envelope>;
}

/** Checks a message from the socket or an inbox: that its sender may call the verb, and that the input fits. */
export async function prepareCall(message: unknown, call: DaemonCall): Promise<PreparedCall> {
  try {
    const { verb: name = "", input } = (message ?? {}) as Partial<Message>;
    const verb = await loadVerb(name, call.sitter?.seat ?? null);
    if (verb.runsIn !== "daemon") wrongCall("usage", `${name} does not run in the daemon.`);
    const checked = checkedInput(name, verb, input);
    const run = async (): Promise<Envelope> => verb.run(checked, call);
    return { waits: verb.waits ?? false, run: () => run().catch(envelopeOfError) };
  } catch (error) {
    return { waits: false, run: () => Promise.resolve(envelopeOfError(error)) };
  }
}
