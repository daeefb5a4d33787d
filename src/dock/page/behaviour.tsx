/** The behaviour diff: each changed screen before and after, and the lines of every other surface that differs. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { SURFACE_TITLES, type Surface } from "../../core/ship/inspection.ts";
import { usePicture } from "./connection.ts";
import { sentence } from "./parts.tsx";

/** A wider screen cannot be made out at half of a narrow window. */
const WIDEST_PHONE = 500;

function Picture({ path, alt }: { path: string; alt: string }): JSX.Element {
  const address = usePicture(path);
  if (address) return <img src={address} alt={alt} />;
  return <p>{address === null ? "This picture is gone." : "Loading…"}</p>;
}

function Screen({ screen: { key, before, after } }: { screen: NonNullable<Surface["pictures"]>[number] }): JSX.Element {
  const [isOverlaid, setOverlaid] = useState(false);
  const width = Number(key.slice(key.lastIndexOf("@") + 1));
  const pictures = {
    Before: before ? <Picture path={before} alt={`${key}, before`} /> : <p>This screen is new.</p>,
    After: after ? <Picture path={after} alt={`${key}, after`} /> : <p>This screen was removed.</p>,
  };
  const sides = isOverlaid ? { "Only what differs": Object.values(pictures) } : pictures;
  return (
    <figure class="card screen">
      <figcaption>
        <code>{key}</code>
        {before && after && (
          <button type="button" aria-pressed={isOverlaid} onClick={() => setOverlaid(!isOverlaid)}>
            Difference
          </button>
        )}
      </figcaption>
      <div class={width > WIDEST_PHONE ? "pictures wide" : "pictures"} style={{ "--width": `${width}px` }} tabIndex={0}>
        {Object.entries(sides).map(([title, layers]) => (
          <div key={title} class="side">
            {title}
            <div class="layers">{layers}</div>
          </div>
        ))}
      </div>
    </figure>
  );
}

export function Behaviour({ surfaces }: { surfaces: Surface[] }): JSX.Element | null {
  const unclean = surfaces.filter(({ state }) => state === "changed" || state === "failed");
  if (unclean.length === 0) return null;
  return (
    <section>
      <h2>
        Behaviour <span>against the base</span>
      </h2>
      {unclean.map(
        ({ name, state, details, pictures }) =>
          pictures?.map((screen) => <Screen key={screen.key} screen={screen} />) ?? (
            <figure key={name} class="card">
              <figcaption>
                {sentence(SURFACE_TITLES[name])} {state === "failed" ? "could not be compared" : "changed"}
              </figcaption>
              <pre>{details.join("\n")}</pre>
            </figure>
          ),
      )}
    </section>
  );
}
