// What is decided, and making decisions. Package decision has the same rules.

import { attempt, showProblem } from "./paging.js";
import { changed, repos, source } from "./source.js";
import { latestOfEach, switchOf, timeOf } from "./switches.js";

/** @import { Decision, Kind, Standing, Subject } from "./types.js" */
/** @typedef {"approved" | "turned down" | "waiting"} Verdict */

export const review = {
  exists: false,
  /** @type {Map<string, Decision>} */
  switches: new Map(),
  /** The changes that are turned down, by the digests that have them. @type {Map<string | undefined, Decision[]>} */
  holders: new Map(),
  /** What turns a repository itself down, by its subject. @type {Map<string, Decision[]>} */
  refusals: new Map(),
};

/** @param {Subject} [subject] */
const keyOf = ({ repository, base, digest } = {}) => switchOf({ repository, base, digest });

/** @param {() => void} changes is called now, and whenever a decision changes */
export function followDecisions(changes) {
  return source.follow((/** @type {Standing} */ { exists, decisions }) => {
    Object.assign(review, { exists, switches: latestOfEach(decisions), holders: new Map(), refusals: new Map() });
    for (const decision of review.switches.values()) {
      if (decision.takenBack || !decision.decision.startsWith("turned_down")) continue;
      for (const digest of decision.in ?? []) review.holders.set(digest, [...review.holders.get(digest) ?? [], decision]);
      if (!decision.change) review.refusals.set(keyOf(decision), [...review.refusals.get(keyOf(decision)) ?? [], decision]);
    }
    changes();
  });
}

/** @param {Kind} decision @param {number} repo @returns {Decision} */
const about = (decision, repo) => ({ decision, ...repos[repo].subject });

/** @param {number} repo */
export const approvalOf = (repo) => about("approved", repo);

/** @param {Decision} decision */
function standing(decision) {
  const latest = review.switches.get(switchOf(decision));
  return latest?.takenBack ? undefined : latest;
}

/** @param {number} repo */
const ownRefusals = (repo) => review.refusals.get(keyOf(repos[repo].subject)) ?? [];

/** @param {number} repo */
const refusedChanges = (repo) => review.holders.get(repos[repo].subject?.digest) ?? [];

/** Returns the changes for which a repository is turned down. @param {number} repo */
export function reasonsAgainst(repo) {
  const exception = standing(about("let_through", repo));
  const isExcepted = (/** @type {Decision} */ refusal) => exception?.despite?.includes(refusal.change ?? "") && timeOf(exception) > timeOf(refusal);
  return refusedChanges(repo).filter((refusal) => !isExcepted(refusal));
}

/** @param {number} repo @returns {Verdict} */
export function verdictOn(repo) {
  if (ownRefusals(repo).length > 0 || reasonsAgainst(repo).length > 0) return "turned down";
  return lacksApproval(repo) ? "waiting" : "approved";
}

/** @param {number} repo */
export const lacksApproval = (repo) => review.exists && !standing(approvalOf(repo));

/** @param {string} change */
export const isChangeTurnedDown = (change) => Boolean(standing({ decision: "turned_down", change }));

/**
 * Each list has a switch of its own, so that taking one back leaves those of the others.
 * @param {number[]} some
 * @param {string} list
 * @returns {Decision[]}
 */
const refusalsOfAll = (some, list) => some.map((repo) => ({ ...about("turned_down_with_all", repo), list: list || undefined }));

/** @param {number[]} some @param {string} list */
export const areAllTurnedDown = (some, list) => refusalsOfAll(some, list).some(standing) && some.every((repo) => verdictOn(repo) === "turned down");

let lastTurn = Promise.resolve();

/**
 * Decisions are made one after another, so that a quick second press sees the first.
 * @param {() => Decision[]} make
 */
function decide(make) {
  const earlier = lastTurn;
  lastTurn = attempt(async () => {
    await earlier;
    // A colleague's clock may be ahead, and a decision must still stand above what it answers.
    const at = new Date([...review.switches.values()].reduce((time, other) => Math.max(time, timeOf(other) + 1), Date.now())).toISOString();
    // Without a review all would be published, so the first decision leaves the others approved.
    const decisions = [...make().map((decision) => ({ ...decision, at })), ...review.exists ? [] : changed.map(approvalOf)];
    if (decisions.length === 0) return;
    await source.keep(decisions);
    showProblem(undefined);
  });
}

/** @param {Decision} decision */
const takenBack = (decision) => ({ ...decision, takenBack: true });

/** Turns a repository down, or takes back whatever has. @param {number} repo */
export const toggleRepository = (repo) => decide(() => {
  if (verdictOn(repo) !== "turned down") return [about("turned_down", repo)];
  const despite = refusedChanges(repo).map((refusal) => refusal.change ?? "");
  return [...ownRefusals(repo).map(takenBack), ...reasonsAgainst(repo).length > 0 ? [approvalOf(repo), { ...about("let_through", repo), despite }] : []];
});

/** @param {number[]} some @param {string} list */
export const toggleAll = (some, list) => decide(() => {
  const refusals = refusalsOfAll(some, list);
  return areAllTurnedDown(some, list) ? refusals.filter(standing).map(takenBack) : refusals.filter((refusal) => !standing(refusal));
});

/**
 * @param {string} change the key of a group or a variant
 * @param {string} title
 * @param {number[]} holders
 */
export const toggleChange = (change, title, holders) => decide(() => {
  /** @type {Decision} */
  const refusal = { decision: "turned_down", change, title };
  return [isChangeTurnedDown(change) ? takenBack(refusal) : { ...refusal, in: [...new Set(holders.map((repo) => repos[repo].subject?.digest ?? ""))] }];
});

/** Leaves whatever has turned one of them down. @param {number[]} some */
export const approve = (some) => decide(() => some.filter(lacksApproval).map(approvalOf));
