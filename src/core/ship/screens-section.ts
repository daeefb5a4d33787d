/** The before-and-after pictures in a pull request. */

import { blocks, codeSpan, section, table } from "../markdown.ts";
import { listed } from "../text.ts";
import type { ForgeAddress } from "../trunk.ts";
import type { Inspection } from "./inspection.ts";

const MOST_ROWS = 20;

/** On the forge's own site, so that whoever may read a private repository sees it, and nobody else. */
export function pictureAddress(forge: ForgeAddress, commit: string, file: string): string {
  if (forge.kind === "local") throw new Error("The local forge has no site.");
  const { owner, name } = forge.fork ?? forge;
  return forge.kind === "gitea"
    ? `${forge.url}/${owner}/${name}/raw/commit/${commit}/${file}`
    : `https://${forge.host}/${owner}/${name}/blob/${commit}/${file}?raw=true`;
}

const image = (side: string, address: string | null): string => (address ? `![${side}](${address})` : "None");

export function screensSection(inspection: Inspection | undefined): string {
  const pictures = inspection?.surfaces.flatMap((surface) => surface.pictures ?? []) ?? [];
  const rows = pictures.flatMap(({ key, onForge }) =>
    onForge ? [[codeSpan(key), image("Before", onForge.before), image("After", onForge.after)]] : [],
  );
  const withheld = pictures.flatMap((picture) => (picture.withheld ? codeSpan(picture.key) : []));
  return section(
    "## Screens",
    rows.length > 0 &&
      blocks(
        table(["Screen", "Before", "After"], rows.slice(0, MOST_ROWS)),
        rows.length > MOST_ROWS && `The dock shows ${rows.length - MOST_ROWS} more.`,
      ),
    withheld.length > 0 && `Shown only in the dock, as the page holds a secret or a private path: ${listed(withheld)}.`,
  );
}
