/** Finds the files that a JavaScript specifier may mean. Where tools would disagree, it gives them all. */

import { isBuiltin } from "node:module";
import { join, posix, relative } from "node:path";
import { ResolverFactory } from "oxc-resolver";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import type { Files, Resolution } from "./graph.ts";

const EXTENSIONS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".d.ts"];
const extensionAlias = { ".js": [".js", ".ts", ".tsx"], ".mjs": [".mjs", ".mts"], ".cjs": [".cjs", ".cts"] };
const CONDITIONS = [
  ["node", "import", "development"],
  ["node", "require"],
  ["browser", "module", "import", "source"],
];
const STEM = /(?:\.d)?\.(?:[cm]?[jt]sx?|json)$/;

export function javascriptResolver(
  { root, blobs, gone }: Files,
  aliases: Suite["aliases"],
): (from: string, specifier: string) => Resolution {
  /** The files that a path with no extension may stand for, those that the change deleted included. */
  const byStem = new Map<string, string[]>();
  const governed = new Set<string>();
  for (const path of [...blobs.keys(), ...gone]) {
    const stem = path.replace(STEM, "");
    if (/(?:^|\/)(?:package|tsconfig)$/.test(stem)) governed.add(posix.dirname(path));
    const stems = stem === path ? [] : /(?:^|\/)index$/.test(stem) ? [stem, posix.dirname(stem)] : [stem];
    for (const key of stems) byStem.set(key, [...(byStem.get(key) ?? []), path]);
  }
  const candidates = (path: string): string[] => {
    const twins = byStem.get(path.replace(/\.[cm]?[jt]sx?$/, "")) ?? [];
    const found = [...twins, ...(twins === byStem.get(path) ? [] : (byStem.get(path) ?? []))];
    return (blobs.has(path) || gone.has(path)) && !found.includes(path) ? [path, ...found] : found;
  };

  const options = { extensions: EXTENSIONS, extensionAlias, tsconfig: "auto" } as const;
  const resolvers = CONDITIONS.map(
    (conditionNames, index) =>
      new ResolverFactory({ ...options, conditionNames, mainFields: index === 1 ? ["main"] : ["module", "main"] }),
  );
  // A tsconfig that does not load must not hide the packages.
  const plain = new ResolverFactory({ extensions: EXTENSIONS, conditionNames: CONDITIONS.flat() });

  function onDisk(from: string, specifier: string): Resolution {
    const file = join(root, from);
    const found = resolvers.flatMap((resolver) => resolver.resolveFileSync(file, specifier).path ?? []);
    if (found.length === 0) found.push(...[plain.sync(posix.dirname(file), specifier).path ?? []].flat());
    const resolution: Resolution = { targets: [], outside: found.length === 0 ? "unresolved" : undefined };
    for (const path of new Set(found.map((absolute) => relative(root, absolute)))) {
      if (blobs.has(path))
        resolution.targets.push(...candidates(path.replace(/\/index\.\w+$/, "")), ...candidates(path));
      else if (/(?:^|\/)node_modules\//.test(path)) resolution.outside ??= "package";
      else resolution.outside = "ignored";
    }
    return resolution;
  }

  const governor = (folder: string): string =>
    folder === "." || governed.has(folder) ? folder : governor(posix.dirname(folder));
  const patterns = aliases.map(({ pattern, flags, replacement }) => ({
    pattern: new RegExp(pattern, flags),
    replacement,
  }));
  const isPath = (specifier: string): boolean => /^(?:\.\.?(?:\/|$)|\/)/.test(specifier);

  function resolveOne(from: string, specifier: string): Resolution {
    if (isBuiltin(specifier) || specifier.startsWith("node:")) return { targets: [], outside: "builtin" };
    if (!isPath(specifier)) return onDisk(from, specifier);
    const joined = specifier.startsWith("/") ? relative(root, specifier) : posix.join(posix.dirname(from), specifier);
    const path = joined.replace(/\/$/, "") || ".";
    const targets = candidates(path);
    const isPlain = (target: string): boolean => !blobs.get(target)?.startsWith("120000");
    // A name such as `./a.js` that git does not hold may be a build's output, beside its source.
    const isExact = !STEM.test(path) || blobs.has(path) || targets.some((target) => /\.[cm]?tsx?$/.test(target));
    if (targets.length > 0 && isExact && !governed.has(path) && targets.every(isPlain)) return { targets };
    const found = onDisk(from, specifier);
    return { ...found, targets: [...targets, ...found.targets] };
  }

  const known = new Map<string, Resolution>();
  return (from, request) => {
    const specifier = request.replace(/\?.*$/s, "");
    const folder = posix.dirname(from);
    const key = `${isPath(specifier) ? folder : governor(folder)}\0${specifier}`;
    let resolution = known.get(key);
    if (!resolution) {
      const aliased = patterns
        .filter(({ pattern }) => pattern.test(specifier))
        .map(({ pattern, replacement }) => resolveOne(from, specifier.replace(pattern, replacement)));
      const own = resolveOne(from, specifier);
      const all = aliased.length > 0 && own.outside === "unresolved" ? aliased : [...aliased, own];
      const outsides = all.map(({ outside }) => outside);
      resolution = {
        targets: [...new Set(all.flatMap(({ targets }) => targets))],
        outside: (["unresolved", "ignored", "package", "builtin"] as const).find((kind) => outsides.includes(kind)),
      };
      known.set(key, resolution);
    }
    return resolution;
  };
}
