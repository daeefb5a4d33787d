/** Inside a shift, `wayari` reaches the daemon through the shift's inbox. It spawns nothing and opens no socket. */

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { actionRequired, ok, type Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import { pidFile } from "../daemon/protocol.ts";
import { inboxOf, readSitter, SHIFT_VARIABLE, type Sitter } from "../shift/folder.ts";
import { dropFile, type Message } from "../shift/inbox.ts";
import type { Home } from "../store/home.ts";
import { readJson } from "../system/files.ts";
import type { Call, Verb } from "../verbs/verb.ts";

const LOOK_MS = 10;
/** A daemon that was killed leaves its pid file, and a sandbox hides its process, so silence is the only test. */
const TAKE_PATIENCE_MS = 5000;
const ANSWER_PATIENCE_MS = 60_000;

/** Who is calling, when the call comes from a shift of this data directory. Another directory's shift is nobody here. */
export function sitterOf(home: Home, env: Env): Sitter | null {
  const folder = env[SHIFT_VARIABLE];
  return folder?.startsWith(`${home.root}/`) ? readSitter(folder) : null;
}

export async function sendThroughInbox(
  message: Message,
  { waits }: Extract<Verb, { runsIn: "daemon" }>,
  sitter: Sitter,
  { home, signal }: Call,
): Promise<Envelope> {
  const stem = join(inboxOf(home.shift(sitter.channel, sitter.shift)), `${Date.now()}-${process.hrtime.bigint()}`);
  dropFile(`${stem}.request`, message);
  const began = performance.now();
  for (;;) {
    const answer = readJson<Envelope>(`${stem}.answer`);
    if (answer) {
      rmSync(`${stem}.answer`);
      return answer;
    }
    const waited = performance.now() - began;
    const isUntaken = existsSync(`${stem}.request`) && (waited > TAKE_PATIENCE_MS || !existsSync(pidFile(home)));
    if (isUntaken && waits) {
      rmSync(`${stem}.request`, { force: true });
      return actionRequired(
        {
          reason: "needs-daemon",
          message: `No daemon is running to answer ${message.verb}, which counts as no.`,
          next: [],
        },
        {},
      );
    }
    if (isUntaken || (waited > ANSWER_PATIENCE_MS && !waits)) {
      return ok("queued", `No daemon is answering, so ${message.verb} is queued for the next one. Stop here.`, {});
    }
    await sleep(waited > TAKE_PATIENCE_MS ? LOOK_MS * 20 : LOOK_MS, null, { signal });
  }
}
