/** A scripted Responses API on loopback, so that the real Codex runs with no account and no network. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { openFactory, writeFiles } from "./factory.ts";

export const exec = (cmd) => ({
  type: "function_call",
  name: "exec_command",
  arguments: JSON.stringify({ cmd, yield_time_ms: 30_000 }),
});
export const addFile = (path, text) => ({
  type: "custom_tool_call",
  name: "apply_patch",
  input: `*** Begin Patch\n*** Add File: ${path}\n+${text.trimEnd()}\n*** End Patch`,
});

/** An HTTP failure. In a script it answers one request; as `failure` it answers all. */
export const httpFailure = (status, error, headers = {}) => ({ status, error, headers });

const USAGE = {
  input_tokens: 1000,
  input_tokens_details: { cached_tokens: 400 },
  output_tokens: 50,
  output_tokens_details: { reasoning_tokens: 10 },
  total_tokens: 1050,
};

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map(({ text }) => text).join("\n");

function sendReply(response, step, headers) {
  const id = randomUUID();
  const item =
    typeof step === "string"
      ? { type: "message", role: "assistant", id, content: [{ type: "output_text", text: step }] }
      : { ...step, call_id: id };
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  send("response.created", { response: { id } });
  send("response.output_item.done", { item });
  send("response.completed", { response: { id, usage: USAGE } });
  response.end();
}

/** Scripts, steps and `sessions` are as in model-server.ts. `headers` go with every reply, and carry the quota. */
export async function openResponsesServer(...scripts) {
  const sessions = [];

  function stepFor(body) {
    if (body.text?.format) return '{"title":"A shift"}';
    const text = body.input.flatMap((item) => (item.role === "user" ? textOf(item.content) : [])).join("\n");
    if (text.endsWith("Reply ok")) return models.failure ?? "ok";
    // A reviewer finds nothing, and is not among the `sessions`.
    if (text.includes("You are reviewer.")) return models.failure ?? exec("wayari done");
    const id = body.prompt_cache_key;
    if (!sessions.some((session) => session.id === id))
      sessions.push({ id, steps: [...(scripts[sessions.length] ?? [])], requests: [] });
    const { steps, requests } = sessions.find((session) => session.id === id);
    const results = body.input.flatMap((item) => (item.type?.endsWith("_output") ? { text: textOf(item.output) } : []));
    const seen = { model: body.model, text, results };
    requests.push(seen);
    const step = models.failure ?? steps.shift() ?? "That is all.";
    return typeof step === "function" ? step(seen) : step;
  }

  const server = createServer(async (request, response) => {
    if (request.url.endsWith("/usage") && models.accountUsage) return response.end(JSON.stringify(models.accountUsage));
    if (request.url !== "/v1/responses") return response.writeHead(404).end();
    // A session that is killed drops its request half sent.
    const body = await json(request).catch(() => null);
    if (!body) return response.destroy();
    const step = await stepFor(body);
    if (!step.status) return sendReply(response, step, models.headers);
    response.writeHead(step.status, { "content-type": "application/json", ...step.headers });
    response.end(JSON.stringify({ error: step.error }));
  });
  // As Codex's proxy too, it turns away every call for another host.
  server.on("connect", (_request, socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const models = {
    sessions,
    failure: null,
    headers: {},
    /** What a signed-in CLI is told when it asks for its quota. */
    accountUsage: null,
    env: { SCRIPTED_KEY: "dummy", HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" },
    config: `model_provider = "scripted"
chatgpt_base_url = "${url}/backend-api"
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
  return models;
}

/** A factory whose lead is the real Codex on gpt-5.5. Codex will not work from a home under /tmp. */
export async function openCodexFactory(models, { env = {}, ...options } = {}) {
  const factory = await openFactory({
    ...options,
    under: "/var/tmp",
    agents: ["codex"],
    env: { ...models.env, ...env },
  });
  writeFiles(factory.home, { ".codex/config.toml": models.config });
  await factory.ok(["lead", "gpt-5.5", "--agent", "codex"]);
  return factory;
}
