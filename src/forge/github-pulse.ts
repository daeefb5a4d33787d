/** One cheap query watches all of a repository's pull requests, so that polling many costs what polling one does. */

import type { Pulse } from "./forge.ts";
import type { Gh } from "./github-cli.ts";

/** GitHub charges a point for every 100 connections, and each pull request asks for two. */
const PER_QUERY = 50;
/** Past this many queries a round, rounds grow further apart: 12 every two minutes is 360 points of the hour's 5,000. */
const QUERIES_PER_ROUND = 12;
/** One that nobody has asked about for this many polls has ended. */
const POLLS_REMEMBERED = 3;

const COUNTS = "checkRunCountsByState { state count } statusContextCountsByState { state count }";
const FRAGMENT = `fragment Pulse on PullRequest {
  state isDraft headRefOid baseRefName mergeable updatedAt
  commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 1) { ${COUNTS} } } } } }
}`;

interface Pull {
  state: string;
  mergeable: string;
  updatedAt: string;
  commits: {
    nodes: { commit: { statusCheckRollup: { contexts: Record<string, { state: string; count: number }[]> } | null } }[];
  };
}

const PASSED = /^(?:SUCCESS|NEUTRAL|SKIPPED|COMPLETED)$/;
const UNDER_WAY = /^(?:PENDING|EXPECTED|QUEUED|WAITING|IN_PROGRESS)$/;

/** A poll acts only on red, so CI's progress is no news until something has failed. */
function checksOnceRed(commits: Pull["commits"] | undefined): Pick<Pulse, "checks" | "isChecking"> {
  const counts = Object.values(commits?.nodes[0]?.commit.statusCheckRollup?.contexts ?? {}).flat();
  const states = counts.filter(({ count }) => count > 0).map(({ state }) => state);
  const isRed = states.some((state) => !PASSED.test(state) && !UNDER_WAY.test(state));
  return {
    checks: isRed ? JSON.stringify(commits) : "",
    isChecking: states.some((state) => UNDER_WAY.test(state)),
  };
}

interface Board {
  askedAt: Map<number, number>;
  round: { at: number; pulses: Promise<Map<number, Pulse>> } | null;
}

const boards = new Map<string, Board>();

async function takeRound(gh: Gh, numbers: number[]): Promise<Map<number, Pulse>> {
  const pulses = new Map<number, Pulse>();
  for (let start = 0; start < numbers.length; start += PER_QUERY) {
    const fields = numbers.slice(start, start + PER_QUERY).map((n) => `p${n}: pullRequest(number: ${n}) { ...Pulse }`);
    const pulls = await gh.query<Record<string, Pull | null>>(
      `query WayariPulse($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${fields.join(" ")} } } ${FRAGMENT}`,
      {},
      "partial",
    );
    for (const [alias, pull] of Object.entries(pulls)) {
      const { mergeable, updatedAt = "", commits, ...rest } = pull ?? {};
      // Every move of the trunk makes each one's mergeability unknown for a moment, which is no news.
      pulses.set(Number(alias.slice(1)), {
        state: JSON.stringify([rest, mergeable === "CONFLICTING"]),
        ...checksOnceRed(commits),
        talk: updatedAt,
        hasEnded: pull !== null && pull.state !== "OPEN",
      });
    }
  }
  return pulses;
}

const queriesARound = (): number =>
  [...boards.values()].reduce((sum, { askedAt }) => sum + Math.ceil(askedAt.size / PER_QUERY), 0);

/** What the pulses cost between one poll and the next. */
export const pulsePoints = (): number => Math.min(queriesARound(), QUERIES_PER_ROUND);

/** About `every` milliseconds old at most. One that is new to the watch is in the next round, and null until then. */
export async function pulseOf(gh: Gh, number: number, every: number): Promise<Pulse | null> {
  const now = Date.now();
  const board: Board = boards.get(gh.repository) ?? { askedAt: new Map(), round: null };
  boards.set(gh.repository, board);
  board.askedAt.set(number, now);
  for (const { askedAt } of boards.values())
    for (const [other, at] of askedAt) if (now - at > POLLS_REMEMBERED * Math.max(every, 10_000)) askedAt.delete(other);
  if (!board.round || now - board.round.at >= every * Math.max(1, queriesARound() / QUERIES_PER_ROUND))
    board.round = { at: now, pulses: takeRound(gh, [...board.askedAt.keys()]) };
  return (await board.round.pulses).get(number) ?? null;
}
