/**
 * The dock's face: one page, a live feed, and a few verbs, on loopback.
 *
 * A page trades a one-time ticket for a token, and sends that in a header. There is no cookie, because every other
 * port of this host would be sent it too.
 */

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Envelope } from "../core/envelope.ts";
import { copyOf } from "../install/package.ts";
import { watchForUpdates } from "../install/updates.ts";
import { DOCK_PATIENCE_MS, dockAddressFile, dockLock, newSecret, redeemTicket } from "../store/dock-files.ts";
import { namesIn, unlessMissing } from "../system/files.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { waitForLock } from "../system/lock.ts";
import { writeJson } from "../system/write.ts";
import type { Connect } from "../verbs/verb.ts";
import { dockDocument } from "./document.ts";
import { Feed } from "./feed.ts";

const DOCK_VERBS = new Set([
  "status",
  "thread",
  "logs",
  "review",
  "diff",
  "cost",
  "say",
  "merge",
  "arm",
  "kill",
  "resume",
  "approve",
  "deny",
]);
const PICTURE = /^\/(channels\/[\w-]+\/screens\/\w+\/[\w.@-]+\.png)$/;
const LARGEST_BODY = 1_000_000;
const LOCK_PATIENCE_MS = 1000;
const IDLE_LOOK_MS = 5000;

const HEADERS = {
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

function reply(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { ...HEADERS, "content-type": "application/json" }).end(JSON.stringify(body));
}

/** `pageFolder` holds the built page. Serves until it is told to stop, or nobody has looked for a while. */
export async function serveDock(connect: Connect, port: number, pageFolder: string): Promise<void> {
  const base = connect({ progress() {}, terminal: null });
  const { home } = base;
  using _lock = await waitForLock(dockLock(home), AbortSignal.timeout(LOCK_PATIENCE_MS));
  const { html, icon, policy } = dockDocument(pageFolder);
  const assets = new Map([
    ["/", { text: html, "content-type": "text/html; charset=utf-8", "content-security-policy": policy }],
    ["/icon.svg", { text: icon, "content-type": "image/svg+xml" }],
  ]);
  const call = (verb: string, input: object): Promise<Envelope> =>
    connect({ progress() {}, terminal: null, signal: new AbortController().signal }).call(verb, input);
  const update = watchForUpdates(base.self);
  const feed = new Feed(home, async () => {
    const status = await call("status", {});
    return { ...status, data: { ...status.data, update: update() } };
  });
  /** By fingerprint, so that looking one up takes no time that depends on the secret. */
  const tokens = new Set<string>();

  function follow(response: ServerResponse): void {
    response.writeHead(200, { ...HEADERS, "content-type": "application/x-ndjson" });
    response.on(
      "close",
      feed.subscribe((line) => response.write(line)),
    );
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin, authorization = "" } = request.headers;
    const path = request.url ?? "";
    // A tunnel may use another port. A name that somebody pointed at 127.0.0.1 is never this one.
    if (!/^(?:127\.0\.0\.1|localhost):\d+$/.test(host)) return reply(response, 403, { message: "Wrong host." });
    const asset = request.method === "GET" && assets.get(path);
    if (asset) {
      const { text, ...headers } = asset;
      return void response.writeHead(200, { ...HEADERS, ...headers }).end(text);
    }
    if (request.method !== "POST" || origin !== `http://${host}`)
      return reply(response, 403, { message: "Only the dock's own page may call." });

    const secret = authorization.replace(/^Bearer /, "");
    if (path === "/session") {
      if (!redeemTicket(home, secret))
        return reply(response, 401, { message: "This address has been used, or is too old." });
      const token = newSecret();
      tokens.add(fingerprint(token));
      // The feed follows in the same answer, which spares a new page a round trip.
      return follow(response.setHeader("dock-token", token));
    }
    if (!tokens.has(fingerprint(secret))) return reply(response, 401, { message: "This page is not signed in." });
    if (path === "/feed") return follow(response);
    const picture = PICTURE.exec(path)?.[1];
    if (picture) {
      const bytes = unlessMissing(() => readFileSync(home.path(picture)), null);
      return bytes
        ? void response.writeHead(200, { ...HEADERS, "content-type": "image/png" }).end(bytes)
        : reply(response, 404, { message: "That picture is gone." });
    }
    const verb = path.replace(/^\/verbs\//, "");
    if (!DOCK_VERBS.has(verb)) return reply(response, 404, { message: "The dock has no such verb." });
    if (!(Number(request.headers["content-length"]) <= LARGEST_BODY))
      return reply(response, 413, { message: "That is too long." });
    const input = (await json(request)) as { head?: unknown };
    if (verb === "merge" && !input.head)
      return reply(response, 400, { message: "The dock merges only the commit that it showed." });
    reply(response, 200, await call(verb, input));
  }

  const server = createServer(
    (request, response) =>
      void handle(request, response).catch(() => reply(response, 400, { message: "That is not JSON." })),
  );
  await feed.start();
  await once(server.listen(port, "127.0.0.1"), "listening");
  writeJson(dockAddressFile(home), {
    pid: process.pid,
    port: (server.address() as AddressInfo).port,
    copy: copyOf(base.self),
  });

  await new Promise<void>((resolve) => {
    base.signal.addEventListener("abort", () => resolve());
    let wantedAt = Date.now();
    let tickets = "";
    setInterval(() => {
      const waiting = namesIn(home.path("dock", "tickets")).join();
      if (!feed.isIdle || waiting !== tickets) wantedAt = Date.now();
      tickets = waiting;
      if (Date.now() - wantedAt > DOCK_PATIENCE_MS || !existsSync(dockAddressFile(home))) resolve();
    }, IDLE_LOOK_MS);
  });
}
