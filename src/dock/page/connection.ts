/** The page's side of the dock's server. */

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Envelope } from "../../core/envelope.ts";
import type { ChannelView } from "../../core/channel/view.ts";
import { inOrder } from "./marks.ts";

export interface Status {
  channels: ChannelView[];
  requests: { id: string; channel: string; act: string }[];
  trunks: { repo: string; branch: string; verdict: "green" | "red" | "unknown"; message: string }[];
  /** Why each channel that could not be read could not. */
  unreadable: string[];
  daemon: { pid: number } | null;
  update: { version: string; url: string } | null;
}

export type Link = "opening" | "live" | "lost" | "shut-out";

const RETRY_MS = 1500;

const post = (path: string, secret: string, body?: object): Promise<Response> =>
  fetch(path, { method: "POST", headers: { authorization: `Bearer ${secret}` }, body: body && JSON.stringify(body) });

/** Kept for this tab and this port alone, so that a reload stays signed in. */
const token = (): string => sessionStorage.getItem("token") ?? "";

/** A ticket in the address is traded for a token. An old one is passed over, as the tab may be signed in already. */
async function openFeed(): Promise<Response> {
  const ticket = location.hash.slice(1);
  if (ticket) {
    const asked = post("/session", ticket);
    history.replaceState(null, "", "/");
    const response = await asked;
    if (response.ok) {
      sessionStorage.setItem("token", response.headers.get("dock-token") ?? "");
      return response;
    }
  }
  return post("/feed", token());
}

const parse = <Data extends object>(json: string): Envelope<Data> => JSON.parse(inOrder(json)) as Envelope<Data>;

/** Never throws: a failure is an envelope too. */
export async function call<Data extends object>(verb: string, input: object): Promise<Envelope<Partial<Data>>> {
  const failure = (message: string): Envelope<Partial<Data>> => ({
    status: "error",
    reason: "dock",
    message,
    data: {},
    next: [],
  });
  try {
    const response = await post(`/verbs/${verb}`, token(), input);
    const body = parse<Data>(await response.text());
    return response.ok ? body : failure(body.message);
  } catch {
    return failure("The dock's server did not answer.");
  }
}

async function follow(onStatus: (envelope: Envelope<Status>) => void): Promise<Link> {
  const response = await openFeed();
  if (!response.ok || !response.body) return "shut-out";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop() ?? "";
    const newest = lines.at(-1);
    if (newest) onStatus(parse<Status>(newest));
  }
  return "lost";
}

export function useFeed(): { link: Link; envelope: Envelope<Status> | null } {
  const [link, setLink] = useState<Link>("opening");
  const [envelope, setEnvelope] = useState<Envelope<Status> | null>(null);
  useLayoutEffect(() => {
    const connect = async (): Promise<void> => {
      const ended = await follow((next) => {
        setEnvelope(next);
        setLink("live");
      }).catch((): Link => "lost");
      setLink(ended);
      if (ended === "lost") setTimeout(() => void connect(), RETRY_MS);
    };
    void connect();
    // A new address for an open tab changes only the hash.
    addEventListener("hashchange", () => location.reload());
  }, []);
  return { link, envelope };
}

/** A verb's answer, asked for again whenever `version` changes, and every `everyMs` if that is given. */
export function useVerb<Data extends object>(
  verb: string,
  input: object,
  version: unknown,
  everyMs?: number,
): Envelope<Partial<Data>> | null {
  const [answer, setAnswer] = useState<Envelope<Partial<Data>> | null>(null);
  useEffect(() => {
    let isWanted = true;
    const ask = async (): Promise<void> => {
      if (!isWanted) return;
      const envelope = await call<Data>(verb, input);
      if (isWanted) setAnswer(envelope);
      const again = envelope.reason === "dock" ? RETRY_MS : everyMs;
      if (again) setTimeout(() => void ask(), again);
    };
    void ask();
    return () => void (isWanted = false);
  }, [verb, JSON.stringify(input), version, everyMs]);
  return answer;
}

/** An address that this page alone can load the picture from. Null when it cannot be had. */
export function usePicture(path: string): string | null | undefined {
  const [address, setAddress] = useState<string | null>();
  useEffect(() => {
    const loading = post(`/${path}`, token())
      .then(async (response) => (response.ok ? URL.createObjectURL(await response.blob()) : null))
      .catch(() => null);
    void loading.then(setAddress);
    return () => void loading.then((made) => made && URL.revokeObjectURL(made));
  }, [path]);
  return address;
}
