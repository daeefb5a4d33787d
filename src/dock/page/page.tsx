/** The dock: a strip of channels, which widens into one of them. */

import { render, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ChannelPane } from "./channel.tsx";
import { useFeed, type Link } from "./connection.ts";
import { Blank, Notice } from "./parts.tsx";
import { Strip } from "./strip.tsx";

const WIDTHS = { strip: 400, wide: 1120 };

function Banner({ link, hasDaemon }: { link: Link; hasDaemon: boolean }): JSX.Element | null {
  if (link === "opening" || (link === "live" && hasDaemon)) return null;
  const [cause, command] =
    link === "live"
      ? ["The daemon is not running, so nothing moves on.", "wayari serve --detach"]
      : [
          link === "lost"
            ? "The dock's server has gone. What you see may be old."
            : "This address has been used, or is too old.",
          "wayari dock",
        ];
  return (
    <div class="banner" role="alert">
      {cause} <code>{command}</code>
    </div>
  );
}

function Dock(): JSX.Element {
  const { link, envelope } = useFeed();
  const [openId, setOpenId] = useState<string | null>(null);
  const status = envelope?.status === "ok" ? envelope.data : null;
  const isOpen = openId !== null;
  // Only an app window lets a page resize it. One that the person has sized is left alone.
  useEffect(() => {
    const [from, to] = isOpen ? [WIDTHS.strip, WIDTHS.wide] : [WIDTHS.wide, WIDTHS.strip];
    if (outerWidth === from) resizeTo(to, outerHeight);
  }, [isOpen]);
  const back = (): void => {
    const row = document.querySelector<HTMLElement>('.row[aria-current="true"]');
    setOpenId(null);
    requestAnimationFrame(() => row?.focus());
  };
  return (
    <main class={isOpen ? "dock open" : "dock"}>
      <Banner link={link} hasDaemon={status?.daemon !== null || status.channels.length === 0} />
      <div class="strip">
        <h1>
          <img src="/icon.svg" alt="" width={20} height={20} /> Wayari
        </h1>
        {status?.update && (
          <a class="banner" href={status.update.url} target="_blank" rel="noreferrer">
            Wayari {status.update.version} is out
          </a>
        )}
        {status && <Strip status={status} openId={openId} onOpen={setOpenId} />}
        {!status &&
          (envelope ? (
            <Notice answer={envelope} />
          ) : (
            <Blank title={link === "opening" ? "Loading…" : "Not connected"} />
          ))}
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
