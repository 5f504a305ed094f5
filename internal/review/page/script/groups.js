// The list of changes: each group, its variants, and their places.

import { asItem, changeButton, showsDecisions } from "./controls.js";
import { verdictOn } from "./decisions.js";
import { describeChange, drawExcerpt, drawFile, placesIn } from "./diff.js";
import { appendSome } from "./paging.js";
import { repositoryLink, repositoryLinks } from "./repositories.js";
import { loadFile, loadGroup, loadVariant, overview } from "./source.js";
import { count, element, label } from "./text.js";

/** @import { Found, Group, List, Variant } from "./types.js" */

/**
 * Loads the place of a variant that has this index.
 * @param {Variant} variant
 * @param {number} index
 */
async function loadPlace({ key, files }, index) {
  let at = 0;
  for (; index >= files[at][2]; at++) index -= files[at][2];
  const [repo, number] = files[at];
  const file = await loadFile(repo, number);
  // Where a secret is masked that the run did not know, the lines are no longer the variant's.
  const place = placesIn(file, key).at(index);
  return { repo, path: element("span", "path", label(file.path)), place, lines: await (place ? drawExcerpt(place) : drawFile(file)) };
}

/**
 * @param {Variant} variant
 * @param {number} index
 */
async function drawFurtherPlace(variant, index) {
  const { repo, path, lines } = await loadPlace(variant, index);
  return element("div", "further", element("div", "place", repositoryLink(repo), path), lines);
}

/**
 * @param {Variant} variant
 * @param {boolean} isAlone
 */
async function drawVariant(variant, isAlone) {
  const { path, place, lines } = await loadPlace(variant, 0);
  const holders = [...new Set(variant.files.map(([repo]) => repo))];
  const { added = [], removed = [] } = place?.hunk.parts[place.part] ?? {};
  const title = `${place ? describeChange(place.change).textContent : "a change"}, as in ${(added.join("") || removed.join("") || path.textContent || "").trim().split("\n")[0]}`;
  const drawn = element("div", "variant", element("div", "place", await repositoryLinks(holders), path, !isAlone && changeButton(variant.key, title, holders)), lines);
  drawn.tabIndex = -1;
  const further = variant.files.reduce((sum, [, , places]) => sum + places, -1);
  await appendSome(drawn, further, (i) => drawFurtherPlace(variant, i + 1), { noun: "place", first: 0, next: 20 });
  return drawn;
}

/**
 * @param {Group} group
 * @param {boolean} isFound whether it has just the variants that a search has found
 */
async function drawGroup(group, isFound) {
  const { place } = await loadPlace(group.variants[0], 0);
  const heading = element("h2", "", place ? describeChange(place.change) : "A change to a secret");
  const card = element("article", "card", element("div", "head",
    heading,
    group.isNew && element("span", "badge new", "new"),
    element("span", "quiet spread", `${count(group.places, "place")} in ${count(group.repos.length, "repository")}`),
    changeButton(group.key, heading.textContent ?? "", group.repos)));
  const variants = isFound ? group.variants.length : group.variantCount;
  const first = isFound ? 3 : Number(!group.isLayout);
  await appendSome(card, variants, async (i) => drawVariant(await loadVariant(group, i), group.variantCount === 1), { noun: "variant", first, next: overview.pageSize });
  return showsDecisions(asItem(card), () => card.classList.toggle("down", group.repos.every((repo) => verdictOn(repo) === "turned down")));
}

const groupSteps = { noun: "change", first: overview.pageSize, next: overview.pageSize };

/**
 * @param {number} size how many of the first groups to show
 * @returns {List}
 */
export const groupList = (size) => ({ size, draw: (into) => appendSome(into, size, async (i) => drawGroup(await loadGroup(i), false), groupSteps) });

/**
 * @param {Found} found
 * @returns {List}
 */
export const foundGroupList = ({ groups, isCut }) => ({
  size: groups.length,
  async draw(into) {
    if (isCut) into.append(element("p", "warning", "These are only the first matches. Search for more words to find the others."));
    await appendSome(into, groups.length, (i) => drawGroup(groups[i], true), groupSteps);
  },
});
