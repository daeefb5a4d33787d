/** A key is `<terms>.<signature>` in base64url: JSON, and an Ed25519 signature of the first part. It is checked offline. */

import { spawn } from "node:child_process";
import { verify } from "node:crypto";
import { rmSync, utimesSync } from "node:fs";
import type { Distribution } from "../core/install/distribution.ts";
import { opensChannel, entitlementOf, type Entitlement, type Terms } from "../core/install/licence.ts";
import { refuse } from "../core/refusal.ts";
import type { Message } from "../shift/inbox.ts";
import type { Home } from "../store/home.ts";
import { ifPossible, readJson } from "../system/files.ts";
import { writeJson } from "../system/write.ts";
import { launchesOf } from "./counter.ts";
import { askDistributor, nowAndEvery } from "./distributor.ts";
import { keyFile, RENEW_ARGUMENT } from "./licence-files.ts";
import { distributionOf, type Installation } from "./package.ts";

type Licensor = NonNullable<Distribution["licence"]>;

const RENEW_MS = 12 * 3_600_000;

const noteAsked = (home: Home): void => ifPossible(() => utimesSync(keyFile(home), new Date(), new Date()));
const storedKey = (home: Home): string => readJson<{ key: string }>(keyFile(home))?.key ?? "";

/** Null unless the distributor signed it. */
function termsOf(key: string, { publicKey }: Licensor): Terms | null {
  const [, terms, signature] = /^([\w-]+)\.([\w-]+)$/.exec(key) ?? [];
  if (!terms || !signature || !verify(null, Buffer.from(terms), publicKey, Buffer.from(signature, "base64url")))
    return null;
  const { subscription, expires } = JSON.parse(Buffer.from(terms, "base64url").toString()) as Record<string, string>;
  const expiresAt = Date.parse(expires ?? "");
  return subscription && expiresAt ? { subscription, expiresAt } : null;
}

export function enterKey(home: Home, licensor: Licensor, pasted: string): void {
  // Mail wraps a long key, and people copy the quotes around it.
  const key = pasted.replace(/[\s\p{Cf}"'`“”‘’]/gu, "");
  const terms =
    termsOf(key, licensor) ??
    refuse("bad-licence", "That key is not whole, or is for another distributor's build.", "wayari licence <key>");
  // An old mail holds an old key, and the renewed one is kept nowhere else.
  const heldUntil = ifPossible(() => termsOf(storedKey(home), licensor))?.expiresAt ?? 0;
  if (terms.expiresAt < Math.min(Date.now(), heldUntil))
    refuse("bad-licence", "That key has run out, so the later one that you have is kept.", "wayari licence");
  writeJson(keyFile(home.create()), { key });
}

export const removeKey = (home: Home): void => rmSync(keyFile(home), { force: true });

export function currentEntitlement(home: Home, licensor: Licensor): Entitlement {
  const trial = { firstAt: launchesOf(home).firstAt, days: licensor.trialDays };
  return entitlementOf(termsOf(storedKey(home), licensor), trial, Date.now());
}

/** With no key, nothing is sent. No answer takes a key away, or shortens it. */
export async function renewKey(home: Home, licensor: Licensor): Promise<void> {
  const key = storedKey(home);
  const held = termsOf(key, licensor);
  if (!held) return;
  noteAsked(home);
  const renewed = String((await askDistributor(licensor.renew, { subscription: held.subscription, key }))?.key);
  const terms = termsOf(renewed, licensor);
  if (terms?.subscription === held.subscription && terms.expiresAt > held.expiresAt && storedKey(home) === key)
    writeJson(keyFile(home), { key: renewed });
}

/** For a command, which does not wait for the answer. */
export function renewInBackground({ home, env, self }: Installation): void {
  const [node = "", ...entry] = self;
  if (!distributionOf(self).licence) return;
  noteAsked(home);
  spawn(node, [...entry, RENEW_ARGUMENT], {
    cwd: "/",
    env: { ...env, WAYARI_HOME: home.root },
    detached: true,
    stdio: "ignore",
  })
    .on("error", () => undefined)
    .unref();
}

export async function renewOnce({ home, self }: Installation): Promise<void> {
  const { licence } = distributionOf(self);
  if (licence) await renewKey(home, licence);
}

export function keepLicenceFresh(installation: Installation): void {
  if (distributionOf(installation.self).licence) nowAndEvery(RENEW_MS, () => renewOnce(installation));
}

export async function requireLicenceFor({ verb, input }: Message, { home, self }: Installation): Promise<void> {
  const { licence } = distributionOf(self);
  if (!licence || !opensChannel(verb, input ?? {}) || currentEntitlement(home, licence).state !== "lapsed") return;
  await renewKey(home, licence);
  const { state, message } = currentEntitlement(home, licence);
  if (state === "lapsed") refuse("needs-licence", `${message} Keys are at ${licence.buy}`, "wayari licence <key>");
}
