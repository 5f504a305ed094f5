// Searching the single file, as package review does for the server.

/** @import { FileDiff, Found, Group, Location, Overview, Source, Variant } from "./types.js" */
/** @typedef {Map<string, Map<string, [repo: number, file: number]>>} Matches the first file of each variant, by group */

const mostFound = 200;

/**
 * @param {Overview} overview
 * @param {Source["piece"]} piece
 * @param {string} query
 * @param {AbortSignal} signal
 * @returns {Promise<Found>}
 */
export async function searchPieces(overview, piece, query, signal) {
  /** @type {Matches} */
  const matches = new Map();
  const repos = new Set();
  let [size, isCut] = [0, false];
  const isIn = (/** @type {string[]} */ pieces = []) => pieces.join("").toLowerCase().includes(query);
  for (const [r, repo] of overview.repos.entries()) {
    for (let f = 0; f < repo.files; f++) {
      const file = /** @type {FileDiff} */ (await piece(`file/${r}/${f}`));
      signal.throwIfAborted();
      const isNamed = isIn([repo.name, "/", file.path]);
      const blocks = file.hunks.flatMap((hunk) => hunk.parts).filter((part) => part.changes && (isNamed || isIn(part.removed) || isIn(part.added)));
      if (blocks.length > 0) repos.add(r);
      for (const { group, variant } of repo.subject ? blocks.flatMap((block) => block.changes ?? []) : []) {
        if (matches.get(group)?.has(variant)) continue;
        isCut ||= size++ >= mostFound;
        if (!isCut) matches.set(group, (matches.get(group) ?? new Map()).set(variant, [r, f]));
      }
    }
  }
  return { repos: [...repos], groups: await matchingGroups(overview, piece, matches), isCut };
}

/**
 * @param {Overview} overview
 * @param {Source["piece"]} piece
 * @param {Matches} matches
 */
async function matchingGroups({ pageSize }, piece, matches) {
  /** @type {Group[]} */
  const groups = [];
  for (let page = 0; groups.length < matches.size; page++) {
    for (const group of /** @type {Group[]} */ (await piece(`groups/${page}`))) {
      const wanted = matches.get(group.key);
      if (!wanted) continue;
      const isWanted = (/** @type {Variant} */ variant) => wanted.has(variant.key);
      const variants = group.variants.filter(isWanted);
      for (let more = 0; variants.length < wanted.size && more * pageSize < group.variantCount - 1; more++) {
        variants.push(.../** @type {Variant[]} */ (await piece(`variants/${group.key}/${more}`)).filter(isWanted));
      }
      groups.push({ ...group, variants: variants.map((variant) => startingAt(variant, wanted.get(variant.key) ?? [])) });
    }
  }
  return groups;
}

/**
 * @param {Variant} variant
 * @param {number[]} match
 */
function startingAt({ key, files }, [repo, file]) {
  const isMatch = (/** @type {Location} */ at) => at[0] === repo && at[1] === file;
  return { key, files: [...files.filter(isMatch), ...files.filter((at) => !isMatch(at))] };
}
