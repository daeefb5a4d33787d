import { execa } from "execa";
import { expect } from "vitest";
import { openFactory, writeFiles } from "../support/factory.ts";
import { openModelServer } from "../support/model-server.ts";
import { testWith } from "../support/programs.ts";
import { openResponsesServer } from "../support/responses-server.ts";

const BUILDER = "[ $WAYARI_SEAT != builder ] || { echo right > answer.txt; git commit -qam Answer; }; wayari done";

const CODEX_SETTINGS = ['default_tools_approval_mode="approve"', "required=true", "startup_timeout_sec=120"];

const CLIENTS = {
  claude: {
    serve: openModelServer,
    tool: (name, input) => ({ tool: `mcp__wayari__${name}`, input }),
    args: ["-p", "use wayari", "--allowedTools", "mcp__wayari"],
  },
  codex: {
    serve: openResponsesServer,
    tool: (name, input) => ({
      type: "function_call",
      namespace: "mcp__wayari",
      name,
      arguments: JSON.stringify(input),
    }),
    // Unless the server is required, the first turn does not wait for it.
    args: [
      "exec",
      "-m",
      "gpt-5.5",
      ...CODEX_SETTINGS.flatMap((one) => ["-c", `mcp_servers.wayari.${one}`]),
      "use wayari",
    ],
  },
};

for (const [client, { serve, tool, args }] of Object.entries(CLIENTS)) {
  testWith(
    "tmux",
    "openssl",
    client,
  )(`the real ${client} starts a channel and reads its review`, async () => {
    using models = await serve([
      tool("wayari_start", { goal: "fix the answer" }),
      async () => {
        const [channel] = (await factory.ok(["status"])).channels;
        if (!channel) return "Nothing started.";
        await factory.until(channel.id, "ready");
        return tool("wayari_review", { channel: channel.id });
      },
    ]);
    await using factory = await openFactory({
      under: "/var/tmp",
      agents: [client],
      env: models.env,
      settings: { notify: { command: ["true"] }, agents: { sh: { command: ["sh", "-c", BUILDER] } } },
    });
    if (models.config) writeFiles(factory.home, { ".codex/config.toml": models.config });
    await factory.ok(["lead", "script", "--agent", "sh"]);
    await factory.ok(["connect"]);
    await execa(client, args, { cwd: factory.repo, env: factory.env, extendEnv: false, stdin: "ignore" });

    const [started, review] = models.sessions[0].requests.at(-1).results;
    expect(started.text).toContain("Opened fix-the-answer-");
    expect(review.text).toMatch(/# Review of fix-the-answer-[^]*answer\.txt/);
  });
}
