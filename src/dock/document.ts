/** The built page as one document, so that it draws after one request, and the policy that lets only it run. */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const allowing = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

export function dockDocument(folder: string): { html: string; icon: string; policy: string } {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const [script, style] = [read("page.js"), read("page.css")];
  return {
    html: read("index.html").replace(
      "</head>",
      () => `<style>${style}</style><script type="module">${script}</script></head>`,
    ),
    icon: read("icon.svg"),
    policy: `default-src 'none'; script-src ${allowing(script)}; style-src ${allowing(style)}; connect-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  };
}
