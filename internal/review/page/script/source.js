// The page's data, from wherever it comes.

import { openPacked } from "./packed.js";
import { showProblem } from "./paging.js";
import { openServed } from "./served.js";

/** @import { FileDiff, Group, Variant } from "./types.js" */

const packElements = [...document.querySelectorAll("script.pack")];

export const source = await (packElements.length > 0 ? openPacked(packElements) : openServed()).catch((error) => {
  showProblem(error);
  document.body.ariaBusy = "false";
  return /** @type {Promise<never>} */ (new Promise(() => {})); // there is nothing to draw
});

export const { overview } = source;
export const { repos } = overview;

/** The indexes of the repositories that have a change to decide on. */
export const changed = repos.flatMap((repo, i) => (repo.subject ? [i] : []));

/** @param {number} repo @param {number} file */
export const loadFile = async (repo, file) => /** @type {FileDiff} */ (await source.piece(`file/${repo}/${file}`));

/** @param {string} list @param {number} index */
const loadItem = async (list, index) =>
  /** @type {unknown[]} */ (await source.piece(`${list}/${Math.floor(index / overview.pageSize)}`))[index % overview.pageSize];

/** @param {number} index */
export const loadGroup = async (index) => /** @type {Group} */ (await loadItem("groups", index));

/** @param {Group} group @param {number} index */
export const loadVariant = async (group, index) =>
  group.variants[index] ?? /** @type {Variant} */ (await loadItem(`variants/${group.key}`, index - 1));
