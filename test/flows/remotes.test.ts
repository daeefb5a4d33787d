/** Which forge a remote belongs to. No server is asked. */

import { expect } from "vitest";
import { findTrunk } from "../../src/forge/trunk.ts";
import { Git } from "../../src/system/git.ts";
import { openFactory, writeFiles } from "../support/factory.ts";
import { testWith } from "../support/programs.ts";

const SERVER = "https://git.example.test";
const gitea = (url = SERVER) => ({ forge: { kind: "gitea", url, owner: "acme", name: "app" } });
const local = { forge: { kind: "local" } };
const fork = { origin: "git@hub:me/app.git", parent: "https://github.com/acme/app" };

/** The remotes, what the person has said, and the trunk or the reason for refusing. */
const CASES = [
  [{ origin: `${SERVER}/acme/app.git` }, {}, local],
  [{ origin: `${SERVER}/acme/app.git` }, { env: { GITEA_URL: " Git.Example.test/ " } }, gitea()],
  [{ origin: `${SERVER}/acme/app.git` }, { global: `${SERVER}/api/v1` }, gitea()],
  [{ origin: `${SERVER}:3000/acme/app.git` }, { global: SERVER }, local],
  [{ origin: `${SERVER}/code/acme/app` }, { global: `${SERVER}/code` }, gitea(`${SERVER}/code`)],
  [{ origin: "ssh://git@work:2222/acme/app.git" }, { global: `${SERVER}:3000` }, gitea(`${SERVER}:3000`)],
  [{ origin: "git@ssh.example.test:acme/app.git" }, { global: SERVER }, local],
  [{ origin: "git@ssh.example.test:acme/app.git" }, { local: SERVER }, gitea()],
  [{ origin: `${SERVER}/acme/app.git` }, { local: "ssh://git@work" }, "bad-forge"],
  [{ origin: "https://github.com:8443/acme/app" }, {}, local],
  [{ origin: "ssh://git@ssh.github.com:443/acme/app" }, {}, { forge: { kind: "github", host: "github.com" } }],
  [
    { origin: "git@work:acme/app" },
    { env: { GH_HOST: "git.example.test" } },
    { forge: { kind: "github", host: "git.example.test" } },
  ],
  [fork, {}, { forge: { owner: "me" } }],
  [
    fork,
    { base: "parent/next" },
    { branch: "next", upstream: "parent", forge: { owner: "acme", fork: { owner: "me" } } },
  ],
  [fork, { upstream: "nowhere" }, "no-remote"],
  [{ ...fork, parent: `${SERVER}/acme/app` }, { global: SERVER, upstream: "parent" }, "other-forge"],
  [{ origin: "/srv/app.git" }, { base: "origin/main" }, "no-trunk"],
];

testWith("ssh")("a remote's forge follows from its URL and the person's word alone", async () => {
  await using factory = await openFactory();
  writeFiles(factory.root, { ssh: "Host work\n  HostName git.example.test\nHost hub\n  HostName github.com\n" });
  const section = (name, key, value) => (value ? `[${name}]\n${key} = ${value}\n` : "");
  for (const [remotes, said, expected] of CASES) {
    const urls = Object.entries(remotes).map(([name, url]) => section(`remote "${name}"`, "url", url));
    writeFiles(factory.home, { ".gitconfig": section("wayari", "gitea", said.global) });
    writeFiles(factory.repo, {
      ".git/config": [
        ...urls,
        section("wayari", "gitea", said.local),
        section("wayari", "upstream", said.upstream),
      ].join(""),
    });
    const git = new Git(factory.repo, { ...factory.env, GIT_SSH_COMMAND: `ssh -F '${factory.root}/ssh'`, ...said.env });
    const found = await findTrunk(git, { base: said.base }, null).catch(({ refusal }) => ({ refused: refusal.reason }));
    expect(found, JSON.stringify([remotes, said])).toMatchObject(
      typeof expected === "string" ? { refused: expected } : expected,
    );
  }
});
