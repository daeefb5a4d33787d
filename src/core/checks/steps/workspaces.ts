/** Understands the commands that run one script in many packages. */

import picomatch from "picomatch";

export interface Package {
  /** Relative to the checkout, and `.` for the root. */
  dir: string;
  name?: string;
  version?: string;
  scripts: Record<string, string>;
  /** The names of all that it depends on. */
  needs: string[];
}

/** A task's settings in turbo.json or nx.json. */
export type TaskSettings = Record<string, { dependsOn?: unknown[] } | undefined>;

export interface Project {
  /** Every package.json, by folder. */
  packages: ReadonlyMap<string, Package>;
  /** The workspace's packages, less the root. */
  members: Package[];
  /** Settings change how the package manager runs a script, so it must do that itself. */
  runsScriptsItsOwnWay: boolean;
  /** Null when the tool has no settings, or has some elsewhere too. */
  tasks: { turbo: TaskSettings | null; nx: TaskSettings | null };
}

export interface Fanout {
  script: string;
  packages: Package[];
  /** The words of a command that must run first. */
  first?: string[];
}

function inOrder(packages: readonly Package[], all: readonly Package[]): Package[] {
  const byName = new Map(all.map((member) => [member.name, member]));
  const seen = new Set<Package>();
  const order: Package[] = [];
  const visit = (member: Package | undefined): void => {
    if (!member || seen.has(member)) return;
    seen.add(member);
    for (const name of member.needs) visit(byName.get(name));
    order.push(member);
  };
  packages.forEach(visit);
  return order.filter((member) => packages.includes(member));
}

function pnpmFanout(args: string[], { members }: Project): Fanout | null {
  const filters: string[] = [];
  const rest: string[] = [];
  const words = args.flatMap((arg) => (arg.startsWith("--filter=") ? ["--filter", arg.slice(9)] : [arg]));
  for (const [index, word] of words.entries()) {
    if (/^(?:--filter|-F)$/.test(words[index - 1] ?? "")) filters.push(word);
    else if (
      !/^(?:-r|--recursive|--filter|-F|--parallel|--stream|--if-present|--no-bail|run|--workspace-concurrency=\d+)$/.test(
        word,
      )
    )
      rest.push(word);
    // What follows the script's name goes to the script.
    if (rest.length > 0 && index < words.length - 1) return null;
  }
  const [script] = rest;
  if (!script || (filters.length === 0 && !words.includes("-r") && !words.includes("--recursive"))) return null;
  if (!words.includes("run") && !isShorthand(script)) return null;
  const matched = filters.map((filter) => {
    if (!/^(?:\.\/[\w./*-]+|[\w@][\w@/.*-]*)$/.test(filter) || filter.includes("..")) return [];
    const isPath = filter.startsWith("./");
    const matches = picomatch(isPath ? filter.slice(2) : filter, { bash: !isPath });
    return members.filter(({ dir, name = "" }) => matches(isPath ? dir : name));
  });
  if (matched.some((found) => found.length === 0)) return null;
  return { script, packages: inOrder(filters.length > 0 ? [...new Set(matched.flat())] : members, members) };
}

/** Whether `pnpm <word>` or `yarn <word>` surely means a script, and no command of the tool's own. */
export const isShorthand = (word: string): boolean =>
  /^(?:test|tests|build|lint|typecheck|type-check)$|[:]|^check-/.test(word);

function taskFanout(tool: "turbo" | "nx", script: string | undefined, { members, tasks }: Project): Fanout | null {
  const settings = tasks[tool];
  if (!script || !settings || Object.keys(settings).some((key) => key.endsWith(`#${script}`) || key.includes(":*")))
    return null;
  const { dependsOn = [], ...others } = settings[script] ?? {};
  if (tool === "turbo" && !settings[script]) return null;
  if (Object.keys(others).some((key) => !/^(?:inputs|outputs|cache|env|outputLogs|description)$/.test(key)))
    return null;
  const before = dependsOn.filter((task) => task !== `^${script}`);
  if (before.some((task) => task !== "build" && task !== "^build")) return null;
  const first = tool === "turbo" ? ["turbo", "run", "build"] : ["nx", "run-many", "-t", "build"];
  return { script, packages: inOrder(members, members), ...(before.length > 0 && { first }) };
}

/** Null unless the whole command is understood. */
export function fanoutOf([program, ...args]: string[], project: Project): Fanout | null {
  const { members } = project;
  const line = args.join(" ");
  if (members.length === 0) return null;
  if (program === "pnpm") return pnpmFanout(args, project);
  if (program === "turbo")
    return taskFanout("turbo", /^(?:run )?(\w[\w:-]*)(?: --continue)?$/.exec(line)?.[1], project);
  if (program === "nx")
    return taskFanout(
      "nx",
      /^run-many(?: --all)? (?:-t|--targets?)[= ](\w[\w:-]*)(?: --all)?$/.exec(line)?.[1],
      project,
    );
  const [all, rest] = [/ (?:--workspaces|-ws|--ws)\b/, / --if-present\b/];
  const script =
    program === "npm" && all.test(` ${line}`)
      ? /^ (?:run(?:-script)? (\w[\w:-]*)|(test))$/
          .exec(` ${line}`.replace(all, "").replace(rest, ""))
          ?.slice(1)
          .find(Boolean)
      : program === "yarn"
        ? /^workspaces run (\w[\w:-]*)$/.exec(line)?.[1]
        : undefined;
  if (!script) return null;
  // A package without the script fails the command, and only the tool can say so properly.
  return rest.test(line) || members.every(({ scripts }) => script in scripts) ? { script, packages: members } : null;
}
