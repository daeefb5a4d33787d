import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { readNotes } from "../checkout/notes.ts";
import { ok } from "../core/envelope.ts";
import { checkoutEnvironment, workEnvironment } from "../core/environment.ts";
import { blocks } from "../core/markdown.ts";
import { refuse } from "../core/refusal.ts";
import { screensOf, widthSchema } from "../core/screens.ts";
import { captureScreens } from "../screens/capture.ts";
import { declarationsIn } from "../store/declarations.ts";
import { readSettings } from "../store/settings.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, optionalText, repoField } from "./verb.ts";

const EXAMPLE = '"screens": { "site": { "dir": "site", "routes": { "home": "/" } } }';

export const look = defineVerb({
  runsIn: "caller",
  input: {
    screen: optionalText("An app, app:route or app:route@width. The default is every screen."),
    width: described(z.optional(widthSchema), "Only this width."),
    repo: repoField,
  },
  positionals: ["screen"],
  async run({ screen, width, repo }, call) {
    const { git } = await placeOf(call, repo);
    const { screens: apps = {}, env: declared } = declarationsIn(git.dir).config;
    if (Object.keys(apps).length === 0)
      refuse("no-screens", `This repository declares no screens. In wayari.json, add: ${EXAMPLE}`, "wayari look");
    const wanted = screensOf(apps, screen, width);
    // A seat's sandbox can write here, and not in the data directory.
    const folder = mkdtempSync(join(tmpdir(), "wayari-look-"));
    // A pane's environment is already its checkout's, with the guards that an app started from it must keep.
    const env = call.sitter
      ? call.env
      : checkoutEnvironment(workEnvironment(call.env, null), readNotes(git.dir).slot ?? 0, declared);
    try {
      const screens = await captureScreens(apps, wanted, folder, {
        root: git.dir,
        env,
        limit: readSettings(call.home).timers.check,
        signal: call.signal,
      });
      const breaks = screens.flatMap(({ key, breaks: found }) =>
        found.map(({ rule, text }) => `${key} breaks ${rule}: ${text}`),
      );
      return ok("looked", blocks(screens.map(({ path }) => path).join("\n"), breaks.join("\n")), { screens });
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  },
});
