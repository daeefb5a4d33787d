/** Runs queries against GitHub's published schema. A new field is a property of the node that it belongs to. */

import { readFileSync } from "node:fs";
import * as graphql from "graphql";
import { reject, Rejection } from "./github-repository.ts";

const published = new URL("schema.json", import.meta.resolve("@octokit/graphql-schema"));
const schema = graphql.buildClientSchema(JSON.parse(readFileSync(published, "utf8")), { assumeValid: true });
// GitHub does not apply this rule, and some of gh's own queries break it.
const RULES = graphql.specifiedRules.filter((rule) => rule !== graphql.OverlappingFieldsCanBeMergedRule);

const connection =
  (all) =>
  ({ first, last, after }) => {
    if (!(first ?? last) || (first ?? last) > 100) throw new Error("A connection takes `first` or `last`, up to 100.");
    const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
    const nodes = all.slice(start, start + (first ?? last));
    const end = start + nodes.length;
    const pageInfo = { hasNextPage: end < all.length, endCursor: nodes.length > 0 ? String(end) : null };
    return { nodes, totalCount: all.length, pageInfo };
  };

const requiredOf = (github) => [...github.requiredChecks, ...github.rulesetChecks];

function checksOf(github, head) {
  const suites = new Map();
  const suiteOf = ({ app = "github-actions", workflow = "CI", event = "pull_request" }, progress = {}) => {
    const key = [app, workflow, event].join();
    if (!suites.has(key)) {
      const [databaseId, runs] = [suites.size + 1, []];
      const workflowRun =
        app === "github-actions" ? { databaseId, event, workflow: { databaseId, name: workflow } } : null;
      const suite = { databaseId, app: { slug: app }, workflowRun, runs, checkRuns: connection(runs) };
      suites.set(key, { ...suite, status: "COMPLETED", conclusion: "SUCCESS", ...progress });
    }
    return suites.get(key);
  };
  for (const { status = "COMPLETED", conclusion = null, ...run } of github.emptyRuns)
    suiteOf(run, { status, conclusion });
  const contexts = github.checksAt(head).map((check, index) => {
    const isRequired = requiredOf(github).includes(check.name ?? check.context);
    if (check.context) return { __typename: "StatusContext", targetUrl: null, ...check, isRequired };
    const { name, id = index + 1, status = "COMPLETED", conclusion = "SUCCESS", steps = 3, annotations = [] } = check;
    const run = {
      __typename: "CheckRun",
      databaseId: id,
      detailsUrl: `${github.url}/runs/${id}`,
      name,
      status,
      conclusion: status === "COMPLETED" ? conclusion : null,
      isRequired,
      checkSuite: suiteOf(check),
      steps: connection(Array.from({ length: steps }, () => ({}))),
      annotations: connection(annotations.map((message) => ({ message }))),
    };
    run.checkSuite.runs.push(run);
    return run;
  });
  return { contexts, suites: [...suites.values()] };
}

function mergeStateOf(github, pull, contexts) {
  const passed = contexts.filter(({ state, conclusion }) => /SUCCESS|NEUTRAL|SKIPPED/.test(state ?? conclusion));
  if (github.hasConflict(pull)) return "DIRTY";
  if (github.isBehind(pull)) return "BEHIND";
  if (requiredOf(github).some((name) => !passed.some((check) => (check.name ?? check.context) === name)))
    return "BLOCKED";
  return passed.length < contexts.length ? "UNSTABLE" : "CLEAN";
}

function countsOf(contexts, type) {
  const counts = new Map();
  for (const { __typename, state, conclusion, status } of contexts) {
    const key = state ?? conclusion ?? status;
    if (__typename === type) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].map(([state, count]) => ({ state, count }));
}

function conversationOf(github, pull) {
  const reviews = github.reviews.filter((review) => review.pull === pull.number);
  const words = (id, { author, state }, body) => ({
    id,
    state,
    body,
    authorCanPushToRepository: github.writers.includes(author),
    author: { __typename: author.endsWith("[bot]") ? "Bot" : "User", login: author.replace("[bot]", "") },
  });
  const threads = reviews.flatMap((review) =>
    review.comments.map(({ path, line, body, resolved = false }, index) => ({
      path,
      line,
      isResolved: resolved,
      comments: connection([words(`C_${review.id}_${index}`, { ...review, state: "SUBMITTED" }, body)]),
    })),
  );
  return {
    updatedAt: new Date(1000 * (reviews.length + github.comments.length)).toISOString(),
    reviews: connection(reviews.map((review) => words(`R_${review.id}`, review, review.body))),
    reviewThreads: connection(threads),
  };
}

