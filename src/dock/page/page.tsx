/** The dock: a strip of channels, which widens into one of them. */

import { render, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ChannelPane } from "./channel.tsx";
import { useFeed, type Link, type Status } from "./connection.ts";
import { Logo } from "./glyph.tsx";
import { Blank, Command, Pending } from "./parts.tsx";
import { Strip } from "./strip.tsx";

const WIDTHS = { strip: 400, wide: 1120 };
/** What a window's frame, or rounding on a dense screen, may add. */
const FRAME = 24;

const TROUBLES = {
  daemon: ["The daemon is not running", "Nothing moves on.", "wayari serve --detach"],
  lost: ["The dock's server has gone", "The factory goes on without it.", "wayari dock"],
  "shut-out": ["This address has been used, or is too old", "Each one lets one page in, once.", "wayari dock"],
} as const;

function troubleOf(link: Link, status: Status | null): (typeof TROUBLES)[keyof typeof TROUBLES] | null {
  if (link === "lost" || link === "shut-out") return TROUBLES[link];
  return status?.daemon === null && status.channels.length > 0 ? TROUBLES.daemon : null;
}

function Dock(): JSX.Element {
  const { link, envelope } = useFeed();
  const [openId, setOpenId] = useState<string | null>(null);
  const status = envelope?.status === "ok" ? envelope.data : null;
  const isOpen = openId !== null && status !== null;
  // Only an app window lets a page resize it. One that the person has sized is left alone.
  useEffect(() => {
    const [from, to] = isOpen ? [WIDTHS.strip, WIDTHS.wide] : [WIDTHS.wide, WIDTHS.strip];
    if (Math.abs(outerWidth - from) <= FRAME) resizeTo(to, outerHeight);
  }, [isOpen]);
  const back = (): void => {
    const row = document.querySelector<HTMLElement>('.row[aria-current="true"]');
    setOpenId(null);
    requestAnimationFrame(() => row?.focus());
  };
  const trouble = troubleOf(link, status);
  return (
    <main class={`dock${isOpen ? " open" : ""}${trouble ? " stale" : ""}`}>
      {status && trouble && (
        <div class="banner" role="alert">
          <p>
            <b>{trouble[0]}.</b> {link === "live" ? trouble[1] : "What you see may be old."}
          </p>
          <Command line={trouble[2]} />
        </div>
      )}
      <div class="strip">
        <div class="brand">
          <h1>
            <Logo /> Wayari
          </h1>
          {status?.update && (
            <a href={status.update.url} target="_blank" rel="noreferrer">
              Wayari {status.update.version} is out
            </a>
          )}
        </div>
        {status ? (
          <Strip status={status} openId={openId} onOpen={setOpenId} />
        ) : trouble ? (
          <Blank glyph="unplugged" title={trouble[0]} commands={[trouble[2]]}>
            {trouble[1]}
          </Blank>
        ) : (
          <Pending answer={envelope} />
        )}
      </div>
      {status && openId && (
        <div class="pane">
          <ChannelPane key={openId} id={openId} status={status} onBack={back} />
        </div>
      )}
    </main>
  );
}

render(<Dock />, document.body);
