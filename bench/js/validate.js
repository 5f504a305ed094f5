// The baseline's checks of a plan's operations, edits and paths.
import { LEGACY_SCHEMA, SCHEMA, upgrade } from "./fingerprint.js";

/** @import { JsonObject } from "./fingerprint.js" */

/**
 * @typedef {object} Edit
 * @property {number} startLine
 * @property {number} startChar
 * @property {number} endLine
 * @property {number} endChar
 * @property {string} before
 * @property {string} after
 * @property {string} provenance
 */

const HASH = /^[0-9a-f]{64}$/;
const PROVENANCES = new Set(["EXACT_LSP", "RESOLVED", "EXTRACTED", "LEXICAL_EXACT"]);
// oxlint-disable-next-line no-control-regex -- control characters are what it refuses
const BAD_CHARACTER = /[\\:\u0000-\u001f\u007f]/;
const BAD_SEGMENT = /(?:^|\/)(?:|\.git|\.weavatrix|(?:con|prn|aux|nul|conin\$|conout\$|com[1-9]|lpt[1-9])(?:\.[^/]*)?)(?:\/|$)|[. ](?:\/|$)/i;

/**
 * Parses and checks one plan, and throws if it may not run.
 * @param {string} text
 * @returns {JsonObject} the plan, upgraded if it is a legacy one
 */
export function parsePlan(text) {
  const parsed = JSON.parse(text);
  check(parsed?.schemaVersion === SCHEMA || parsed?.schemaVersion === LEGACY_SCHEMA, "unknown schemaVersion");
  const plan = upgrade(parsed);
  check(typeof plan.operation === "string" && plan.operation !== "", "no operation label");
  check(Array.isArray(plan.operations) && plan.operations.length > 0, "no operations");

  const paths = new PathUses();
  for (const { kind, value } of plan.operations) {
    switch (kind) {
      case "modify":
        paths.add(value.path, kind, true, true);
        checkHash(value.sha256);
        checkEdits(value.edits);
        check(value.edits.length > 0, "a modify has no edits");
        break;
      case "create":
        paths.add(value.path, kind, false, true);
        check(typeof value.contents === "string", "a create has no contents");
        break;
      case "delete":
        paths.add(value.path, kind, true, false);
        checkHash(value.expectedSha256);
        break;
      case "rename":
        check(value.from !== value.to, "a rename to itself");
        paths.add(value.from, kind, true, false);
        paths.add(value.to, kind, false, true);
        checkHash(value.expectedSourceSha256);
        checkEdits(value.edits ?? []);
        break;
      default:
        check(false, "unknown kind");
    }
  }
  paths.checkNesting();
  return plan;
}

/**
 * @param {Edit[]} edits
 * @returns {Edit[]} the edits by start and end, with ties in their given order
 */
export function inOrder(edits) {
  return edits.toSorted(
    (a, b) => a.startLine - b.startLine || a.startChar - b.startChar || a.endLine - b.endLine || a.endChar - b.endChar,
  );
}

/**
 * @param {boolean} holds
 * @param {string} problem
 * @returns {asserts holds}
 */
export function check(holds, problem) {
  if (!holds) throw new Error(problem);
}

/** @param {unknown} hash */
function checkHash(hash) {
  check(typeof hash === "string" && HASH.test(hash), "bad hash");
}

/** @param {number} value */
function isPosition(value) {
  return value >>> 0 === value;
}

/** @param {Edit[]} edits */
function checkEdits(edits) {
  check(Array.isArray(edits), "edits is not an array");
  for (const { startLine, startChar, endLine, endChar, before, after, provenance } of edits) {
    check(isPosition(startLine) && isPosition(startChar) && isPosition(endLine) && isPosition(endChar), "bad position");
    check(startLine >= 1 && (startLine < endLine || (startLine === endLine && startChar <= endChar)), "bad range");
    check(typeof before === "string" && typeof after === "string" && before !== after, "bad edit text");
    check(PROVENANCES.has(provenance), "unproven edit");
  }
  let line = 0;
  let char = 0;
  for (const edit of inOrder(edits)) {
    check(edit.startLine > line || (edit.startLine === line && edit.startChar >= char), "overlapping edits");
    line = edit.endLine;
    char = edit.endChar;
  }
}

/** What a plan does with each path, by portable key. */
class PathUses {
  /** @type {Map<string, {path: string, kind: string, reads: boolean, writes: boolean}>} */
  #uses = new Map();

  /**
   * @param {unknown} path
   * @param {string} kind
   * @param {boolean} reads
   * @param {boolean} writes
   */
  add(path, kind, reads, writes) {
    check(typeof path === "string" && Buffer.byteLength(path) <= 4096, "unsafe path");
    check(!BAD_CHARACTER.test(path) && !BAD_SEGMENT.test(path), "unsafe path");
    const key = path.toLowerCase().normalize("NFC");
    const other = this.#uses.get(key);
    if (other === undefined) {
      this.#uses.set(key, { path, kind, reads, writes });
      return;
    }
    const chained = kind === "rename" && other.kind === "rename" && reads !== other.reads && writes !== other.writes;
    check(chained && other.path === path, "conflicting operations");
    other.reads = other.writes = true;
  }

  checkNesting() {
    for (const key of this.#uses.keys()) {
      for (let slash = key.indexOf("/"); slash >= 0; slash = key.indexOf("/", slash + 1)) {
        check(!this.#uses.has(key.slice(0, slash)), "conflicting operations");
      }
    }
  }
}
