/** What counts as a secret. */

import type { Env } from "./environment.ts";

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
const URL_PASSWORD = /\b[a-z][a-z0-9+.-]{0,30}:\/\/[^\s/:@]{0,200}:([^\s/@]{1,500})@/gi;
const PLACEHOLDER = /^(?:[$<{%[*].*|password\d*|postgres|changeme|x+)$/i;
/** What copied files hold beside their secrets: `development`, `3000`, `http://localhost:3000`. */
const ORDINARY_VALUE = /^(?:[a-z]{1,12}|[\d.]+|\w+:\/\/(?:localhost|127\.0\.0\.1)(?::\d+)?\/?)$/i;

const TOKEN_SHAPES: Record<string, RegExp> = {
  "a GitHub token": /\b(?:gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255})/g,
  "a model vendor's key": /\bsk-(?:(?:ant|proj|svcacct|admin)-[\w-]{20,255}|[A-Za-z0-9]{32,255})/g,
  "an AWS key": /\b(?:AKIA|ASIA)(?![A-Z0-9]*EXAMPLE)[A-Z0-9]{16}\b/g,
  "a Stripe key": /\b[sr]k_live_[A-Za-z0-9]{16,255}/g,
  "a Google key": /\bAIza[\w-]{35}/g,
  "a Slack token": /\bxox[abeprs]-[\w-]{20,255}/g,
  "a private key": /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s[\s\S]{40,16384}?-----END [A-Z ]{0,20}PRIVATE KEY-----/g,
};

const isLongEnough = ({ value }: KnownSecret): boolean => value.length >= SHORTEST_SECRET;

function urlPasswords(text: string, label: string): KnownSecret[] {
  return [...text.matchAll(URL_PASSWORD)].flatMap(([, value = ""]) =>
    PLACEHOLDER.test(value) ? [] : [{ value, label }],
  );
}

export function secretsByShape(text: string): KnownSecret[] {
  const tokens = Object.entries(TOKEN_SHAPES).flatMap(([label, shape]) =>
    [...text.matchAll(shape)].map(([value]) => ({ value, label })),
  );
  return [...tokens, ...urlPasswords(text, "a password in a URL")].filter(isLongEnough);
}

function secretsAmong(
  variables: Env,
  isSecret: (name: string, value: string) => boolean,
  source: string,
): KnownSecret[] {
  return Object.entries(variables)
    .flatMap(([name, value]) => {
      const label = `the value of ${name}${source}`;
      // Output that passes through JSON spells quotes and newlines another way.
      const spellings = isSecret(name, value) ? [value, JSON.stringify(value).slice(1, -1)] : [];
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
