// Choosing what is shown: the tabs, the search, and new or all.

import { showDecisionsAnew } from "./controls.js";
import { failureList } from "./failures.js";
import { foundGroupList, groupList } from "./groups.js";
import { attempt } from "./paging.js";
import { repositoryList } from "./repositories.js";
import { changed, overview, repos, source } from "./source.js";
import { button, byId, count, element, number } from "./text.js";

/** @import { Found, List } from "./types.js" */

export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

const listNames = ["Changes", "Repositories", "Failures"];
const tabs = listNames.map((_, i) => button("tab", "", () => showList(i)));
const novel = changed.filter((repo) => repos[repo].novelty);
const showing = { list: 0, onlyNovel: novel.length > 0, work: new AbortController(), done: Promise.resolve() };

/** @type {{query: string, found: Found} | undefined} */
let lastSearch;

/**
 * A search looks in all repositories, new or not.
 * @param {string} query
 * @param {AbortSignal} signal
 * @returns {Promise<List[]>}
 */
async function listsFor(query, signal) {
  if (!query) {
    const { onlyNovel } = showing;
    const repositories = onlyNovel ? repositoryList(novel, "new") : repositoryList([...repos.keys()], "");
    return [groupList(onlyNovel ? overview.novelGroups : overview.groups), repositories, failureList("", () => true)];
  }
  if (lastSearch?.query !== query) {
    await new Promise((resolve) => setTimeout(resolve, 150)); // for the next letter
    signal.throwIfAborted();
    lastSearch = { query, found: await source.search(query, signal) };
  }
  const { found } = lastSearch;
  const inDiff = new Set(found.repos);
  const matches = (/** @type {number} */ i) => inDiff.has(i) || [repos[i].name, repos[i].status, repos[i].failure ?? ""].some((text) => text.toLowerCase().includes(query));
  return [foundGroupList(found), repositoryList([...repos.keys()].filter(matches), `search ${query}`), failureList(query, matches)];
}

/** @param {number} [index] */
export function showList(index = showing.list) {
  showing.work.abort();
  const { signal } = (showing.work = new AbortController());
  showing.list = index;
  showing.done = attempt(async () => {
    const query = searchBox.value.trim().toLowerCase();
    const lists = await listsFor(query, signal);
    const drawn = element("div", "");
    if (lists[index].size > 0) await lists[index].draw(drawn);
    else drawn.append(element("p", "empty", `No ${listNames[index].toLowerCase()}${query ? " match the search" : ""}.`));
    signal.throwIfAborted();
    for (const [i, tab] of tabs.entries()) {
      tab.replaceChildren(listNames[i], element("span", "count", number(lists[i].size)));
      tab.setAttribute("aria-current", String(i === index));
    }
    showScope(Boolean(query));
    showDecisionsAnew(drawn);
    byId("list").replaceChildren(...drawn.childNodes);
    if (scrollY > byId("list").offsetTop) scrollTo(0, 0);
  });
  return showing.done;
}

export const listIsShown = () => showing.done;

export function toggleNovel() {
  showing.onlyNovel = novel.length > 0 && !showing.onlyNovel;
  showList();
}

/** @param {boolean} isSearch */
function showScope(isSearch) {
  const are = novel.length === 1 ? "is" : "are";
  const text = `${count(novel.length, "repository")} ${are} new or different since the last review.${showing.onlyNovel ? " Only that is shown." : ""}`;
  const isWanted = novel.length > 0 && !isSearch;
  byId("scope").replaceChildren(isWanted ? element("p", "", element("span", "", text), button("", showing.onlyNovel ? "Show all" : "Show only that", toggleNovel)) : "");
}

export function drawTabs() {
  byId("tabs").append(...tabs);
  searchBox.addEventListener("input", () => showList());
}