function pullNode(github, pull) {
  const head = github.headOf(pull);
  const { contexts, suites } = checksOf(github, head);
  const state = pull.state === "OPEN" ? mergeStateOf(github, pull, contexts) : "UNKNOWN";
  const counted = (page) => ({
    ...connection(contexts)(page),
    checkRunCountsByState: countsOf(contexts, "CheckRun"),
    statusContextCountsByState: countsOf(contexts, "StatusContext"),
  });
  const commit = {
    oid: head,
    statusCheckRollup: contexts.length > 0 ? { contexts: counted } : null,
    checkSuites: connection(suites),
  };
  return {
    __typename: "PullRequest",
    id: `PR_${pull.number}`,
    number: pull.number,
    url: `${github.url}/pull/${pull.number}`,
    title: pull.title,
    body: pull.body,
    state: pull.state,
    isDraft: pull.draft,
    isCrossRepository: pull.fork !== null,
    headRefName: pull.branch,
    headRefOid: head,
    baseRefName: pull.base,
    baseRef: { refUpdateRule: { requiredStatusCheckContexts: github.requiredChecks } },
    mergeable: { DIRTY: "CONFLICTING", UNKNOWN: "UNKNOWN" }[state] ?? "MERGEABLE",
    mergeStateStatus: state,
    reviewDecision: null,
    isMergeQueueEnabled: github.mergeQueue,
    isInMergeQueue: pull.queued ?? false,
    ...conversationOf(github, pull),
    mergeCommit: pull.mergeCommit && { oid: pull.mergeCommit },
    commits: connection([{ commit }]),
    ...github.overrides,
  };
}

function repositoryNode(github) {
  return {
    nameWithOwner: github.nameWithOwner,
    isArchived: github.archived,
    viewerPermission: github.permission,
    viewerDefaultMergeMethod: github.methods[0],
    mergeCommitAllowed: github.methods.includes("MERGE"),
    squashMergeAllowed: github.methods.includes("SQUASH"),
    rebaseMergeAllowed: github.methods.includes("REBASE"),
    pullRequest: ({ number }) =>
      pullNode(
        github,
        github.pull(number) ?? reject(`Could not resolve to a PullRequest with the number of ${number}.`),
      ),
  };
}

function rootOf(github) {
  const pullOf = ({ pullRequestId }) => github.pull(pullRequestId.replace("PR_", ""));
  return {
    viewer: { login: github.login },
    // A renamed repository still answers to the name in its old URL.
    repository({ owner, name }) {
      if (github.fork?.name === `${owner}/${name}`)
        return { ...repositoryNode(github), nameWithOwner: github.fork.name, viewerPermission: "ADMIN" };
      return github.permission !== "NONE" && github.url.endsWith(`/${owner}/${name}`)
        ? repositoryNode(github)
        : reject(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
    },
    markPullRequestReadyForReview: ({ input }) => ({
      pullRequest: pullNode(github, github.editPull(pullOf(input), { draft: false })),
    }),
    enqueuePullRequest({ input }) {
      if (input.expectedHeadOid !== github.headOf(pullOf(input))) reject("Head branch was modified.");
      pullOf(input).queued = true;
      return { clientMutationId: null };
    },
    mergePullRequest: ({ input }) => ({
      pullRequest: pullNode(github, github.merge(pullOf(input), input.mergeMethod, input.expectedHeadOid)),
    }),
  };
}

function zeroOf(type) {
  if (!graphql.isNonNullType(type)) return null;
  if (graphql.isListType(type.ofType)) return [];
  if (graphql.isEnumType(type.ofType)) return type.ofType.getValues()[0].value;
  return graphql.isScalarType(type.ofType) ? ({ Int: 0, Boolean: false }[type.ofType.name] ?? "") : {};
}

/** gh's own queries ask for more with each version, and get zero values. Wayari's get only what is modelled. */
function fieldResolver(source, args, _context, { fieldName, parentType, returnType, operation, path }) {
  const value = source[fieldName];
  if (value !== undefined) return typeof value === "function" ? value(args) : value;
  if (path.prev && !operation.name?.value.startsWith("Wayari")) return zeroOf(returnType);
  throw new Error(`${parentType.name}.${fieldName} is not modelled.`);
}

/** GitHub's published rule: a point for every 100 connections, were each page as full as the query allows, and at least one. */
function pointsOf({ definitions }) {
  const connections = ({ selectionSet, kind, name, arguments: given = [] }) => {
    if (kind === "FragmentSpread") return connections(definitions.find((one) => one.name?.value === name.value));
    const inside = (selectionSet?.selections ?? []).reduce((sum, selection) => sum + connections(selection), 0);
    const page = given.find((argument) => /^(?:first|last)$/.test(argument.name.value));
    return page ? 1 + Number(page.value.value) * inside : inside;
  };
  return Math.max(1, Math.round(connections(definitions.find(({ operation }) => operation)) / 100));
}

export async function answerGraphQL(github, { body: { query, variables } }) {
  const document = graphql.parse(query);
  const [invalid] = graphql.validate(schema, document, RULES);
  if (invalid) throw invalid;
  const cost = pointsOf(document);
  github.points += cost;
  const rootValue = { ...rootOf(github), rateLimit: { cost } };
  const result = await graphql.execute({ schema, document, rootValue, variableValues: variables, fieldResolver });
  const unknown = result.errors?.find(({ originalError }) => !(originalError instanceof Rejection));
  if (unknown) throw unknown;
  return { body: result };
}
