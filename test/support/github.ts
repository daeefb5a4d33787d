/** A stand-in for GitHub that the real gh talks to. Its branches are those of the factory's bare `origin`. */

import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { writeFiles } from "./factory.ts";
import { answerGraphQL } from "./github-graphql.ts";
import { openRepository } from "./github-repository.ts";
import { ROUTES } from "./github-rest.ts";

const TOKEN = "dummy";

/**
 * For a factory made with `remote: true`, before its first channel. The result is the repository of
 * github-repository.ts, whose fields are the knobs, with what is added here. A call that the stand-in does not know
 * fails the test.
 */
export async function openGitHub(factory, { host = "github.com", ...knobs } = {}) {
  const github = Object.assign(openRepository(factory, host), knobs);
  const tokenName = host === "github.com" ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN";
  const interceptors = [];

  function answer(request, route) {
    if (request.token !== TOKEN) return { status: 401, body: { message: "Bad credentials" } };
    if (request.host === (host === "github.com" ? "api.github.com" : host)) {
      if (request.path === "/graphql") return answerGraphQL(github, request);
      if (request.path === "/") return { body: {} };
      if (request.path === "/user") return { body: { login: github.login } };
      if (request.path === "/rate_limit") return { body: { resources: { core: github.allowance } } };
      if (route?.name === "permission" && github.permission === "READ")
        return { status: 403, body: { message: "Must have push access to view collaborator permission." } };
      if (route) return route.answer(github, request, ...route.path.exec(request.path).slice(1));
    }
    throw new Error("No such route.");
  }

  async function serve(incoming) {
    const url = new URL(incoming.url, `http://${incoming.headers.host}`);
    const path = url.pathname.replace(/^\/api(?:\/v3)?/, "");
    const body = incoming.method === "GET" ? null : await json(incoming).catch(() => undefined);
    // A daemon that is killed as it starts gh leaves that gh with no input, or with half of it.
    if (body === undefined) return { status: 400, body: { message: "Problems parsing JSON" } };
    const inRepository = path.startsWith(`/repos/${github.nameWithOwner}/`);
    const route = inRepository && ROUTES.find((one) => one.method === incoming.method && one.path.test(path));
    const request = {
      name: route?.name ?? /^\s*(?:query|mutation) (\w+)/.exec(body?.query)?.[1] ?? path,
      method: incoming.method,
      host: url.host,
      path,
      query: Object.fromEntries(url.searchParams),
      body,
      token: incoming.headers.authorization?.split(" ")[1],
    };
    github.requests.push(request);
    const outage = await github.weather?.();
    if (outage) return outage;
    if (github.allowance.remaining === 0 && github.allowance.reset * 1000 > Date.now() && path !== "/rate_limit")
      return { status: 403, body: { message: "API rate limit exceeded for user ID 1." } };
    const interceptor = interceptors.find(({ name, times }) => name === request.name && times > 0);
    if (!interceptor) return answer(request, route);
    interceptor.times -= 1;
    return interceptor.handle(async () => answer(request, route), request);
  }

  const server = createServer(async (incoming, outgoing) => {
    const {
      status = 200,
      body,
      headers,
    } = await serve(incoming).catch((error) => {
      github.unknownCalls.push(`${incoming.method} ${incoming.url}: ${error.message}`);
      return { status: 501, body: { message: error.message } };
    });
    if (typeof body === "string") outgoing.writeHead(status, { "Content-Type": "text/plain" }).end(body);
    else outgoing.writeHead(status, { "Content-Type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  const socket = join(factory.root, "github.sock");
  await once(server.listen(socket), "listening");

  const config = join(factory.root, "gh");
  writeFiles(config, { "config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n` });
  Object.assign(factory.env, {
    GH_CONFIG_DIR: config,
    GH_TELEMETRY: "0",
    [tokenName]: TOKEN,
    ...(host !== "github.com" && { GH_HOST: host }),
  });
  factory.git(["remote", "set-url", "origin", `${github.url}.git`]);
  factory.git(["config", "--global", `url.${factory.origin}.insteadOf`, `${github.url}.git`]);

  return Object.assign(github, {
    /** Each has a `name`: its GraphQL operation's, its route's in github-rest.ts, or else its path. */
    requests: [],
    unknownCalls: [],
    /** Awaited before every request. What it gives is the answer. */
    weather: null,
    named: (name) => github.requests.filter((request) => request.name === name),

    /** These hold for the commands that follow. A daemon keeps the token of a channel's last command. */
    signOut: () => void delete factory.env[tokenName],
    signIn: (token = TOKEN) => void (factory.env[tokenName] = token),

    /** `handle(carryOut, request)` answers the next requests of this name with `{ status, body, headers }`. */
    intercept: (name, handle, times = 1) => void interceptors.push({ name, handle, times }),

    fail: (name, { status = 502, body = { message: "Server Error" }, times = 1 } = {}) =>
      github.intercept(name, () => ({ status, body }), times),

    /** Resolves once such a request has come, with `carryOut`, which lets it take effect. It is never answered. */
    stall: (name) =>
      new Promise((resolve) => {
        github.intercept(name, (carryOut) => new Promise(() => resolve(carryOut)));
      }),

    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
      expect(github.unknownCalls).toEqual([]);
    },
  });
}
