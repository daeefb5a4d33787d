/** The link that puts the app's command on the PATH. A `wayari` that something else installed is left alone. */

import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { Env } from "../core/environment.ts";
import { shellLine } from "../core/text.ts";
import type { Home } from "../store/home.ts";
import { hasCode, readJson } from "../system/files.ts";
import { attempt } from "../system/process.ts";
import { writeJson } from "../system/write.ts";

export interface Link {
  path: string;
  target: string;
}

const recordFile = (home: Home): string => home.path("link.json");

const targetOf = (path: string): string | null =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null;

/** Where `change` lacks the right, a Mac asks for the person's password and runs `line`. False if it was not done. */
async function evenIfPrivileged(change: () => void, line: string, env: Env): Promise<boolean> {
  try {
    change();
    return true;
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "EROFS")) throw error;
    const script = ["on run words_", "do shell script (item 1 of words_) with administrator privileges", "end run"];
    return (await attempt("osascript", [...script.flatMap((part) => ["-e", part]), line], { env })).code === 0;
  }
}

/** Asks once for each place that the app has been in. Gives the line that the person may run, when it was refused. */
export async function makeLink(home: Home, link: Link, env: Env): Promise<string | null> {
  const { path, target } = link;
  const earlier = readJson<Link>(recordFile(home));
  const isOurs = !existsSync(path) || targetOf(path) === target || targetOf(path) === earlier?.target;
  if (earlier?.target === target || !isOurs) return null;
  writeJson(recordFile(home), link);
  if (targetOf(path) === target) return null;
  const steps = [shellLine(["mkdir", "-p", dirname(path)]), shellLine(["ln", "-sfn", target, path])];
  const change = (): void => {
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    symlinkSync(target, path);
  };
  const isMade = await evenIfPrivileged(change, steps.join(" && "), env);
  return isMade ? null : steps.map((step) => `sudo ${step}`).join(" && ");
}

export async function removeLink(home: Home, env: Env): Promise<{ path: string; isRemoved: boolean } | null> {
  const link = readJson<Link>(recordFile(home));
  const isThere = link !== null && targetOf(link.path) === link.target;
  const isRemoved = !isThere || (await evenIfPrivileged(() => rmSync(link.path), shellLine(["rm", link.path]), env));
  if (isRemoved) rmSync(recordFile(home), { force: true });
  return isThere ? { path: link.path, isRemoved } : null;
}
