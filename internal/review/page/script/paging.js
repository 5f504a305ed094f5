// Drawing only what is asked for, which keeps a large review quick, and waiting for its data.

import { button, count, element } from "./text.js";

let pending = 0;

/**
 * Shows that the page is at work until that ends, and why if it fails.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  document.body.ariaBusy = "true";
  pending++;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof DOMException && error.name === "AbortError")) showProblem(error);
  } finally {
    document.body.ariaBusy = String(--pending > 0);
  }
}

/** @param {unknown} error undefined if there is no longer one */
export function showProblem(error) {
  const text = error instanceof Error ? error.message : String(error ?? "");
  for (const place of document.querySelectorAll("#problem, .problem")) place.replaceChildren(text && element("span", "", text));
}

/** @typedef {{noun: string, first: number, next: number}} Steps */

/** What each button for more does. @type {WeakMap<Element, () => Promise<void>>} */
export const continuations = new WeakMap();

/**
 * Draws the first of some items, and a button for the next ones.
 * @param {HTMLElement} parent
 * @param {number} total
 * @param {(index: number) => HTMLElement | Promise<HTMLElement>} draw
 * @param {Steps} steps
 */
export async function appendSome(parent, total, draw, steps) {
  /** @param {number} from @param {number} size */
  const drawFrom = async (from, size) => {
    const end = Math.min(from + size, total);
    const drawn = await Promise.all(Array.from({ length: end - from }, (_, i) => draw(from + i)));
    return end < total ? [...drawn, buttonFrom(end)] : drawn;
  };
  /** @param {number} from */
  const buttonFrom = (from) => {
    const showMore = () => attempt(async () => {
      if (more.disabled) return;
      more.disabled = true;
      const drawn = await drawFrom(from, steps.next).finally(() => (more.disabled = false));
      more.replaceWith(...drawn);
      if (drawn[0].tabIndex < 0) drawn[0].tabIndex = -1;
      drawn[0].focus({ preventScroll: true });
    });
    const more = button("more", count(total - from, `more ${steps.noun}`), showMore);
    continuations.set(more, showMore);
    return more;
  };
  parent.append(...await drawFrom(0, steps.first));
}

/**
 * Remembers the latest results, but no failure.
 * @template Value
 * @param {number} most
 * @param {(name: string) => Promise<Value>} load
 */
export function remembering(most, load) {
  /** @type {Map<string, Promise<Value>>} */
  const known = new Map();
  return (/** @type {string} */ name) => {
    const value = known.get(name) ?? load(name);
    known.delete(name);
    known.set(name, value);
    value.catch(() => known.delete(name));
    if (known.size > most) known.delete(known.keys().next().value ?? "");
    return value;
  };
}
