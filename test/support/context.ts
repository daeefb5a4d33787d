/** Runs one effect in the test's own process, on a factory's real repository. */

import { advance } from "../../src/core/channel/fold.ts";
import { Home } from "../../src/store/home.ts";
import { readSettings } from "../../src/store/settings.ts";
import { Git } from "../../src/system/git.ts";
import { BIN } from "./factory.ts";

/** Nothing reaches a journal: `recorded` has the events, and `channel` moves on with them. */
export function contextOf(factory, channel) {
  const home = new Home(factory.data);
  const context = {
    channel,
    home,
    settings: readSettings(home),
    env: factory.env,
    git: new Git(factory.repo, factory.env),
    self: [process.execPath, BIN],
    signal: new AbortController().signal,
    recorded: [],
    record(event) {
      context.recorded.push(event);
      context.channel = advance(context.channel, { ...event, at: Date.now() });
    },
  };
  return context;
}
