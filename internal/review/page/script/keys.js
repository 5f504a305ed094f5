// The keyboard.

import { save } from "./footer.js";
import { listIsShown, searchBox, showList, toggleNovel } from "./lists.js";
import { attempt, continuations } from "./paging.js";
import { dialog } from "./repositories.js";
import { byId } from "./text.js";

/** @param {1 | -1} step */
async function move(step) {
  await listIsShown();
  const current = document.activeElement?.closest(".item");
  if (step === 1 && current?.nextElementSibling) await continuations.get(current.nextElementSibling)?.();
  const items = /** @type {HTMLElement[]} */ ([...(dialog.open ? dialog : byId("list")).querySelectorAll(".item")]);
  const next = items[Math.max(items.findIndex((item) => item === current) + step, 0)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches(".card") ? "start" : "nearest" });
}

/** @param {string} selector */
function press(selector) {
  // The place or the variant that has the focus comes before its group.
  const scopes = dialog.open ? [dialog] : [".further", ".variant", ".item"].map((scope) => document.activeElement?.closest(scope));
  const target = scopes.map((scope) => scope?.querySelector(selector)).find(Boolean);
  if (target instanceof HTMLElement && !target.hidden) target.click();
}

/** @type {Record<string, (() => unknown) | undefined>} */
const keysEverywhere = { j: () => move(1), k: () => move(-1), x: () => press(".turn-down"), a: () => press(".approve") };

/** @type {Record<string, (() => unknown) | undefined>} */
const keysOfLists = {
  o: () => press(".link"), s: save, n: toggleNovel, "/": () => searchBox.select(),
  1: () => showList(0), 2: () => showList(1), 3: () => showList(2),
};

/** @param {KeyboardEvent} event */
function actionFor({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
  if (ctrlKey || metaKey || altKey || isComposing) return undefined;
  if (target === searchBox) return key === "Enter" || key === "ArrowDown" ? keysEverywhere.j : undefined;
  if (dialog.open) return keysEverywhere[key];
  if (key === "Enter" && target instanceof Element && target.matches(".item")) return keysOfLists.o;
  return keysEverywhere[key] ?? keysOfLists[key];
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (action) {
      event.preventDefault();
      attempt(async () => action());
    }
  });
}
