// Elements that show a decision, or make one.

import { approve, isChangeTurnedDown, toggleChange, toggleRepository, verdictOn } from "./decisions.js";
import { button, count, number } from "./text.js";

/** How each element that shows a decision brings itself up to date. @type {WeakMap<Element, () => void>} */
const updates = new WeakMap();

/**
 * @template {HTMLElement} Target
 * @param {Target} target
 * @param {() => void} update
 */
export function showsDecisions(target, update) {
  target.dataset.live = "";
  updates.set(target, update);
  update();
  return target;
}

/** @param {ParentNode} [within] */
export function showDecisionsAnew(within = document) {
  for (const live of within.querySelectorAll("[data-live]")) updates.get(live)?.();
}

/**
 * @param {string} object
 * @param {() => boolean} isDown
 * @param {() => void} toggle
 */
export function turnDownButton(object, isDown, toggle) {
  const made = button("turn-down", "", toggle);
  return showsDecisions(made, () => {
    made.setAttribute("aria-pressed", String(isDown()));
    made.textContent = `${isDown() ? "Turned down" : "Turn down"} ${object}`.trim();
  });
}

/**
 * @param {string} key
 * @param {string} title
 * @param {number[]} holders
 */
export function changeButton(key, title, holders) {
  const shortTitle = title.slice(0, 200).replace(/[\ud800-\udbff]$/, "");
  const made = turnDownButton(holders.length > 1 ? number(holders.length) : "", () => isChangeTurnedDown(key), () => toggleChange(key, shortTitle, holders));
  made.title = `Leave out ${count(holders.length, "repository")}, with all changes, and any that gets this change later`;
  return made;
}

/** @param {number} repo */
export function repositoryButtons(repo) {
  const approval = button("approve", "Approve", () => approve([repo]));
  return [
    showsDecisions(approval, () => (approval.hidden = verdictOn(repo) !== "waiting")),
    turnDownButton("", () => verdictOn(repo) === "turned down", () => toggleRepository(repo)),
  ];
}

/** Lets the keys reach an element. @param {HTMLElement} made */
export function asItem(made) {
  made.classList.add("item");
  made.tabIndex = -1;
  return made;
}
