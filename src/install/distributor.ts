/** The one place that calls a distributor. Every address comes from their build. */

const LIMIT_MS = 5000;
const LOOK_MS = 60_000;

/** The JSON answer, or null for any failure: nothing that a person does waits on a distributor. */
export async function askDistributor(url: string, body?: object): Promise<Record<string, unknown> | null> {
  try {
    const response = await fetch(url, {
      ...(body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
      // It would lead to an address that the build does not name.
      redirect: "error",
      signal: AbortSignal.timeout(LIMIT_MS),
    });
    return response.ok ? ((await response.json()) as Record<string, unknown> | null) : null;
  } catch {
    return null;
  }
}

/** Runs `job` now and after each `everyMs`. It goes by the wall clock, as timers stand still while a machine sleeps. */
export function nowAndEvery(everyMs: number, job: () => Promise<unknown>): void {
  let ranAt = -Infinity;
  const look = (): void => {
    if (Math.abs(Date.now() - ranAt) < everyMs) return;
    ranAt = Date.now();
    job().catch(() => undefined);
  };
  look();
  setInterval(look, LOOK_MS).unref();
}
