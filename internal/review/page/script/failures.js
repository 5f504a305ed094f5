// The list of failures, by their causes.

import { asItem } from "./controls.js";
import { appendSome } from "./paging.js";
import { repositoryLinks } from "./repositories.js";
import { overview, repos } from "./source.js";
import { count, element, label } from "./text.js";

/** @import { Cause, List } from "./types.js" */

/** @param {number[]} alike */
const drawMessage = async (alike) =>
  element("div", "variant", element("div", "place", await repositoryLinks(alike)), element("pre", "", repos[alike[0]].failure));

/** @param {Cause} cause */
async function drawCause({ code, outputs }) {
  const card = element("article", "card", element("div", "head", element("h2", "minus", label(code)), element("span", "quiet spread", count(outputs.flat().length, "repository"))));
  await appendSome(card, outputs.length, (i) => drawMessage(outputs[i]), { noun: "message", first: 1, next: 100 });
  return asItem(card);
}

/**
 * @param {string} query
 * @param {(repo: number) => boolean} matches
 * @returns {List}
 */
export function failureList(query, matches) {
  const causes = overview.causes
    .map(({ code, outputs }) => ({
      code,
      outputs: code.toLowerCase().includes(query) ? outputs : outputs.map((alike) => alike.filter(matches)).filter((alike) => alike.length > 0),
    }))
    .filter(({ outputs }) => outputs.length > 0);
  return {
    size: causes.flatMap(({ outputs }) => outputs.flat()).length,
    draw: (into) => appendSome(into, causes.length, (i) => drawCause(causes[i]), { noun: "cause", first: 40, next: 100 }),
  };
}
