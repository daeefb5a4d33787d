import * as z from "zod/mini";
import { columns } from "../core/columns.ts";
import { ok } from "../core/envelope.ts";
import { didYouMean } from "../core/nearest.ts";
import { refuse, Refused, wrongCall } from "../core/refusal.ts";
import { count } from "../core/text.ts";
import { allSkills, SKILLS_FOLDER, type FoundSkill } from "../knowledge/skills.ts";
import { placeOf } from "./place.ts";
import { defineVerb, described, repoField, type Call } from "./verb.ts";

async function skillsFor(call: Call, repo: string | undefined): Promise<FoundSkill[]> {
  // A seat's sandbox may not let it start git, and outside a repository the home directory's skills are still there.
  if (call.sitter) return allSkills(call.sitter.worktree, call.env.HOME);
  try {
    return allSkills((await placeOf(call, repo)).git.dir, call.env.HOME);
  } catch (error) {
    if (repo || !(error instanceof Refused)) throw error;
    return allSkills(null, call.env.HOME);
  }
}

export const skills = defineVerb({
  runsIn: "caller",
  input: { repo: repoField },
  async run({ repo }, call) {
    const found = (await skillsFor(call, repo)).map(({ name, description, from, paths, problem }) => ({
      name,
      description,
      from,
      paths,
      problem,
    }));
    const message =
      found.length > 0
        ? `${count(found.length, "skill")}.`
        : `No skills. One is a SKILL.md in a folder under ${SKILLS_FOLDER}/, here or in your home.`;
    return ok("skills", message, { skills: found }, found.length > 0 ? ["wayari skill <name>"] : []);
  },
  render: ({ message, data }, screen) =>
    columns(
      data.skills.map(({ name, from, description, problem }) => [
        name,
        from,
        problem ? `BROKEN: ${problem}` : description,
      ]),
      screen.columns,
    ) || message,
});

export const skill = defineVerb({
  runsIn: "caller",
  input: { name: described(z.string(), "The skill's name, as skills lists it."), repo: repoField },
  positionals: ["name"],
  async run({ name, repo }, call) {
    const all = await skillsFor(call, repo);
    const found = all.find((candidate) => candidate.name === name.normalize("NFC"));
    if (!found)
      wrongCall(
        "no-skill",
        `No skill is named "${name}".${didYouMean(
          name,
          all.map((known) => known.name),
        )}`,
        "wayari skills",
      );
    if (found.problem)
      refuse(
        "bad-skill",
        `The ${found.from}'s skill ${name} is broken: ${found.problem.replace(/\.$/, "")}.`,
        "wayari skills",
      );
    return {
      ...ok("skill", found.description, { name: found.name, from: found.from, text: found.text }),
      markdown: found.text,
    };
  },
  render: ({ data }) => data.text.replace(/\r?\n$/, ""),
});
