/** What a verb is. It returns an envelope and prints nothing; the command line and the shim are faces on it. */

import * as z from "zod/mini";
import type { Channel } from "../core/channel/channel.ts";
import type { Envelope } from "../core/envelope.ts";
import type { Env } from "../core/environment.ts";
import type { ChannelEvent } from "../core/channel/events.ts";
import type { Sitter } from "../shift/folder.ts";
import type { ChannelContext } from "../store/channel-context.ts";
import type { Home } from "../store/home.ts";

/** Where a call came from. */
export interface Call {
  home: Home;
  cwd: string;
  env: Env;
  /** Set when an agent calls from its shift. */
  sitter: Sitter | null;
  /** Fires when the caller has gone. */
  signal: AbortSignal;
  /** Says what a long call is doing. A caller that wants no such news still gets a `warning`, before it is too late. */
  progress: (text: string, kind?: "warning") => void;
}

export interface DaemonControl {
  pid(): Promise<number | null>;
  /** Starts one in the background, unless one runs that is no older than this command, and gives its pid. */
  start(): Promise<number>;
  /** Gives the pid that was stopped. */
  stop(): Promise<number | null>;
  /** Is the daemon, until it is told to stop. Under a service manager, it gives false when another one runs. */
  serve(onListening: () => void, isSupervised?: boolean): Promise<boolean>;
}

export interface CallerCall extends Call {
  daemon: DaemonControl;
  /** The command line that runs Wayari itself. */
  self: readonly string[];
  /** Null when the answer is for a program. */
  terminal: { input: NodeJS.ReadStream; output: NodeJS.WriteStream } | null;
  /** Calls another verb, wherever it runs. */
  call(verb: string, input: object): Promise<Envelope>;
  /** Hands this process over to another face. */
  faces: { mcp(): Promise<never> };
}

/** How a face reaches the verbs. A face that serves many calls gives each its own `signal`. */
export type Connect = (
  face: Pick<CallerCall, "progress" | "terminal"> & Partial<Pick<Call, "signal" | "env">>,
) => CallerCall;

/** The daemon's channels, as a verb may use them. */
export interface Factory {
  /** The channel that an id or a prefix names. */
  channel(word: string): Channel;
  open(event: Extract<ChannelEvent, { type: "opened" }>, env: Env): void;
  record(id: string, event: ChannelEvent): Channel;
  /** Makes the caller's environment the channel's own. With `tokensOnly`, takes its forge tokens and its login alone. */
  useEnvironment(id: string, env: Env, tokensOnly?: "tokensOnly"): void;
  /** Has the channel sign and reach its remote through the caller's key agent. */
  useLogin(id: string, env: Env): void;
  context(id: string, signal: AbortSignal): ChannelContext;
  /** The channel, once `isReached` is true of it. */
  until(id: string, isReached: (channel: Channel) => boolean, signal: AbortSignal): Promise<Channel>;
  /** Resolves once the effects that the channel no longer wants have ended. */
  quiet(id: string): Promise<void>;
}

export interface DaemonCall extends Call {
  factory: Factory;
}

interface Definition<Shape extends z.core.$ZodShape, Data extends object> {
  /** Each field is a flag of the same name, unless `positionals` lists it. */
  input: Shape;
  positionals?: readonly (keyof Shape & string)[];
  /** The last positional takes all the words that are left, so it needs no quotes. */
  takesSentence?: true;
  /** On a command line, this field is read from standard input when it is given as `-`. */
  fromStandardInput?: keyof Shape & string;
  /** It is also read when this other field is given and it is not. */
  standardInputWith?: keyof Shape & string;
  /** What a terminal shows in place of the message. */
  render?(envelope: Envelope<Data>, screen: { columns: number }): string;
}

type Input<Shape extends z.core.$ZodShape> = z.output<z.ZodMiniObject<Shape>>;

interface InCaller<Shape extends z.core.$ZodShape, Data extends object> extends Definition<Shape, Data> {
  runsIn: "caller";
  run(input: Input<Shape>, call: CallerCall): Promise<Envelope<Data>> | Envelope<Data>;
}

interface InDaemon<Shape extends z.core.$ZodShape, Data extends object> extends Definition<Shape, Data> {
  runsIn: "daemon";
  /** After a person's `stop`, a verb needs the daemon back, unless it `restarts` it or `works` without it. */
  whenStopped?: "restarts" | "works";
  /** A seat's verb that waits for a person, so that its shift's inbox must not wait for it. */
  waits?: true;
  /** Runs in a person's process first. It may answer there, for a form of the verb that only reads. */
  inCaller?(input: Input<Shape>, call: CallerCall, send: () => Promise<Envelope>): Promise<Envelope>;
  run(input: Input<Shape>, call: DaemonCall): Promise<Envelope<Data>> | Envelope<Data>;
}

export type Verb<Shape extends z.core.$ZodShape = z.core.$ZodShape, Data extends object = object> =
  | InCaller<Shape, Data>
  | InDaemon<Shape, Data>;

export function defineVerb<Shape extends z.core.$ZodShape, Data extends object>(verb: Verb<Shape, Data>): Verb {
  return verb as unknown as Verb;
}

export function described<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export const optionalText = (description: string): z.ZodMiniOptional<z.ZodMiniString> =>
  described(z.optional(z.string()), description);
export const flag = (description: string): z.ZodMiniOptional<z.ZodMiniBoolean> =>
  described(z.optional(z.boolean()), description);

export const channelField = described(z.string(), "The channel's id, or any prefix that only it has.");
export const repoField = optionalText("The repository. The default is the one you stand in.");

/** Far beyond what people write, and small enough for a task file and a pane. */
const MOST_CHARACTERS = 100_000;

export function prose(description: string): z.ZodMiniString<string> {
  const text = z
    .string()
    .check(z.regex(/\S/, "must not be blank"), z.maxLength(MOST_CHARACTERS, "must be at most 100,000 characters"));
  return described(text, description);
}
