import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { shellLine } from "../../src/core/text.ts";
import { startApp } from "../../src/screens/app-server.ts";

// Vite tries its port like this before it serves. The pauses stand for a busy machine.
const TRIES_ITS_PORT = `
  const { PORT } = process.env;
  const trial = require("net").createServer().listen(PORT, () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    trial.close(() => setTimeout(() => require("http").createServer((_, reply) => reply.end("up")).listen(PORT), 300));
  });`;

test("an app counts as started when it serves, and not when it tries its port", async () => {
  await using app = await startApp(
    "site",
    { dir: ".", serve: shellLine([process.execPath, "-e", TRIES_ITS_PORT]) },
    { root: tmpdir(), env: { PATH: process.env.PATH }, limit: 120_000, signal: new AbortController().signal },
  );
  expect(await (await fetch(app.origin)).text()).toBe("up");
});
