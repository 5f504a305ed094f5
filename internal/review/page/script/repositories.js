// The list of repositories, links to them, and one repository's whole diff.

import { asItem, repositoryButtons, showsDecisions, turnDownButton } from "./controls.js";
import { areAllTurnedDown, reasonsAgainst, toggleAll, verdictOn } from "./decisions.js";
import { drawFile } from "./diff.js";
import { appendSome, attempt } from "./paging.js";
import { loadFile, repos } from "./source.js";
import { button, byId, count, element, label, number } from "./text.js";

/** @import { List, Repository } from "./types.js" */

/** @param {number} index */
export function repositoryLink(index) {
  const { name, subject, warnings } = repos[index];
  const link = button(warnings ? "link warned" : "link", label(name), () => attempt(() => openRepository(index)));
  if (warnings) link.title = warnings.map(({ kind }) => kind).join(". ");
  return subject ? showsDecisions(link, () => link.classList.toggle("down", verdictOn(index) === "turned down")) : link;
}

/** @param {number[]} some */
export async function repositoryLinks(some) {
  const links = element("span", "links");
  await appendSome(links, some.length, (i) => repositoryLink(some[i]), { noun: "repository", first: 3, next: 200 });
  return links;
}

/** @param {Repository} repo */
const sizeOf = ({ files, added, removed }) => element("span", "quiet size", ...(files === 0 ? [] : [
  count(files, "file"), element("span", "plus", `+${number(added)}`), element("span", "minus", `−${number(removed)}`)]));

/** @param {Repository} repo */
const badgesOf = ({ failure, status, novelty, warnings, notes }) => [
  element("span", failure ? "badge bad" : "badge", status.replaceAll("_", " ")),
  novelty && element("span", "badge new", novelty),
  (warnings || notes) && element("span", "badge note", warnings ? "warning" : "note"),
];

/** @param {number} index */
const describeRepository = (index) => [...badgesOf(repos[index]), sizeOf(repos[index]), ...repos[index].subject ? repositoryButtons(index) : []];

/** @param {number} index */
const drawLine = (index) => asItem(element("div", "repo", repositoryLink(index), ...describeRepository(index)));

/**
 * @param {number[]} shown
 * @param {string} list how they were chosen, or "" if they are all
 * @returns {List}
 */
export function repositoryList(shown, list) {
  const decidable = shown.filter((i) => repos[i].subject);
  return {
    size: shown.length,
    async draw(into) {
      if (decidable.length > 1) {
        const object = `all ${number(decidable.length)}${list ? " shown" : ""}`;
        into.append(element("p", "all", turnDownButton(object, () => areAllTurnedDown(decidable, list), () => toggleAll(decidable, list))));
      }
      const table = into.appendChild(element("div", "card"));
      await appendSome(table, shown.length, (i) => drawLine(shown[i]), { noun: "repository", first: 100, next: 500 });
    },
  };
}

export const dialog = /** @type {HTMLDialogElement} */ (byId("repository"));

/** @param {number} index */
function drawReasons(index) {
  const reasons = element("div", "");
  return showsDecisions(reasons, () => reasons.replaceChildren(...reasonsAgainst(index).map(({ title }) => element("p", "warning", `Turned down for: ${title}`))));
}

/** @param {number} index */
async function openRepository(index) {
  const repo = repos[index];
  const name = element("h2", "", label(repo.name));
  name.id = "repository-name";
  const notes = [...(repo.warnings ?? []).map(({ kind, detail }) => (detail ? `${kind}: ${detail}` : kind)), ...repo.notes ?? []];
  const body = element("div", "body", repo.subject && drawReasons(index), ...notes.map((note) => element("p", "warning", note)), repo.failure && element("pre", "card", repo.failure));
  if (/^https?:\/\//.test(repo.pullRequest ?? "")) {
    const link = element("a", "", label(repo.pullRequest ?? ""));
    Object.assign(link, { href: repo.pullRequest, target: "_blank" });
    body.append(element("p", "", link));
  }
  if (repo.files === 0 && !repo.failure) body.append(element("p", "empty", "Nothing changes here."));
  await appendSome(body, repo.files, async (file) => asItem(await drawFile(await loadFile(index, file))), { noun: "file", first: 20, next: 100 });
  const head = element("div", "head", name, ...describeRepository(index), button("", "Close", () => dialog.close()));
  dialog.replaceChildren(head, element("p", "problem"), body);
  body.tabIndex = 0;
  body.autofocus = true;
  dialog.showModal();
}
