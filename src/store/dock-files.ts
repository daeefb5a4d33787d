/** Where `wayari dock` and the dock's server meet. Only the person can read the data directory, so only they can get in. */

import { existsSync, mkdirSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import type { Copy } from "../core/install/builds.ts";
import { unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Home } from "./home.ts";

export const DOCK_ARGUMENT = "--dock-server";
/** How long an address stays good, and how long a server waits with no page open. */
export const DOCK_PATIENCE_MS = 600_000;

export interface DockAddress {
  pid: number;
  port: number;
  copy?: Copy;
}

export const dockLock = (home: Home): string => home.path("dock", "lock");
export const dockAddressFile = (home: Home): string => home.path("dock", "address.json");

export const newSecret = (): string => Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");

const ticketFile = (home: Home, ticket: string): string => home.path("dock", "tickets", fingerprint(ticket));

/** A secret that lets one page in, once. */
export function issueTicket(home: Home): string {
  const ticket = newSecret();
  mkdirSync(home.path("dock", "tickets"), { recursive: true, mode: 0o700 });
  writeFileSync(ticketFile(home, ticket), "");
  return ticket;
}

export const isUnused = (home: Home, ticket: string): boolean => existsSync(ticketFile(home, ticket));

export function redeemTicket(home: Home, ticket: string): boolean {
  return unlessMissing(() => {
    const { mtimeMs } = statSync(ticketFile(home, ticket));
    unlinkSync(ticketFile(home, ticket));
    return Date.now() - mtimeMs < DOCK_PATIENCE_MS;
  }, false);
}
