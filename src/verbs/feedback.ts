import { existsSync } from "node:fs";
import { release } from "node:os";
import * as z from "zod/mini";
import { ok } from "../core/envelope.ts";
import { blocks, table } from "../core/markdown.ts";
import { wrongCall } from "../core/refusal.ts";
import { parseRemoteUrl } from "../forge/remote-url.ts";
import { distributionOf, packagePath, VERSION } from "../install/package.ts";
import { attempt } from "../system/process.ts";
import { askEverything } from "./doctor-questions.ts";
import { defineVerb, described, flag, optionalText, type CallerCall } from "./verb.ts";

const OPEN_LIMIT_MS = 10_000;
/** GitHub refuses an address of over 8 kB, and a character can take nine bytes of it. */
const LONGEST_TITLE = 256;

function newIssuePage(repository: string): string | null {
  const url = parseRemoteUrl(/^[\w.-]+\/[\w.-]+$/.test(repository) ? `https://github.com/${repository}` : repository);
  return (
    url && `${repository.startsWith("http://") ? "http" : "https"}://${url.root}/${url.owner}/${url.name}/issues/new`
  );
}

/** The distributor's tracker or, for a clone, the one that it was cloned from. */
async function ownTracker({ self, env }: CallerCall): Promise<string | null> {
  const { issues } = distributionOf(self);
  if (issues || !existsSync(packagePath(self, ".git"))) return issues ?? null;
  const { stdout } = await attempt("git", ["config", "remote.origin.url"], { env, cwd: packagePath(self) });
  return stdout.includes(":") ? newIssuePage(stdout.trim()) : null;
}

async function openInBrowser(url: string, { env }: CallerCall): Promise<boolean> {
  const isMac = process.platform === "darwin";
  if (!(isMac ? !env.SSH_CONNECTION : env.DISPLAY || env.WAYLAND_DISPLAY)) return false;
  // xdg-open may stay for as long as the browser does.
  const args = ["-c", 'command -v "$0" && { "$0" "$1" >/dev/null 2>&1 & }', isMac ? "open" : "xdg-open", url];
  return (await attempt("sh", args, { env, limit: OPEN_LIMIT_MS })).code === 0;
}

export const feedback = defineVerb({
  runsIn: "caller",
  input: {
    title: described(z.optional(z.string().check(z.maxLength(LONGEST_TITLE))), "The issue's title."),
    to: optionalText("Another tracker, as owner/name or a repository's URL."),
    print: flag("Print the address, and open no browser."),
  },
  positionals: ["title"],
  takesSentence: true,
  async run({ title = "", to, print }, call) {
    const page =
      to === undefined
        ? await ownTracker(call)
        : (newIssuePage(to) ??
          wrongCall("usage", `--to takes owner/name or a repository's URL, not "${to}".`, "wayari feedback --help"));
    // An answer's message and fix can name paths, hosts and branches, so neither is taken.
    const verdicts = (await askEverything(call, undefined)).map(({ name, verdict }) => ({ name, verdict }));
    const kernel = /^[\d.]*/.exec(release())?.[0];
    const body = blocks(
      "## What happened, and what you expected",
      "## This machine",
      `Wayari ${VERSION} on ${process.platform} ${kernel} ${process.arch}, Node ${process.versions.node}`,
      table(
        ["Doctor", "Verdict"],
        verdicts.map(({ name, verdict }) => [name, verdict]),
      ),
    );
    if (!page) {
      const message = blocks("This build names no issue tracker. Here is the report, to paste where you like.", body);
      return ok<object>("report", message, { url: null, title, body, verdicts }, ["wayari feedback --to <owner/name>"]);
    }
    const url = new URL(page);
    if (title) url.searchParams.set("title", title);
    url.searchParams.set("body", body);
    const opened = !print && (await openInBrowser(url.href, call));
    const lead = opened ? "The issue is opening in your browser." : "Open this address for the issue.";
    return ok(opened ? "opened" : "address", `${lead} Nothing is filed until you submit it.\n${url.href}`, {
      url: url.href,
      title,
      body,
      verdicts,
    });
  },
});
