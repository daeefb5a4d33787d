/** The dock's few drawings. A state has a shape as well as a colour. */

import type { JSX } from "preact";

const RING = "M7 1.5a5.5 5.5 0 1 1 0 11a5.5 5.5 0 0 1 0-11z";

const PATHS = {
  ring: RING,
  done: `${RING}M4.8 7.2l1.5 1.5l3-3.3`,
  stop: `${RING}M7 4.3v3M7 9.7v.01`,
  clock: `${RING}M7 4.2V7l1.8 1.2`,
  pause: `${RING}M5.7 5.2v3.6M8.3 5.2v3.6`,
  work: `${RING}M6 5l2.8 2L6 9z`,
  eye: "M1 7s2.2-4 6-4s6 4 6 4s-2.2 4-6 4s-6-4-6-4zM7 6a1 1 0 1 1 0 2a1 1 0 0 1 0-2z",
  gate: "M7 1.3l4.8 1.8v3.6c0 2.9-2 4.9-4.8 6c-2.8-1.1-4.8-3.1-4.8-6V3.1z",
  back: "M9 2.5L4.5 7L9 11.5",
  prompt: "M2 3.5L5.5 7L2 10.5M7.5 11H12",
  unplugged: "M2 2l10 10M7 11.5v.01M4.5 9a3.6 3.6 0 0 1 3-1M2 6.5a7 7 0 0 1 2.5-1.6M7.5 4.4A7 7 0 0 1 12 6.5",
};

export type GlyphName = keyof typeof PATHS;

/** Drawn in place, as a browser builds a whole document for an SVG image. */
export function Logo(): JSX.Element {
  return (
    <svg class="glyph" width={20} height={20} viewBox="0 0 32 32" aria-hidden="true">
      <rect width={32} height={32} rx={7} fill="#1f6f54" stroke="none" />
      <path d="M7 10l4.5 13 4.5-10 4.5 10L25 10" stroke="#fff" stroke-width={3} />
    </svg>
  );
}

export function Glyph({ name }: { name: GlyphName }): JSX.Element {
  return (
    <svg class="glyph" width={14} height={14} viewBox="0 0 14 14" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
