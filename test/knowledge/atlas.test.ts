import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openFactory } from "../support/factory.ts";

test("nothing that the knowledge folder imports, however indirectly, is an agent", () => {
  const source = join(import.meta.dirname, "../../src");
  const reached = new Set(readdirSync(join(source, "knowledge")).map((name) => join("knowledge", name)));
  for (const file of reached) {
    const specifiers = readFileSync(join(source, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g);
    for (const [, specifier] of specifiers) reached.add(join(dirname(file), specifier));
  }
  expect(reached).toContain("gate/graph/graph.ts");
  expect([...reached].filter((file) => file.startsWith("agents/"))).toEqual([]);
});

test("imports and the tests that reach a file, in JavaScript, Python, Go and Rust", async () => {
  await using factory = await openFactory({
    files: {
      "web/é/sum.ts": "export const sum = 1;",
      "web/index.ts": 'export * from "./é/sum.js"; import "node:fs";',
      "web/index.test.ts": 'import "./index";',
      "py/pyproject.toml": "",
      "py/src/shop/__init__.py": "",
      "py/src/shop/cart.py":
        'import os\nfrom . import (\n  tax as t,  # import ghost\n)\ntext = """\nimport shop.ghost\n"""\ndef late():\n    from .money import Cent\n',
      "py/src/shop/tax.py": "",
      "py/src/shop/money.py": "",
      "py/src/shop/ghost.py": "",
      "py/tests/test_cart.py": "from shop.cart import late",
      "go/go.mod": "module example.test/app\n",
      "go/main.go": 'package main\n\nimport (\n\t"fmt"\n\tdb "example.test/app/store"\n)\n\nfunc main() {}\n',
      "go/store/store.go": "package store\n",
      "go/store/store_test.go": "package store\n",
      "rs/Cargo.toml": '[package]\nname = "my-lib"\n',
      "rs/src/lib.rs": "pub mod net;\nmod util;\n",
      "rs/src/util.rs": "#[cfg(test)]\nmod tests { use super::*; }\n",
      "rs/src/net/mod.rs": "pub mod tcp;\n",
      "rs/src/net/tcp.rs": "use std::io;\nuse crate::{util::{pad as p, trim}};\nuse super::Socket;\n",
      "rs/tests/wire.rs": "use my_lib::net::tcp::connect;\n",
    },
  });
  const atlas = (path) => factory.ok(["atlas", path]);
  expect(await atlas("web/é/sum.ts")).toMatchObject({ importedBy: ["web/index.ts"], tests: ["web/index.test.ts"] });
  expect(await atlas("py/src/shop/cart.py")).toMatchObject({
    imports: ["py/src/shop/tax.py", "py/src/shop/money.py"],
    tests: ["py/tests/test_cart.py"],
  });
  expect(await atlas("go/store/store.go")).toMatchObject({
    importedBy: ["go/main.go", "go/store/store_test.go"],
    tests: ["go/store/store_test.go"],
  });
  expect(await atlas("rs/src/net/tcp.rs")).toMatchObject({
    imports: ["rs/src/util.rs", "rs/src/net/mod.rs"],
    tests: ["rs/tests/wire.rs"],
  });
  expect((await atlas("rs/src/util.rs")).imports).toEqual([]);
  expect(await factory.wayari(["atlas", "web/indx.ts"])).toMatchObject({
    reason: "no-path",
    message: expect.stringContaining("web/index.ts"),
  });
});

test("an atlas that is updated commit by commit equals a cold one, and findings follow a rename", async () => {
  const body = "// A body that is long enough for git to know it again.\n".repeat(5);
  await using factory = await openFactory({
    files: {
      "README.md": "# App\n\nIt signs people in.\n",
      "auth/README.md": "\uFEFF# Auth\r\n\r\nSessions and tokens.\r\n\r\nsession.js is the way in.\r\n",
      "auth/session.js": `import "./later.js";\n${body}`,
      "auth/token.js": "1",
      "app.js": 'import "./auth/session.js"; import "./auth/token.js";',
    },
  });
  const { finding } = await factory.ok(["finding", "session.js:2", "refresh", "races", "the", "logout"], {
    cwd: join(factory.repo, "auth"),
  });
  expect((await factory.ok(["atlas", "auth/session.js"])).readmes).toEqual([
    { path: "auth/README.md", line: 5, quote: "session.js is the way in." },
    { path: "auth/README.md", line: 3, quote: "Sessions and tokens." },
    { path: "README.md", line: 3, quote: "It signs people in." },
  ]);
  expect((await factory.wayari(["finding", "auth/session.js:7", "too far"])).reason).toBe("no-line");
  const steps = [
    { "auth/later.js": "new" },
    { "auth/session.js": `import "./later.js";\n${body}// more\n`, "auth/token.js": "2" },
    {
      "auth/session.js": null,
      "auth/sign-in.js": `import "./later.js";\n${body}// more\n`,
      "app.js": 'import "./auth/sign-in.js";',
    },
    { "auth/later.js": null, "auth/later.ts": "typed" },
  ];
  for (const [index, changes] of steps.entries()) {
    factory.commit(changes, factory.repo, `Step ${index}`);
    await factory.ok(["atlas"]);
  }

  const updated = await factory.ok(["atlas", "auth/sign-in.js"]);
  expect(updated).toMatchObject({
    imports: ["auth/later.ts"],
    importedBy: ["app.js"],
    lastTouch: { author: "Test Person", subject: "Step 2" },
    changesWith: expect.arrayContaining([{ path: "auth/token.js", commits: 2, of: 3 }]),
    findings: [{ id: finding.id, path: "auth/sign-in.js", line: 2 }],
  });
  const [cache] = readdirSync(factory.data, { recursive: true }).filter((path) => /atlas-\d+$/.test(path));
  rmSync(join(factory.data, cache), { recursive: true });
  expect(await factory.ok(["atlas", "auth/sign-in.js"])).toEqual(updated);

  expect((await factory.ok(["findings"])).findings).toMatchObject([
    { path: "auth/sign-in.js", text: "refresh races the logout" },
  ]);
  await factory.ok(["finding", "--resolve", finding.id]);
  expect((await factory.ok(["findings"])).findings).toEqual([]);
});
