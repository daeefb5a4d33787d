/** Finds secrets in text and masks them. Everything that Wayari commits, pushes or posts passes through here. */

import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { secretsByShape, type KnownSecret } from "../core/secrets.ts";

export const MASK = "[redacted]";

/** The preset's comment filter is left out: with it, the words `secretlint-disable` in the text switch it off. */
const SECRETLINT = {
  rules: rules.filter(({ meta }) => meta.type === "scanner").map((rule) => ({ id: rule.meta.id, rule })),
};

export interface RedactorOptions {
  known: readonly KnownSecret[];
  /** Paths to shorten, each to its replacement: checkouts to `.`, the home directory to `~`. */
  paths: Record<string, string>;
  /** Whether a value is already there for all to read, which makes it no secret. */
  isPublic: (value: string) => Promise<boolean>;
}

export class Redactor {
  private readonly publicValues = new Map<string, boolean>();

  constructor(private readonly options: RedactorOptions) {}

  /** The distinct secrets in `text`, longest first. */
  async secretsIn(text: string): Promise<KnownSecret[]> {
    const { messages } = await lintSource({
      source: { content: text, filePath: "text.txt", ext: ".txt", contentType: "text" },
      options: { config: SECRETLINT, noPhysicFilePath: true },
    });
    const candidates = [
      ...messages.map(({ range, ruleId }) => ({
        value: text.slice(...range),
        label: `a ${ruleId.replace(/.*rule-/, "")} credential`,
      })),
      ...secretsByShape(text),
      ...this.options.known.filter(({ value }) => text.includes(value)),
    ];
    const secrets: KnownSecret[] = [];
    for (const secret of new Map(candidates.map((candidate) => [candidate.value, candidate])).values()) {
      if (!this.publicValues.has(secret.value))
        this.publicValues.set(secret.value, await this.options.isPublic(secret.value));
      if (secret.value && !this.publicValues.get(secret.value)) secrets.push(secret);
    }
    return secrets.toSorted((a, b) => b.value.length - a.value.length);
  }

  async maskSecrets(text: string): Promise<string> {
    return (await this.secretsIn(text)).reduce((masked, { value }) => masked.replaceAll(value, MASK), text);
  }

  /** Masks secrets, and the paths that name the person. */
  async mask(text: string): Promise<string> {
    let masked = await this.maskSecrets(text);
    const paths = Object.entries(this.options.paths).filter(([path]) => path.length > 1);
    for (const [path, replacement] of paths.toSorted(([a], [b]) => b.length - a.length)) {
      for (const spelling of new Set([path, encodeURI(path)])) {
        const whole = new RegExp(String.raw`${spelling.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?![\w-]|\.\w)`, "g");
        masked = masked.replace(whole, () => replacement);
      }
    }
    return masked;
  }

  /** Masks every string in a value, before it is laid out as JSON or markdown. */
  async maskAll<Value>(value: Value): Promise<Value> {
    if (typeof value === "string") return (await this.mask(value)) as Value;
    if (Array.isArray(value)) return (await Promise.all(value.map((item: unknown) => this.maskAll(item)))) as Value;
    if (typeof value !== "object" || value === null) return value;
    const entries = await Promise.all(
      Object.entries(value).map(async ([key, item]: [string, unknown]) => [key, await this.maskAll(item)]),
    );
    return Object.fromEntries(entries) as Value;
  }
}
