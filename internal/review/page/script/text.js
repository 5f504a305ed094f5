// Puts text on the page. Nothing here, or anywhere else, parses markup.

/** @typedef {Node | string | false | undefined} Child */

const invisible = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc\ufffd])/u;

/**
 * Makes an element. In its strings, characters that cannot be seen or that
 * change the direction of others are replaced by their names.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) {
    if (typeof child === "string") appendText(made, child);
    else if (child) made.append(child);
  }
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * A longer text than the limit shows its two ends, and more whenever that is asked for.
 * @param {HTMLElement} parent
 * @param {string} text
 */
export function appendText(parent, text, limit = 3000) {
  if (text.length <= limit) {
    text.split(invisible).forEach((piece, i) => parent.append(i % 2 ? nameOf(piece) : piece));
    return;
  }
  const shown = Math.floor(limit / 3);
  const [start, end] = [shown, text.length - shown].map((at) => (text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);
  const middle = element("span", "");
  middle.append(button("more inline", count(end - start, "more character"), () => {
    middle.replaceChildren();
    appendText(middle, text.slice(start, end), 150_000);
  }));
  appendText(parent, text.slice(0, start), Infinity);
  parent.append(middle);
  appendText(parent, text.slice(end), Infinity);
}

/** @param {string} character */
function nameOf(character) {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  const chip = document.createElement("span");
  chip.className = character === "\r" ? "invisible common" : "invisible";
  chip.textContent = character === "\r" ? "CR" : `U+${code}`;
  return chip;
}

/**
 * Shows a name or a path, in which a line break or a tab is as odd as any other control.
 * @param {string} text
 */
export function label(text) {
  const made = element("span", "label");
  text.split(/([\t\n])/).forEach((piece, i) => (i % 2 ? made.append(nameOf(piece)) : appendText(made, piece)));
  return made;
}

/**
 * @param {string} className
 * @param {Child} text
 * @param {() => void} action
 */
export function button(className, text, action) {
  const made = element("button", className, text);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

const numbers = new Intl.NumberFormat("en");

/** @param {number} n */
export const number = (n) => numbers.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${n === 1 ? noun : `${noun.replace(/y$/, "ie")}s`}`;
