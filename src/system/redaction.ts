/** Finds secrets in text and masks them. Everything that Wayari commits, pushes or posts passes through here. */

import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isLongEnough, masked, occurrences, secretsByShape, type KnownSecret, type Sighting } from "../core/secrets.ts";

// Secretlint keeps a hundred timing marks from each call for ever and searches them all, and has no switch for it.
secretLintProfiler.mark = () => undefined;

/** The preset's comment filter is left out: with it, the words `secretlint-disable` in the text switch it off. */
const SECRETLINT = {
  rules: rules.filter(({ meta }) => !meta.id.endsWith("filter-comments")).map((rule) => ({ id: rule.meta.id, rule })),
};

/** Secretlint slows down faster than its text grows, so it reads overlapping windows. */
const WINDOW = 16_000;
const OVERLAP = 1000;
/** Each distinct value costs a search of the trunk and of the text. Any more are masked where they were sighted. */
const MOST_SEARCHES = 200;

async function secretlintSightings(text: string): Promise<Sighting[]> {
  const found: Sighting[] = [];
  for (let start = 0; start === 0 || start + OVERLAP < text.length; start += WINDOW - OVERLAP) {
    const content = text.slice(start, start + WINDOW);
    const { messages } = await lintSource({
      source: { content, filePath: "text.txt", ext: ".txt", contentType: "text" },
      options: { config: SECRETLINT, noPhysicFilePath: true },
    });
    for (const { range, ruleId } of messages)
      found.push({
        value: content.slice(...range),
        label: `a ${ruleId.replace(/.*rule-/, "")} credential`,
        at: start + range[0],
      });
  }
  return found.filter(isLongEnough);
}

export interface RedactorOptions {
  known: readonly KnownSecret[];
  /** Paths to shorten, each to its replacement: checkouts to `.`, the home directory to `~`. */
  paths: Record<string, string>;
  /** Whether a value is already there for all to read, which makes it no secret. */
  isPublic: (value: string) => Promise<boolean>;
}

/** The first label of each value is kept: a variable's name says more than a shape. */
function distinct(sighted: readonly Sighting[]): KnownSecret[] {
  const labels = new Map<string, string>();
  for (const { value, label } of sighted) if (!labels.has(value)) labels.set(value, label);
  return [...labels].map(([value, label]) => ({ value, label }));
}

export class Redactor {
  private readonly publicValues = new Map<string, boolean>();

  constructor(private readonly options: RedactorOptions) {}

  private async sightingsIn(text: string): Promise<Sighting[]> {
    const { known, isPublic } = this.options;
    const sighted = [...occurrences(text, known), ...secretsByShape(text), ...(await secretlintSightings(text))];
    const searched = distinct(sighted).slice(0, MOST_SEARCHES);
    for (const { value } of searched)
      if (!this.publicValues.has(value)) this.publicValues.set(value, await isPublic(value));
    // A password that was sighted in a URL is a secret where it stands alone, too.
    return [...sighted, ...occurrences(text, searched)].filter(({ value }) => !this.publicValues.get(value));
  }

  /** The distinct secrets in `text`. */
  async secretsIn(text: string): Promise<KnownSecret[]> {
    return distinct(await this.sightingsIn(text));
  }

  async maskSecrets(text: string): Promise<string> {
    return masked(text, await this.sightingsIn(text));
  }

  /** Masks secrets, and the paths that name the person. */
  async mask(text: string): Promise<string> {
    let result = await this.maskSecrets(text);
    const paths = Object.entries(this.options.paths).filter(([path]) => path.length > 1);
    for (const [path, replacement] of paths.toSorted(([a], [b]) => b.length - a.length)) {
      // A path of one part, such as `/app` or `/root`, is also the end of many others.
      const before = path.lastIndexOf("/") === 0 ? String.raw`(?<![\w.-](?<!\\[nt]))` : "";
      for (const spelling of new Set([path, encodeURI(path)])) {
        const whole = new RegExp(
          String.raw`${before}${spelling.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?![\w-]|\.\w)`,
          "g",
        );
        result = result.replace(whole, () => replacement);
      }
    }
    return result;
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
