// The source of the single file: packs of data in the document, and the browser's storage.

import { remembering } from "./paging.js";
import { searchPieces } from "./search.js";
import { latestOfEach } from "./switches.js";

/** @import { Decision, Overview, SavedForm, Source, Standing } from "./types.js" */
/** @typedef {SavedForm & {overview: Overview, standing: Standing, packOf: Record<string, number>, id: string}} Contents */

/**
 * @param {string} text JSON, or that as gzip in base64
 * @returns {Promise<Record<string, unknown>>}
 */
async function unpack(text) {
  if (text.startsWith("{")) return JSON.parse(text);
  const packed = atob(text);
  const bytes = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Keeps the decisions over a reload, and shares them between tabs.
 * @param {string} key
 * @param {Standing} earlier
 * @returns {Pick<Source, "follow" | "keep">}
 */
function inStorage(key, earlier) {
  /** @type {Decision[]} */
  let made = [];
  /** @type {((standing: Standing) => void) | undefined} */
  let take;
  /** @param {Decision[]} more */
  function catchUp(more = []) {
    let stored = [];
    try {
      stored = JSON.parse(localStorage.getItem(key) ?? "[]");
    } catch {
      // Keeping a decision tells of it.
    }
    made = [...latestOfEach([...made, ...stored, ...more]).values()];
    take?.({ exists: earlier.exists || made.length > 0, decisions: [...earlier.decisions, ...made] });
  }
  return {
    async follow(taker) {
      take = taker;
      addEventListener("storage", (event) => event.key === key && catchUp());
      catchUp();
    },
    async keep(decisions) {
      catchUp(decisions);
      try {
        localStorage.setItem(key, JSON.stringify(made));
      } catch {
        throw new Error("This browser does not keep the decisions. Save them before you close or reload the page.");
      }
    },
  };
}

/**
 * @param {Element[]} packs
 * @returns {Promise<Source>}
 */
export async function openPacked(packs) {
  const pack = remembering(24, (index) => unpack(packs[Number(index)].textContent ?? ""));
  const contents = /** @type {Contents} */ ((await pack(String(packs.length - 1))).contents);
  const piece = async (/** @type {string} */ name) => (await pack(String(contents.packOf[name])))[name];
  return {
    overview: contents.overview,
    savedForm: contents,
    piece,
    search: (query, signal) => searchPieces(contents.overview, piece, query, signal),
    ...inStorage(`wvbatch.decisions.v1 ${contents.id}`, contents.standing),
  };
}
