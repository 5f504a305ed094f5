// Which of two decisions stands, as in package decision.

/** @import { Decision } from "./types.js" */

/** @param {Partial<Decision>} about */
export const switchOf = ({ decision, repository, base, digest, change, list }) =>
  JSON.stringify([decision, repository, base, digest, change, list].map((part) => part ?? ""));

/** @param {Decision | undefined} decision */
export const timeOf = (decision) => (decision?.at ? Date.parse(decision.at) : 0);

/** @param {Decision[]} decisions */
export function latestOfEach(decisions) {
  /** @type {Map<string, Decision>} */
  const latest = new Map();
  for (const decision of decisions) {
    const earlier = latest.get(switchOf(decision));
    const isLater = !earlier || timeOf(decision) > timeOf(earlier) || (timeOf(decision) === timeOf(earlier) && earlier.takenBack);
    if (isLater) latest.set(switchOf(decision), decision);
  }
  return latest;
}
