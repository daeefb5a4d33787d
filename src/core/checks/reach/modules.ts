/** What is known of a source file without running it, in any language. */

/** One place where a file asks for another. */
export interface Request {
  specifier: string;
  /** `static` binds names as the file loads. `dynamic` takes the whole module, at any time. `types` is gone by run time. */
  kind: "static" | "dynamic" | "types";
  /** Pairs of a local name and the name that it imports, which is `*` for a namespace. */
  imports?: [string, string][];
  /** Pairs of an exported name and the name that it passes on. `["*", "*"]` passes on every name. */
  passesOn?: [string, string][];
}

export interface ModuleFacts {
  requests: Request[];
  /** It loads code in a way that no request shows. */
  blind?: true;
  /** It can read files with no import that says so. */
  reads?: true;
  /** It may change what other files in its process see. */
  leaks?: true;
  /** It may alter one of Node's own modules, or the working folder. */
  patchesNode?: true;
  /** It is only functions and constants. */
  stateless?: true;
  /** It looks at stack traces or line numbers. */
  readsStacks?: true;
  /** It may come upon a channel's record: by a pattern that the runner expands, or by the name of its folder. */
  findsRecords?: true;
  jsx?: true;
  /** The specifiers of the modules that it replaces. */
  mocks?: string[];
  /** A comment says that its JSX comes from something other than React. */
  namesJsx?: true;
  /** The environment variables that it names. */
  env?: string[];
}

export interface Edge extends Request {
  /** Every file of the repository that the specifier may mean. */
  targets: string[];
  /** What it means when that is no file that git holds. */
  outside?: "builtin" | "package" | "ignored" | "unresolved";
}

export interface Module extends Omit<ModuleFacts, "requests"> {
  edges: Edge[];
}

/** Starts the name of a class field's function or a private method, which a compiler for older targets may rename. */
export const FIELD = "field ";

/** A named function. */
export interface Unit {
  /** Its name, then those of the named functions around it. It cannot run unless they all do. */
  names: string[];
  /** A hash of its place, parameters and body, less those of the units inside it. */
  body: string;
  /** Names as `a`, or `a.b` where only that member is used. `*` may be any name. */
  mentions: string[];
}

/** A top-level statement. */
export interface Statement {
  declares: string[];
  /** A hash of all but its units' parameters and bodies. */
  shape: string;
  /** A hash of it as written, which is what a function's `toString` may show. */
  text: string;
  /** Running it can do more than bind its names. */
  effect: boolean;
  /** It reads an import as the file loads, so the order of loading matters to it. */
  readsImport: boolean;
  mentions: string[];
  units: Unit[];
}

/** A file's run-time code, in enough detail to tell what an edit can affect. */
export interface Outline {
  /** A hash of the code with its types, and without its comments. */
  typed: string;
  /** A hash of what governs the whole file: directives, pragmas, dynamic requests and the calls that a runner hoists. */
  header: string;
  statements: Statement[];
  /** Where each imported name comes from. */
  imports: Map<string, string>;
  /** The local name behind each export, or where it is passed on from. */
  exports: Map<string, string>;
  /** The specifiers that it may load, in order. One that a compiler may drop as unused ends in `\0`. */
  loads: string[];
  /** The specifiers of its `export *`. */
  stars: string[];
}

/** A function's name, less what compilers add to it. */
export function plainName(name: string): string {
  const [, accessor = "", rest = ""] = /^([gs]et )?(.*)$/s.exec(name) ?? [];
  return accessor + rest.replace(/^.*\./s, "").replace(/^[#_]+|[\d$_]+$/g, "");
}

/** `from` and all that `next` leads to. */
export function closure(from: Iterable<string>, next: (path: string) => Iterable<string>): Set<string> {
  const seen = new Set(from);
  // A set's iterator also visits what is added meanwhile.
  for (const path of seen) for (const other of next(path)) seen.add(other);
  return seen;
}

export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
