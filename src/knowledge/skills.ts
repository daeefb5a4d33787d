/** Skills: a SKILL.md in a folder under `.claude/skills/`, in a repository or a home directory. */

import { join } from "node:path";
import picomatch from "picomatch";
import { messageOf } from "../core/refusal.ts";
import { readSkill, type Skill } from "../core/knowledge/skill.ts";
import { readWritten } from "../store/written.ts";
import { namesIn } from "../system/files.ts";
import { filesThroughLinks, fileThroughLinks } from "../system/git-links.ts";
import type { Git } from "../system/git.ts";

export const SKILLS_FOLDER = ".claude/skills";
const LARGEST_SKILL = 200_000;

export interface FoundSkill extends Skill {
  from: "repository" | "home";
}

function skillOf(name: string, text: string): Skill {
  return text.length > LARGEST_SKILL
    ? { ...readSkill(name, ""), problem: "it is over 200,000 characters" }
    : readSkill(name, text);
}

function skillsUnder(root: string, from: FoundSkill["from"]): FoundSkill[] {
  const folder = join(root, SKILLS_FOLDER);
  return namesIn(folder).flatMap((entry) => {
    const name = entry.normalize("NFC");
    try {
      const file = namesIn(join(folder, entry)).find((candidate) => candidate.toLowerCase() === "skill.md");
      return file ? [{ ...skillOf(name, readWritten(join(folder, entry, file)) ?? ""), from }] : [];
    } catch (error) {
      return [{ ...readSkill(name, ""), problem: messageOf(error), from }];
    }
  });
}

/** By name. The repository's skill hides the home directory's of the same name. */
export function allSkills(checkout: string | null, home: string | undefined): FoundSkill[] {
  const found = [
    ...(home ? skillsUnder(home, "home") : []),
    ...(checkout && checkout !== home ? skillsUnder(checkout, "repository") : []),
  ];
  return [...new Map(found.map((skill) => [skill.name, skill])).values()].toSorted((a, b) =>
    a.name < b.name ? -1 : 1,
  );
}

function applies({ paths }: Skill, changedPaths: readonly string[]): boolean {
  const matchesGlob = paths.map((path) => picomatch(path, { dot: true, basename: !path.includes("/") }));
  const matches = (changed: string): boolean =>
    paths.some((path) => changed.startsWith(path)) || matchesGlob.some((isMatch) => isMatch(changed));
  return paths.length === 0 || changedPaths.some((changed) => matches(changed.normalize("NFC")));
}

/** The skills whose names start with `prefix` and whose paths the change touches. Give it the trunk's commit, never a branch's. */
export async function wiredSkills(
  git: Git,
  commit: string,
  prefix: string,
  changedPaths: readonly string[],
): Promise<Skill[]> {
  const files = await filesThroughLinks(git, commit, SKILLS_FOLDER);
  const skills = await Promise.all(
    files.flatMap(({ path }) => {
      const name = /^\.claude\/skills\/([^/]+)\/skill\.md$/i.exec(path)?.[1];
      return name?.startsWith(prefix)
        ? [fileThroughLinks(git, commit, path).then((text) => skillOf(name.normalize("NFC"), text ?? ""))]
        : [];
    }),
  );
  return skills.filter((skill) => !skill.problem && applies(skill, changedPaths));
}
