/**
 * The import graph of a checkout. It grows from the files that it is asked about, and reads each blob once per repository.
 *
 *     const graph = new Graph(await filesOf(git, tree), new FactsCache(file)).include(paths);
 *     graph.module(path).edges; graph.importers(path);
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { addTo, type Edge, type Module, type ModuleFacts, type Outline } from "../../core/checks/reach/modules.ts";
import { isSource } from "../../core/checks/reach/paths.ts";
import type { Suite } from "../../core/checks/reach/evidence.ts";
import type { Code } from "../../core/checks/reach/spread.ts";
import { readJson, readText, unlessMissing } from "../../system/files.ts";
import type { Git } from "../../system/git.ts";
import { writeJson } from "../../system/write.ts";
import { javascriptFacts } from "./javascript.ts";
import { javascriptOutline } from "./outline.ts";
import { javascriptResolver } from "./resolve.ts";

export interface Files {
  root: string;
  /** Each file's mode and blob id. */
  blobs: ReadonlyMap<string, string>;
  /** Deleted files, which an import may still name. */
  gone: ReadonlySet<string>;
}

export type Resolution = Pick<Edge, "targets" | "outside">;

/** To add a language, implement this and list it in LANGUAGES. */
export interface Language {
  reads(path: string): boolean;
  facts(path: string, text: string): ModuleFacts;
  /** Null makes every edit to the file count for all that load it. */
  outline(path: string, text: string): Outline | null;
  resolver(files: Files, aliases: Suite["aliases"]): (from: string, specifier: string) => Resolution;
}

const LANGUAGES: readonly Language[] = [
  { reads: isSource, facts: javascriptFacts, outline: javascriptOutline, resolver: javascriptResolver },
];

const languageOf = (path: string): Language | undefined => LANGUAGES.find((language) => language.reads(path));

export const outlineOf = (path: string, text: string | null): Outline | null =>
  text === null ? null : (languageOf(path)?.outline(path, text) ?? null);

/** The files of a tree that is checked out in `git.dir`. */
export async function filesOf(git: Git, tree: string): Promise<Files> {
  const rows = await git.entries(["ls-tree", "-r", "-z", "--full-tree", tree]);
  const blobs = new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row.slice(0, row.indexOf("\t"))]));
  return { root: git.dir, blobs, gone: new Set() };
}

/** Raise it when a language's facts change. */
const FACTS_FORMAT = 7;
const SPARE_FACTS = 5000;

export class FactsCache {
  private readonly stored: Record<string, ModuleFacts>;
  private readonly used = new Map<string, ModuleFacts>();
  private hasGrown = false;

  /** With no file, nothing is kept. */
  constructor(private readonly file: string | null) {
    const saved = file === null ? null : readCache<{ format: number; facts: Record<string, ModuleFacts> }>(file);
    this.stored = saved?.format === FACTS_FORMAT ? saved.facts : {};
  }

  of({ root, blobs }: Files, path: string, language: Language): ModuleFacts {
    const blob = blobs.get(path)?.split(" ")[2] ?? "";
    const key = blob + extname(path);
    let facts = this.used.get(key) ?? this.stored[key];
    if (!facts) {
      const bytes = unlessMissing(() => readFileSync(join(root, path)), null);
      if (!bytes) return { requests: [] };
      facts = language.facts(path, new TextDecoder().decode(bytes));
      if (this.file === null) return facts;
      // The file may have changed since git read it.
      const hash = createHash(blob.length > 40 ? "sha256" : "sha1").update(`blob ${bytes.length}\0`);
      if (hash.update(bytes).digest("hex") !== blob) return facts;
      this.hasGrown = true;
    }
    this.used.set(key, facts);
    return facts;
  }

  save(): void {
    if (!this.hasGrown || this.file === null) return;
    this.hasGrown = false;
    const spare = Object.entries(this.stored).filter(([key]) => !this.used.has(key));
    const facts = Object.fromEntries([...spare.slice(-SPARE_FACTS), ...this.used]);
    writeJson(this.file, { format: FACTS_FORMAT, facts });
  }
}

/** A cache that is damaged counts as missing. */
export function readCache<Value>(file: string): Value | null {
  try {
    return readJson<Value>(file);
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

export interface GraphOptions {
  /** These come first. The gate names none, as it runs another language's tests whole. */
  languages?: readonly Language[];
  aliases?: Suite["aliases"];
  /** JSX may compile to imports of something other than React. */
  hasOwnJsx?: boolean;
}

export class Graph implements Code {
  readonly paths = new Set<string>();
  private readonly modules = new Map<string, Module>();
  private readonly outlines = new Map<string, Outline | null>();
  private readonly incoming = new Map<string, { path: string; edge: Edge }[]>();
  private readonly resolvers = new Map<Language, ReturnType<Language["resolver"]>>();

  constructor(
    private readonly files: Files,
    private readonly cache: FactsCache,
    private readonly options: GraphOptions = {},
  ) {}

  private languageOf(path: string): Language | undefined {
    return this.options.languages?.find((language) => language.reads(path)) ?? languageOf(path);
  }

  /** Adds these files and all that they import. */
  include(paths: Iterable<string>): this {
    const queue = [...paths];
    for (const path of queue) {
      if (this.paths.has(path)) continue;
      this.paths.add(path);
      for (const edge of this.module(path).edges) {
        for (const target of edge.targets) {
          addTo(this.incoming, target, { path, edge });
          queue.push(target);
        }
      }
    }
    return this;
  }

  module(path: string): Module {
    let module = this.modules.get(path);
    if (!module) {
      const language = this.languageOf(path);
      const facts = language ? this.cache.of(this.files, path, language) : { requests: [] };
      const edges = facts.requests.map((request): Edge => ({ ...request, ...this.resolve(path, request.specifier) }));
      module = { ...facts, edges };
      const isUnheld = !this.files.blobs.has(path) && !this.files.gone.has(path);
      if (isUnheld) module.blind = true;
      // It imports one runtime that the graph cannot find. Unlike a computed name, that cannot be a doc.
      if (facts.namesJsx || (facts.jsx && this.options.hasOwnJsx))
        edges.push({ specifier: "jsx-runtime", kind: "static", targets: [], outside: "unresolved" });
      this.modules.set(path, module);
    }
    return module;
  }

  /** Among the files included so far. */
  importers(path: string): readonly { path: string; edge: Edge }[] {
    return this.incoming.get(path) ?? [];
  }

  outline(path: string): Outline | null {
    if (!this.outlines.has(path))
      this.outlines.set(path, languageOf(path) ? outlineOf(path, readText(join(this.files.root, path))) : null);
    return this.outlines.get(path) ?? null;
  }

  resolve(path: string, specifier: string): Resolution {
    const language = this.languageOf(path);
    if (!language) return { targets: [], outside: "unresolved" };
    const resolver = this.resolvers.get(language) ?? language.resolver(this.files, this.options.aliases ?? []);
    this.resolvers.set(language, resolver);
    return resolver(path, specifier);
  }
}
