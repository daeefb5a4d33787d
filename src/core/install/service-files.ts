/** The files that have systemd and launchd keep a daemon running. */

import type { Env } from "../environment.ts";
import { refuse } from "../refusal.ts";

export interface ServicePlan {
  name: string;
  command: readonly string[];
  env: Env;
  log: string;
}

function requireOneLine({ command, env, log }: ServicePlan): void {
  const odd = [...command, ...Object.values(env), log].find((text) => /\p{Cc}/u.test(text));
  if (odd !== undefined)
    refuse(
      "service-failed",
      `A service's file cannot hold the control character in ${JSON.stringify(odd)}.`,
      "wayari serve --detach",
    );
}

const noSpecifiers = (text: string): string => text.replaceAll("%", "%%");
const unitWord = (text: string): string => `"${noSpecifiers(text).replace(/["\\]/g, "\\$&")}"`;

export function systemdUnit(plan: ServicePlan): string {
  requireOneLine(plan);
  // systemd refuses a program whose own path has a quote in it, and takes any text as an argument.
  const command = ["/bin/sh", "-c", 'exec "$@" >>"$0" 2>&1', plan.log, ...plan.command];
  return `[Unit]
Description=Wayari
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map((word) => unitWord(word).replaceAll("$", "$$$$")).join(" ")}
${Object.entries(plan.env)
  .map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=5
# Agents, gates and the warden outlive the daemon, and one of them that runs out of memory does not end it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

const xmlText = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const xmlString = (text: string): string => `<string>${xmlText(text)}</string>`;

/** `Aqua` is a desktop login, which has the keychain. `Background` has none, and needs no desktop. */
export function launchdPlist(plan: ServicePlan, session: "Aqua" | "Background"): string {
  requireOneLine(plan);
  const variables = Object.entries(plan.env).map(([name, value]) => `<key>${name}</key>${xmlString(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(plan.name)}
  <key>ProgramArguments</key><array>${plan.command.map(xmlString).join("")}</array>
  <key>EnvironmentVariables</key><dict>${variables.join("")}</dict>
  <key>StandardOutPath</key>${xmlString(plan.log)}
  <key>StandardErrorPath</key>${xmlString(plan.log)}
  <key>LimitLoadToSessionType</key>${xmlString(session)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <!-- Agents, gates and the warden outlive the daemon, and launchd must not throttle them. -->
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}
