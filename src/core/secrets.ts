/** What counts as a secret. */

import type { Env } from "./environment.ts";
import { unique } from "./text.ts";

export interface KnownSecret {
  value: string;
  /** Says where it is from, without giving it away. */
  label: string;
}

const SHORTEST_SECRET = 8;

const SECRET_NAME =
  /SECRET|TOKEN(?!S|IZER)|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|PASS|PWD|PAT|AUTH|DSN|COOKIE)(?:_|$)/i;
/** A name such as `SSH_AUTH_SOCK` or `AWS_SECRET_FILE` holds where a secret is, not the secret. */
const LOCATION_NAME = /^PWD$|^GIT_CONFIG_KEY_\d+$|_(?:SOCK|FILE|PATH|DIR|HELPER)$/i;
const URL_PASSWORD = /\b[a-z][a-z0-9+.-]{0,30}:\/\/[^\s/:@]{0,200}:([^\s/@]{1,500})@/dgi;
const PLACEHOLDER = /^(?:[$<{%[*].*|password\d*|postgres|changeme|x+)$/i;
/** What copied files hold beside their secrets: `development`, `3000`, `http://localhost:3000`. */
const ORDINARY_VALUE =
  /^(?:[a-z]{1,12}|[\d.]+|"?-----[A-Z ]+-----"?|\[[\w .-]+\]|\w+:\/\/(?:localhost|127\.0\.0\.1)(?::\d+)?\/?)$/i;

const KEY_LABEL = "[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----";
const KEY_LINE = "[A-Za-z0-9+/]{60,80}";
const KEY_BREAK = String.raw`(?:\s|\\[nr]){1,20}`;

/** Every repetition is bounded, so that a search takes time in step with the text. A first group narrows the match. */
const SHAPES: [label: string, shape: RegExp][] = [
  ["a GitHub token", /gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}/dg],
  [
    "a model vendor's key",
    /(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%[\dA-F]{2}))sk-(?:(?:ant|proj|svcacct|admin)-[\w-]{20,255}|[A-Za-z0-9]{32,255})/dg,
  ],
  ["an AWS key", /(?<![A-Z0-9])(?:AKIA|ASIA)(?![A-Z0-9]{0,9}EXAMPLE)[A-Z0-9]{16}\b/dg],
  [
    "an AWS secret key",
    /secret_?access_?key["']?\s{0,9}(?:=>|[:=])\s{0,9}["']?(?![\w/+]{0,33}EXAMPLE)([A-Za-z0-9/+]{40})(?![\w/+])/dgi,
  ],
  ["a registry token", /:_authToken=["']?([\w+/=.-]{16,2000})/dg],
  ["a Stripe key", /[sr]k_live_[A-Za-z0-9]{16,255}/dg],
  ["a Google key", /\bAIza[\w-]{35}/dg],
  ["a Slack token", /xox[abeprs]-[\w-]{20,255}/dg],
  [
    "a private key",
    new RegExp(
      String.raw`-----BEGIN ${KEY_LABEL}(?=[^]{0,200}?${KEY_LINE})(?:(?!-----)[^]){60,16384}-----END ${KEY_LABEL}`,
      "dg",
    ),
  ],
  // Output that was cut holds only the start of a key, or only its end.
  ["a private key", new RegExp(`-----BEGIN ${KEY_LABEL}(?:${KEY_BREAK}${KEY_LINE}){1,200}`, "dg")],
  [
    "a private key",
    new RegExp(
      `-----END (?=${KEY_LABEL})(?<=((?:${KEY_LINE}${KEY_BREAK}){1,200}(?:[A-Za-z0-9+/=]{1,80}${KEY_BREAK})?)-----END )`,
      "dg",
    ),
  ],
];

export const isLongEnough = ({ value }: KnownSecret): boolean => value.length >= SHORTEST_SECRET;

export interface Sighting extends KnownSecret {
  at: number;
}

function sightings(text: string, shape: RegExp, label: string): Sighting[] {
  return [...text.matchAll(shape)].map((match) => ({
    value: match[1] ?? match[0],
    label,
    at: match.indices?.[1]?.[0] ?? match.index,
  }));
}

function urlPasswords(text: string, label: string): Sighting[] {
  return sightings(text, URL_PASSWORD, label).filter(({ value }) => !PLACEHOLDER.test(value));
}

export function secretsByShape(text: string): Sighting[] {
  const tokens = SHAPES.flatMap(([label, shape]) => sightings(text, shape, label));
  return [...tokens, ...urlPasswords(text, "a password in a URL")].filter(isLongEnough);
}

export const MASK = "[redacted]";

/** Every place where the secrets stand in `text`. */
export function occurrences(text: string, secrets: readonly KnownSecret[]): Sighting[] {
  const found: Sighting[] = [];
  for (const secret of secrets) {
    const { value } = secret;
    // Stepping by less than the length also finds a value that overlaps itself.
    const step = Math.max(1, value.length - SHORTEST_SECRET + 1);
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + step)) found.push({ ...secret, at });
  }
  return found;
}

/** `text` with one mask for each run of secrets, so that two that overlap leave nothing of either. */
export function masked(text: string, found: readonly Sighting[]): string {
  let result = "";
  let end = 0;
  for (const { at, value } of found.toSorted((a, b) => a.at - b.at)) {
    if (at >= end) result += text.slice(end, at) + MASK;
    end = Math.max(end, at + value.length);
  }
  return result + text.slice(end);
}

function secretsAmong(
  variables: Env,
  isSecret: (name: string, value: string) => boolean,
  source: string,
): KnownSecret[] {
  return Object.entries(variables)
    .flatMap(([name, value]) => {
      const label = `the value of ${name}${source}`;
      // JSON and URLs spell some characters another way.
      const spellings =
        isSecret(name, value) && isLongEnough({ value, label })
          ? unique([value, value.trim(), JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
          : [];
      return [...spellings.map((spelling) => ({ value: spelling, label })), ...urlPasswords(value, label)];
    })
    .filter(isLongEnough);
}

const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !LOCATION_NAME.test(name);

export function secretsInEnvironment(env: Env): KnownSecret[] {
  return secretsAmong(env, isSecretName, "");
}

/** The values in a file that is copied into checkouts, given as names and values. */
export function secretsInCopiedFile(path: string, values: Env): KnownSecret[] {
  return secretsAmong(values, (name, value) => isSecretName(name) || !ORDINARY_VALUE.test(value), ` in ${path}`);
}
