// The totals, and the warnings that a reviewer must not miss.

import { repositoryLinks } from "./repositories.js";
import { changed, overview, repos } from "./source.js";
import { byId, count, element } from "./text.js";

export const failedCount = repos.filter((repo) => repo.failure).length;

export async function drawHeader() {
  const unchangedCount = repos.length - changed.length - failedCount;
  byId("headline").textContent = changed.length > 0
    ? `${count(overview.groups, "different change")} in ${count(changed.length, "repository")}`
    : "No changes to review";
  byId("totals").append(
    element("span", "", changed.length > 0 && "The rarest come first."),
    element("span", "", unchangedCount > 0 && `${count(unchangedCount, "repository")} unchanged.`),
    element("span", "minus", failedCount > 0 && `${count(failedCount, "repository")} failed.`));

  /** @type {Map<string, Set<number>>} */
  const warned = new Map();
  for (const [i, { warnings = [], failure }] of repos.entries()) {
    for (const { kind } of failure ? [] : warnings) warned.set(kind, (warned.get(kind) ?? new Set()).add(i));
  }
  byId("warnings").append(
    ...overview.warnings.map((warning) => element("p", "warning", warning)),
    ...await Promise.all([...warned].map(async ([kind, some]) => element("p", "warning", `${kind}: `, await repositoryLinks([...some])))));
}
