import { execa } from "execa";
import { expect } from "vitest";
import { BIN, CHECKS, eventually, isRunning, openFactory } from "../support/factory.ts";
import { clientOf } from "../support/mcp.ts";
import { testWith } from "../support/programs.ts";

testWith("tmux")(
  "a client takes a goal to a merge, and each reading tool answers exactly as its verb does",
  async () => {
    await using factory = await openFactory({
      agent: "save answer.txt right; wayari done",
      files: { ".wayari/standing.md": "- lint first\n" },
    });
    await using mcp = await clientOf(factory);
    expect(mcp.client.getInstructions()).toMatch(/wayari_status first[^]*lint first/);
    const { tools } = await mcp.client.listTools();
    expect(tools).toEqual((await factory.ok(["mcp", "--tools"])).tools);
    // Tokenizers take a little over four characters of this list for a token, so this keeps it under 6,000.
    expect(JSON.stringify(tools).length).toBeLessThan(24_000);
    expect(JSON.stringify(tools)).not.toContain("standard input");
    for (const verb of ["serve", "stop", "attach", "grant", "approve", "deny", "mcp", "done"]) {
      expect(await mcp.call(verb)).toMatchObject({ isError: true, structuredContent: { reason: "unknown-verb" } });
    }

    const steps = [];
    const done = await mcp.envelope(
      "do",
      { goal: "--repo /nowhere; fix the answer", wait: true },
      { onprogress: ({ message }) => steps.push(message) },
    );
    const { id, goal, state } = done.data.channel;
    expect({ goal, state }).toEqual({ goal: "--repo /nowhere; fix the answer", state: "ready" });
    expect(steps.join()).toContain("gate");

    const review = await mcp.call("review", { channel: id });
    expect(review.content[0].text).toBe(review.structuredContent.markdown);
    // With no daemon, nothing changes between the two calls that are compared.
    await factory.ok(["stop"]);
    const inputs = { channel: id, name: "debugger" };
    for (const { name, inputSchema } of tools.filter(({ annotations }) => annotations.readOnlyHint)) {
      const verb = name.slice("wayari_".length);
      const input = Object.fromEntries((inputSchema.required ?? []).map((key) => [key, inputs[key]]));
      expect(await mcp.envelope(verb, input), verb).toEqual(await factory.wayari([verb, ...Object.values(input)]));
    }

    await factory.ok(["serve", "--detach"]);
    expect(await mcp.envelope("merge", { channel: id })).toMatchObject({
      status: "action_required",
      reason: "needs-person",
    });
    expect(await mcp.envelope("merge", { channel: id, confirmed_by_person: "true" })).toMatchObject({
      reason: "needs-person",
    });
    expect((await mcp.envelope("propose", { approve: true })).reason).toBe("needs-person");
    expect((await mcp.envelope("propose", { approve: true, confirmed_by_person: true })).reason).toBe("no-proposal");
    expect(await mcp.envelope("status", { verb: "merge" })).toMatchObject({ reason: "usage" });
    expect(factory.git(["show", "main:answer.txt"])).toBe("none yet");
    expect(await mcp.envelope("merge", { channel: id, confirmed_by_person: true })).toMatchObject({
      status: "ok",
      reason: "merged",
    });
  },
);

testWith("ps")("cancelling a gate ends its checks, and the server goes on", async () => {
  await using factory = await openFactory({
    config: { checks: { ...CHECKS, tests: 'echo $$ > "$SIGNALS/.pid"; mv "$SIGNALS/.pid" "$SIGNALS/pid"; sleep 600' } },
  });
  await using mcp = await clientOf(factory);
  const cancel = new AbortController();
  const gating = mcp.call("gate", {}, { signal: cancel.signal });
  const pid = await factory.marked("pid");
  cancel.abort();
  await expect(gating).rejects.toThrow(/abort/i);
  await eventually(() => !isRunning(pid));
  expect((await mcp.envelope("status")).status).toBe("ok");
});

testWith("claude", "codex")(
  "connect registers with both agents, for every project, and is safe to run twice",
  async () => {
    const quiet = {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
    };
    await using factory = await openFactory({ agents: ["claude", "codex"], env: quiet });
    factory.env.WAYARI_HOME = factory.data;
    await factory.ok(["connect"]);
    expect((await factory.ok(["connect"])).agents.map(({ outcome }) => outcome)).toEqual(["connected", "connected"]);
    const ask = async (program, ...args) =>
      (
        await execa(program, ["mcp", "get", "wayari", ...args], {
          env: factory.env,
          extendEnv: false,
          cwd: factory.root,
          stdin: "ignore",
        })
      ).stdout;
    expect(await ask("claude")).toMatch(new RegExp(`Scope: User[^]*Args: ${BIN} mcp`));
    expect(JSON.parse(await ask("codex", "--json")).transport).toMatchObject({
      command: process.execPath,
      args: [BIN, "mcp"],
      env: { WAYARI_HOME: factory.data },
    });
  },
);
