// The file that the single page saves: a report for --approved, with the decisions in its summary.

import { approvalOf, review, verdictOn } from "./decisions.js";
import { changed, repos } from "./source.js";
import { latestOfEach, switchOf } from "./switches.js";
import { element } from "./text.js";

/** @import { SavedForm } from "./types.js" */

/** @param {string} status */
const changesNothing = (status) => status === "unchanged" || status === "already_applied";

/** @param {SavedForm} form */
function resultsToSave({ saved }) {
  return repos.flatMap((repo, i) => {
    const verdict = repo.subject ? verdictOn(i) : "approved";
    if (verdict === "waiting") return [];
    return saved[i].results.map((result) => (verdict === "approved" || changesNothing(result.status) ? result : { ...result, status: "turned_down" }));
  }).toSorted((a, b) => a.index - b.index);
}

/** @param {SavedForm} form */
function decisionsToSave({ saved }) {
  const seenIn = new Map(changed.map((repo) => [switchOf(approvalOf(repo)), saved[repo].seen]));
  const decisions = review.exists ? review.switches : latestOfEach(changed.map(approvalOf));
  return [...decisions.values()].map((decision) => ({ ...decision, seen: seenIn.get(switchOf({ ...decision, decision: "approved", list: "" })) ?? decision.seen }));
}

/** @param {SavedForm} form */
export function approvalText(form) {
  const results = resultsToSave(form);
  /** @type {Record<string, number>} */
  const counts = {};
  for (const { status } of results) counts[status] = (counts[status] ?? 0) + 1;
  const summary = {
    type: "summary", schemaVersion: form.reportSchema, command: form.command, total: results.length, counts,
    review: [{ schemaVersion: form.reviewSchema }, ...decisionsToSave(form)],
  };
  return [...results, summary].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/**
 * Returns the file's name. Each is new, since a browser would rename a second download without telling the page.
 * @param {string} text
 */
export function download(text) {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
  link.download = `approved-${new Date().toISOString().replace(/[-:Z]/g, "").replace(/[T.]/g, "-")}.jsonl`;
  link.click();
  return link.download;
}
