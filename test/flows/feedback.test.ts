import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openFactory, writeFiles } from "../support/factory.ts";

test("feedback opens an issue that holds the doctor's verdicts and none of their details", async () => {
  await using factory = await openFactory({ agent: "true", repoName: "secret-project", branch: "secret-trunk" });
  const tools = join(factory.root, "tools");
  writeFiles(tools, { ".keep": "" });
  for (const opener of ["open", "xdg-open"])
    writeFileSync(join(tools, opener), '#!/bin/sh\necho "$1" > "$SIGNALS/.url"; mv "$SIGNALS/.url" "$SIGNALS/url"\n', {
      mode: 0o755,
    });
  const env = { DISPLAY: ":9", PATH: `${tools}:${factory.env.PATH}` };

  const { url } = await factory.ok(["feedback", "start", "hangs & $(never) ends", "--to", "acme/wayari"], { env });
  expect(await factory.marked("url")).toBe(url);
  const { origin, pathname, searchParams } = new URL(url);
  expect(origin + pathname).toBe("https://github.com/acme/wayari/issues/new");
  const elsewhere = await factory.ok(["feedback", "--print", "--to", "http://forge.test:3000/git/acme/wayari.git"]);
  expect(elsewhere.url).toContain("http://forge.test:3000/git/acme/wayari/issues/new?");
  expect(searchParams.get("title")).toBe("start hangs & $(never) ends");
  const body = searchParams.get("body");
  expect(body).toContain(`Wayari ${(await factory.run(["--version"])).stdout} on ${process.platform}`);
  const { questions } = (await factory.wayari(["doctor"])).data;
  expect(JSON.stringify(questions)).toContain("secret-project");
  for (const { name, verdict, message } of questions) {
    expect(body).toContain(`| ${name} | ${verdict} |`);
    expect(body).not.toContain(message);
  }
  expect(body).not.toMatch(/secret-|\//);

  expect(await factory.wayari(["feedback", "--to", "nowhere"])).toMatchObject({ reason: "usage" });
});
