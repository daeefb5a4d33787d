/** Every duration that the factory keeps, as the defaults of `timers` in settings.json. */
export const DEFAULT_TIMERS = {
  quiet: "8m",
  stall: "30m",
  command: "2h",
  pause: "15m",
  sleep: "45s",
  push: "1m",
  grant: "1m",
  review: "20m",
  request: "30m",
  check: "30m",
  setup: "20m",
  network: "2m",
  prove: "5s",
  poll: "2m",
  quota: "30s",
  launch: "2s",
  linger: "2s",
  retry: "2s",
  tick: "10s",
} as const;

/** In milliseconds. */
export type Timers = Record<keyof typeof DEFAULT_TIMERS, number>;
