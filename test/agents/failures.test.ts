import { expect, test } from "vitest";
import { claudeCode } from "../../src/agents/claude-code.ts";
import { codex } from "../../src/agents/codex.ts";

const reading = (signal) => signal.reason ?? signal.kind;

test.each([
  ["authentication_failed", "", "agent-signed-out"],
  ["oauth_org_not_allowed", "", "agent-signed-out"],
  ["verification_required", "", "agent-signed-out"],
  ["cloud_credential_error", "", "agent-signed-out"],
  ["billing_error", "", "agent-billing"],
  ["account_on_hold", "", "agent-billing"],
  ["invalid_request", "You have reached your specified workspace API usage limits.", "agent-billing"],
  ["rate_limit", "You have reached your specified API usage limits.", "agent-billing"],
  ["rate_limit", "You've hit your weekly limit", "limited"],
  ["rate_limit", "Request rejected (429)", "turn-failed"],
  ["overloaded", "", "turn-failed"],
  ["a_later_code", "", "turn-failed"],
  ["model_not_found", "", "unknown-model"],
  ["invalid_request", "Prompt is too long", "turn-ended"],
])("Claude Code's %s with %j means %s", (error, said, meaning) => {
  const payload = { hook_event_name: "StopFailure", error, last_assistant_message: said };
  expect(reading(claudeCode.hooks.meaning(payload))).toBe(meaning);
});

test.each([
  ["usage_limit_exceeded", "You’ve hit your usage limit. Try again at 11:40 AM.", "limited"],
  ["usage_limit_exceeded", "Quota exceeded. Check your plan and billing details.", "agent-billing"],
  ["usage_limit_exceeded", "To use Codex with your ChatGPT plan, upgrade to Plus", "agent-billing"],
  ["usage_limit_exceeded", "Your workspace is out of credits. Add credits to continue.", "agent-billing"],
  ["usage_limit_exceeded", "You hit your spend cap set by the owner of your workspace.", "agent-billing"],
  ["server_overloaded", "Selected model is at capacity.", "turn-failed"],
  ["context_window_exceeded", "", "turn-ended"],
])("Codex's %s with %j means %s", (info, message, meaning) => {
  const payload = { hook_event_name: "TurnFailed", error: { message, codex_error_info: info } };
  expect(reading(codex.hooks.meaning(payload))).toBe(meaning);
});
