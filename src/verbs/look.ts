import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { readNotes } from "../checkout/notes.ts";
import { shiftNumbered } from "../core/channel/channel.ts";
import { ok, type Envelope } from "../core/envelope.ts";
import { checkoutEnvironment, workEnvironment } from "../core/environment.ts";
import { picturesText, screensOf, widthSchema, type Picture } from "../core/screens.ts";
import { declarationsIn } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { placeOf } from "./place.ts";
import { liveShiftOf } from "./sitting.ts";
import { defineVerb, described, optionalText, repoField } from "./verb.ts";

const choice = {
  screen: optionalText("An app, app:route or app:route@width. The default is every screen."),
  width: described(z.optional(widthSchema), "Only this width."),
};

function looked(pictures: readonly Picture[]): Envelope<{ screens: Picture[] }> {
  const screens = pictures.map(({ key, path, breaks, faults = [] }) => ({ key, path, breaks, faults }));
  return ok("looked", picturesText(screens), { screens });
}

export const look = defineVerb({
  runsIn: "caller",
  input: { ...choice, repo: repoField },
  positionals: ["screen"],
  async run({ screen, width, repo }, call) {
    const [{ git }, { captureScreens }] = await Promise.all([placeOf(call, repo), import("../screens/capture.ts")]);
    const { screens: apps = {}, env: declared } = declarationsIn(git.dir).config;
    const wanted = screensOf(apps, screen, width);
    const folder = mkdtempSync(join(tmpdir(), "wayari-look-"));
    try {
      return looked(
        await captureScreens(apps, wanted, folder, {
          root: git.dir,
          env: checkoutEnvironment(workEnvironment(call.env, null), readNotes(git.dir).slot ?? 0, declared),
          limit: readSettings(call.home).timers.check,
          signal: call.signal,
        }),
      );
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  },
});

/** Chromium needs sockets that the vendors' sandboxes refuse, so the daemon looks for a seat. */
export const lookFromSeat = defineVerb({
  runsIn: "daemon",
  waits: true,
  input: choice,
  positionals: ["screen"],
  async run({ screen, width }, call) {
    const { factory } = call;
    const { channel, shift } = liveShiftOf(call);
    const { lookForSeat } = await import("../review/seat-look.ts");
    const [looking, over] = [new AbortController(), new AbortController()];
    // Nothing that a shift asked for may outlive it.
    factory
      .until(channel.id, (now) => shiftNumbered(now, shift.number).outcome !== null, over.signal)
      .then(
        () => looking.abort(),
        () => undefined,
      );
    try {
      const { pictures, widths } = await lookForSeat(factory.context(channel.id, looking.signal), shift, screen, width);
      if (liveShiftOf(call).shift.seat === "critic") factory.record(channel.id, { type: "critic-looked", widths });
      return looked(pictures);
    } finally {
      over.abort();
    }
  },
});
