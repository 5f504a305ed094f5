// Draws diffs.

import { appendSome } from "./paging.js";
import { appendText, element, label } from "./text.js";

/** @import { Child } from "./text.js" */
/** @import { Change, FileDiff, Hunk } from "./types.js" */
/** @typedef {{kind: "same" | "removed" | "added", old?: number, new?: number, pieces: string[], unended: boolean}} Row */
/** @typedef {{hunk: Hunk, part: number, change: Change}} Place */

/**
 * Cuts unchanged and changed text, in turn, into lines of the same form.
 * @param {string[]} pieces
 */
function splitLines(pieces = []) {
  const lines = [];
  /** @type {string[]} */
  let line = [];
  for (const [i, piece] of pieces.entries()) {
    for (const [n, text] of piece.split("\n").entries()) {
      if (n > 0) {
        lines.push({ pieces: line, unended: false });
        line = i % 2 ? [""] : [];
      }
      line.push(text);
    }
  }
  if (line.some(Boolean)) lines.push({ pieces: line, unended: true });
  return lines;
}

/** @type {WeakMap<Hunk, Row[][][]>} */
const knownSides = new WeakMap();

/**
 * Returns the rows of each part: the one that stays, or else the removed and the added.
 * @param {Hunk} hunk
 */
function sidesOf(hunk) {
  const next = { old: hunk.old, new: hunk.new };
  /** @param {"old" | "new"} side */
  const take = (side) => (hunk[side] ? next[side]++ : undefined);
  /** @type {Row[][][]} */
  const sides = knownSides.get(hunk) ?? hunk.parts.map(({ same, removed, added }) => (same === undefined
    ? [
      splitLines(removed).map((line) => ({ kind: "removed", old: take("old"), ...line })),
      splitLines(added).map((line) => ({ kind: "added", new: take("new"), ...line })),
    ]
    : [[{ kind: "same", old: take("old"), new: take("new"), pieces: [same.replace(/\n$/, "")], unended: false }]]));
  knownSides.set(hunk, sides);
  return sides;
}

/**
 * Of a long line, what stays is folded, so that each difference is in view.
 * @param {Row} row
 * @param {number} index
 */
function drawPiece({ kind, pieces }, index) {
  const piece = element(index % 2 ? "mark" : "span", "");
  const stays = index % 2 === 0 && (kind === "same" || pieces.length > 1);
  appendText(piece, pieces[index], stays ? 300 : undefined);
  return piece;
}

/** @param {Row} row */
async function drawRow(row) {
  const code = element("code", "");
  const filled = row.pieces.flatMap((text, i) => (text ? [i] : []));
  await appendSome(code, filled.length, (i) => drawPiece(row, filled[i]), { noun: "piece", first: 41, next: 1000 });
  if (row.unended) code.append(element("span", "invisible common", "no line end"));
  return element("div", `row ${row.kind}`,
    element("span", "line", String(row.old ?? "")),
    element("span", "line", String(row.new ?? "")),
    element("span", "sign", { same: "", removed: "−", added: "+" }[row.kind]),
    code);
}

/**
 * A long side starts near its first difference, with a button for the lines before that.
 * @param {Row[]} rows
 * @param {number} first
 */
async function drawSide(rows, first) {
  const [before, rest] = [element("div", ""), element("div", "")];
  const marked = rows.findIndex((row) => row.pieces.some((text, i) => i % 2 && text));
  const start = marked >= first ? marked - 2 : 0;
  await appendSome(before, start, (i) => drawRow(rows[i]), { noun: "line", first: 0, next: 1000 });
  await appendSome(rest, rows.length - start, (i) => drawRow(rows[start + i]), { noun: "line", first, next: 1000 });
  return start > 0 ? element("div", "", before, rest) : rest;
}

/**
 * @param {Hunk} hunk
 * @param {number} part
 * @param {number} first
 */
const drawPart = async (hunk, part, first) => element("div", "", ...await Promise.all(sidesOf(hunk)[part].map((rows) => drawSide(rows, first))));

/**
 * Returns the places of a variant in a file, in their order.
 * @param {FileDiff} file
 * @param {string} variant
 * @returns {Place[]}
 */
export const placesIn = (file, variant) => file.hunks.flatMap((hunk) => hunk.parts.flatMap(({ changes = [] }, part) =>
  changes.filter((change) => change.variant === variant).map((change) => ({ hunk, part, change }))));

/**
 * Draws a block with two of the lines that stay on each side.
 * @param {Place} place
 */
export async function drawExcerpt({ hunk, part }) {
  const stays = (/** @type {number} */ at) => hunk.parts[at]?.same !== undefined;
  const near = [-2, -1, 0, 1, 2].filter((step) => step === 0 || (stays(part + step) && stays(part + Math.sign(step))));
  return element("div", "diff", ...await Promise.all(near.map((step) => drawPart(hunk, part + step, 12))));
}

/**
 * Says a change in words.
 * @param {Change} change
 */
export function describeChange({ title, from, to, setting }) {
  const [removed, added] = [from && element("del", "", label(from)), to && element("ins", "", label(to))];
  /** @type {Child[]} */
  let words = [];
  if (removed && added) words = [title && " ", removed, " → ", added];
  else if (removed) words = title ? [" without ", removed] : [removed, " removed"];
  else if (added) words = [title ? " with " : "Add ", added];
  return element("span", "swap", title && element("strong", "", label(title)), ...words, setting && ` ${setting}`);
}

/** @param {Hunk} hunk */
async function drawHunk(hunk) {
  // The lines show a replacement themselves, but not always what else happens.
  const told = new Map(hunk.parts.flatMap(({ changes = [] }) => changes).filter((change) => !change.isSwap).map((change) => [change.group, change]));
  const table = element("div", "diff");
  await appendSome(table, hunk.parts.length, (part) => drawPart(hunk, part, 100), { noun: "block", first: 100, next: 500 });
  return element("div", "hunk", ...[...told.values()].map((change) => element("p", "event", describeChange(change))), table);
}

/** @param {FileDiff} file */
export async function drawFile(file) {
  const section = element("section", "card", file.path && element("h3", "path", label(file.path)));
  await appendSome(section, file.hunks.length, (i) => drawHunk(file.hunks[i]), { noun: "hunk", first: 20, next: 200 });
  return section;
}
