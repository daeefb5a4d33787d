import * as z from "zod/mini";
import { openRequests, type Channel } from "../core/channel/channel.ts";
import { ok } from "../core/envelope.ts";
import { COMPLETION_SCRIPTS } from "../core/install/completion-scripts.ts";
import { PLAN_NAMES } from "../core/money/spend.ts";
import { wrongCall } from "../core/refusal.ts";
import { headline } from "../core/text.ts";
import { channelsWhere } from "../store/digests.ts";
import type { Home } from "../store/home.ts";
import { readLead } from "../store/lead.ts";
import { findVerb, mayCall, verbNames } from "./table.ts";
import { defineVerb, described, optionalText } from "./verb.ts";

type Candidate = [word: string, meaning: string];

interface Line {
  home: Home;
  /** The words between the verb and the one being typed. */
  before: string[];
  typed: string;
}

interface Property {
  type?: string;
  description?: string;
  enum?: string[];
  const?: string;
}

const SHELLS = Object.keys(COMPLETION_SCRIPTS) as (keyof typeof COMPLETION_SCRIPTS)[];
const flagOf = (key: string): string => `--${key.replaceAll("_", "-")}`;

/** A channel that is over is offered only when no live one fits. */
function channelsFor(home: Home, typed: string): Channel[] {
  const live = channelsWhere(home, ({ id, hasEnded }) => id.startsWith(typed) && !hasEnded, "unsettled");
  return live.length > 0 || typed === "" ? live : channelsWhere(home, ({ id }) => id.startsWith(typed));
}

async function valuesOf(verb: string, key: string, property: Property, line: Line): Promise<Candidate[]> {
  const { home, typed } = line;
  const choices = property.const ? [property.const] : property.enum;
  if (choices) return choices.map((value) => [value, ""]);
  if (["channel", "channels", "after", "subject"].includes(key))
    return channelsFor(home, typed).map(({ id, goal }) => [id, goal]);
  if (key === "request")
    return channelsFor(home, "").flatMap((channel) => openRequests(channel).map(({ id, act }): Candidate => [id, act]));
  if (key === "role" || verb === "role")
    return (await import("../store/roles.ts")).allRoles(home).map(({ name }) => [name, ""]);
  if (verb === "plan" && key === "name") return PLAN_NAMES.map((name) => [name, ""]);
  if (["agent", "model", "builder"].includes(key)) return staffFor(verb, key, line);
  return [];
}

/** `lead` may take any agent's models, until one is named. Every other verb runs on the lead's agent. */
async function staffFor(verb: string, key: string, { home, before }: Line): Promise<Candidate[]> {
  const [{ allAgents }, { readSettings }] = await Promise.all([
    import("../agents/registry.ts"),
    import("../store/settings.ts"),
  ]);
  const agents = allAgents(readSettings(home));
  if (key === "agent") return agents.map(({ name }) => [name, ""]);
  const named = before.includes("--agent")
    ? before[before.indexOf("--agent") + 1]
    : agents.find(({ models }) => verb === "lead" && models.some((model) => before.includes(model)))?.name;
  const only = named ?? (verb === "lead" && key === "model" ? undefined : readLead(home)?.agent);
  const models = agents
    .filter(({ name }) => !only || name === only)
    .flatMap((agent) => agent.models.map((model): Candidate => [model, agent.name]));
  return key === "builder" ? [...models, ["cheapest", "Routing's own choice."]] : models;
}

/** `before` is the words between `wayari` and the one being typed. */
async function candidates([name, ...before]: string[], typed: string, home: Home): Promise<Candidate[]> {
  if (name === undefined || name === "help")
    return verbNames(null).map((verb) => [verb, findVerb(verb)?.summary ?? ""]);
  const entry = findVerb(name);
  if (!entry || !mayCall(entry, null)) return [];
  const { input, positionals = [] } = await entry.load(null);
  const properties = z.toJSONSchema(z.object(input), { io: "input" }).properties as Record<string, Property>;
  const flags = Object.entries(properties).filter(([key]) => !positionals.includes(key));
  const awaitsValue = (word?: string): [string, Property] | undefined =>
    Object.entries(properties).find(([key, { type }]) => flagOf(key) === word && type !== "boolean");

  const valued = awaitsValue(before.at(-1));
  if (valued) return valuesOf(name, ...valued, { home, before, typed });
  if (typed.startsWith("-")) {
    const own = flags.map(([key, { description = "" }]): Candidate => [flagOf(key), description]);
    return [...own, ["--json", "Answer in one JSON envelope."], ["--help", "Show this verb's flags."]];
  }
  const given = before.filter((word, index) => !word.startsWith("-") && !awaitsValue(before[index - 1])).length;
  const last = positionals.at(-1) ?? "";
  const key = positionals[given] ?? (properties[last]?.type === "array" ? last : "");
  return properties[key] ? valuesOf(name, key, properties[key], { home, before, typed }) : [];
}

/** `joined` is the `--flag=` that a candidate must start with. Bash gives the `=` as a word of its own, and keeps it. */
function readLine(words: string): { before: string[]; joined: string; typed: string } {
  const all = words.split("\n").slice(1);
  const [, flag, typed = ""] = /^(?:(--[\w-]+)?=)?(.*)$/s.exec(all.pop() ?? "") ?? [];
  const before = all.filter((word) => word !== "=" && word !== "--json");
  return flag ? { before: [...before, flag], joined: `${flag}=`, typed } : { before, joined: "", typed };
}

export const completions = defineVerb({
  runsIn: "caller",
  input: {
    shell: described(z.optional(z.enum(SHELLS)), "bash, zsh or fish."),
    words: optionalText("For the scripts: list what could end these words, which stand a line each."),
  },
  positionals: ["shell"],
  async run({ shell, words }, { home }) {
    if (words === undefined) {
      if (!shell)
        wrongCall("usage", "wayari completions needs a shell.", ...SHELLS.map((name) => `wayari completions ${name}`));
      return ok<object>("script", COMPLETION_SCRIPTS[shell], {});
    }
    const { before, joined, typed } = readLine(words);
    // A shell reads what it inserts, so only plain words are offered.
    const found = (await candidates(before, typed, home)).filter(
      ([word]) => word.startsWith(typed) && /^[\w.-]+$/.test(word),
    );
    const lines = found.map(([word, meaning]) => `${joined}${word}\t${headline(meaning, 80)}`.trimEnd());
    return ok("candidates", lines.join("\n"), { candidates: found.map(([word]) => word) });
  },
});
