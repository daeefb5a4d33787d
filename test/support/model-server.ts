/** A scripted Messages API on loopback, so that the real Claude Code runs with no account and no network. */

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { programPath } from "./path.ts";

const API_KEY = "sk-ant-dummy-key-for-the-scripted-server";

/** What every reply reports. */
export const USAGE = { input_tokens: 1000, output_tokens: 50 };

export const bash = (command) => ({ tool: "Bash", input: { command } });
export const write = (file_path, content) => ({ tool: "Write", input: { file_path, content } });

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** An HTTP failure. In a script it answers one request; as `failure` it answers all. */
export const failure = (status, message = "scripted failure", headers = {}) => ({ status, message, headers });

/** The headers by which a subscription reports its quota: fractions used, and when the short window resets. */
export function quotaHeaders({ week, short = 0.1, resetsAt, status = "allowed" }) {
  const seconds = Math.ceil(resetsAt / 1000);
  const fields = {
    status,
    reset: seconds,
    "representative-claim": "five_hour",
    "5h-utilization": short,
    "5h-reset": seconds,
    "7d-utilization": week,
    "7d-reset": (Math.floor(seconds / 86_400) + 3) * 86_400,
  };
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
}

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? textOf(block.content))
    .join("\n");

function sendFailure(response, { status, message, headers }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }));
}

function sendReply(response, model, step) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const id = randomUUID().replaceAll("-", "");
  const [content_block, delta, stop_reason] = step.tool
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: step.tool, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(step.input) },
        "tool_use",
      ]
    : [{ type: "text", text: "" }, { type: "text_delta", text: step }, "end_turn"];
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", {
    message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: USAGE },
  });
  send("content_block_start", { index: 0, content_block });
  send("content_block_delta", { index: 0, delta });
  send("content_block_stop", { index: 0 });
  send("message_delta", { delta: { stop_reason, stop_sequence: null }, usage: USAGE });
  send("message_stop", {});
  response.end();
}

/**
 * Onboarding exits unless the vendor's own hosts say hello, whatever the base URL is. As the CLI's proxy, the server ends
 * every tunnel itself, under a certificate made for one test, so nothing leaves the machine.
 */
function answerTunnels(server, folder, accountUsage) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=scripted -addext";
  const hosts = "subjectAltName=DNS:api.anthropic.com,DNS:platform.claude.com";
  execFileSync(programPath("openssl"), [...request.split(" "), hosts, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const hello = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) => {
    const answer = url.startsWith("/api/oauth/usage") ? accountUsage() : url.endsWith("/hello") && {};
    response.writeHead(answer ? 200 : 404, { connection: "close", "content-type": "application/json" });
    response.end(JSON.stringify(answer || {}));
  });
  server.on("connect", (_request, socket) => {
    socket.on("error", () => socket.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    hello.emit("connection", socket);
  });
  return cert;
}

/**
 * Each session that arrives takes the next of `scripts`, and each of its requests the next step: a text, which ends the
 * turn, a tool call, a failure, or a function of the request that gives one of those. After its last step it only talks.
 */
export async function openModelServer(...scripts) {
  const sessions = [];

  async function stepFor(request, body) {
    // Titles and probes come with no tools.
    if (!body.tools?.length) return models.failure ?? (body.output_config?.format ? '{"title":"A shift"}' : "ok");
    const id = request.headers["x-claude-code-session-id"];
    // A reviewer has no script unless a test gives one, and is not among the `sessions`.
    if (JSON.stringify(body.messages).includes("You are reviewer.")) {
      models.reviews[id] ??= [...models.reviewer];
      return models.failure ?? models.reviews[id].shift() ?? "That is all.";
    }
    if (!sessions.some((session) => session.id === id))
      sessions.push({ id, steps: [...(scripts[sessions.length] ?? [])], requests: [] });
    const { steps, requests } = sessions.find((session) => session.id === id);
    const blocks = body.messages.filter(({ role }) => role !== "assistant").flatMap(({ content }) => blocksOf(content));
    const seen = {
      at: Date.now(),
      model: body.model,
      text: textOf(blocks),
      results: blocks
        .filter(({ type }) => type === "tool_result")
        .map(({ content, is_error }) => ({ text: textOf(content), failed: Boolean(is_error) })),
    };
    requests.push(seen);
    const step = models.failure ?? steps.shift() ?? "That is all.";
    return typeof step === "function" ? step(seen) : step;
  }

  const server = createServer(async (request, response) => {
    if (request.url.split("?")[0] !== "/v1/messages") return sendFailure(response, failure(404));
    // A session that is killed drops its request half sent.
    const body = await json(request).catch(() => null);
    if (!body) return response.destroy();
    const step = await stepFor(request, body);
    for (const [name, value] of Object.entries(models.headers)) response.setHeader(name, value);
    return step.status ? sendFailure(response, step) : sendReply(response, body.model, step);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const folder = mkdtempSync(join(tmpdir(), "wy-models-"));

  const models = {
    /** In order of arrival, each with its `requests`: the model, all that it was told, and its tools' results. */
    sessions,
    failure: null,
    reviewer: [bash("wayari done")],
    reviews: {},
    /** Sent with every answer. */
    headers: {},
    /** What a signed-in CLI is told when it asks for its quota. */
    accountUsage: null,
    /** Points Claude Code here, and nowhere else. */
    env: {
      ANTHROPIC_BASE_URL: url,
      HTTPS_PROXY: url,
      NO_PROXY: "127.0.0.1",
      NODE_EXTRA_CA_CERTS: answerTunnels(server, folder, () => models.accountUsage),
      ANTHROPIC_API_KEY: API_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
    },
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
      rmSync(folder, { recursive: true });
    },
  };
  return models;
}
