// The count of decisions, approving all that wait, and saving the single file.

import { approvalText, download } from "./approval.js";
import { showsDecisions } from "./controls.js";
import { approve, lacksApproval, review, verdictOn } from "./decisions.js";
import { changed, overview, repos, source } from "./source.js";
import { button, byId, element, number } from "./text.js";

let lastSaved = { text: "", name: "" };

export function save() {
  if (!source.savedForm) return;
  const text = approvalText(source.savedForm);
  lastSaved = { text, name: download(text) };
  showTally();
}

/** @param {string} text */
const pasteable = (text) => element("code", "command", text);

function whatIsSaved() {
  if (!source.savedForm) {
    const next = overview.next ? [" To publish: ", pasteable(overview.next)] : [];
    return review.exists ? [`Saved in ${source.keptIn}.`, ...next] : ["Nothing is decided yet, so all would be published."];
  }
  if (!lastSaved.text || lastSaved.text !== approvalText(source.savedForm)) return [];
  const file = `~/Downloads/${lastSaved.name}`;
  const flag = `--approved ${file}`;
  if (overview.takeIn) return ["Saved. Where the page was made, run: ", pasteable([`${overview.takeIn} ${file}`, overview.next].filter(Boolean).join(" && "))];
  if (overview.next) return ["Saved. Where the report was made, run: ", pasteable(`${overview.next} ${flag}`)];
  return [`Saved. Add this to your ${source.savedForm.command === "check" ? "apply" : "publish"} command: `, pasteable(flag)];
}

function showTally() {
  const tally = { "approved": 0, "turned down": 0, "waiting": 0 };
  for (const repo of changed) tally[verdictOn(repo)]++;
  byId("decision").replaceChildren(
    element("strong", "", `${number(tally.approved)} of ${number(changed.length)} approved`),
    element("span", "minus", tally["turned down"] > 0 && `${number(tally["turned down"])} turned down`),
    element("span", "badge new", tally.waiting > 0 && `${number(tally.waiting)} to approve`),
    element("span", "quiet", ...whatIsSaved()));
}

/** One that someone has turned down before needs a decision of its own. */
const approvable = () => changed.filter((repo) => lacksApproval(repo) && repos[repo].novelty !== "turned down before");

function approveAllButton() {
  const made = button(source.savedForm ? "approve-all" : "approve-all primary", "", () => approve(approvable()));
  return showsDecisions(made, () => {
    const size = review.exists ? approvable().filter((repo) => verdictOn(repo) === "waiting").length : changed.length;
    made.hidden = size === 0 || (!review.exists && Boolean(source.savedForm));
    made.textContent = `Approve ${review.exists ? "" : "all "}${number(size)}`;
  });
}

export function drawFooter() {
  showsDecisions(byId("decision"), showTally);
  byId("actions").append(approveAllButton(), source.savedForm ? button("primary save", "Save approval", save) : "");
  byId("save-key").hidden = !source.savedForm;
  // The last card must not stay below the footer, however high that gets.
  const footer = /** @type {HTMLElement} */ (byId("actions").parentElement);
  new ResizeObserver(() => document.documentElement.style.setProperty("--footer", `${footer.offsetHeight}px`)).observe(footer);
}
