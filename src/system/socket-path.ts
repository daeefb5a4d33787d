import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../core/refusal.ts";
import { fingerprint } from "./fingerprint.ts";

/** macOS allows 103 bytes, Linux 107. */
const LONGEST_SOCKET_PATH = 103;

/** A socket in `folder`, or under a short private name when that path would be too long. */
export function socketPath(folder: string, name: string): string {
  const path = join(folder, name);
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  // Not TMPDIR: every process must arrive at the same path, whatever its environment.
  const shortFolder = `/tmp/wayari-${process.getuid?.()}`;
  mkdirSync(shortFolder, { recursive: true, mode: 0o700 });
  const stat = lstatSync(shortFolder);
  if (!stat.isDirectory() || stat.uid !== process.getuid?.() || stat.mode & 0o077) {
    refuse(
      "no-permission",
      `${shortFolder} must be a folder that only you can open. Remove it, or set a shorter WAYARI_HOME.`,
      `${stat.uid === process.getuid?.() ? "" : "sudo "}rm -r ${shortFolder}`,
    );
  }
  return join(shortFolder, `${fingerprint(folder)}-${name}`);
}
