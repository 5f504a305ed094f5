// The baseline's applier: hash checks, temporary files and renames. It takes
// the modifies and creates that the workloads hold, and syncs nothing.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { check, inOrder } from "./validate.js";

/** @import { JsonObject } from "./fingerprint.js" */
/** @import { Edit } from "./validate.js" */

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * Writes every output beside its target, then renames them all.
 * @param {JsonObject} plan from parsePlan
 * @param {string} root
 */
export function applyPlan(plan, root) {
  /** @type {{temporary: string, target: string}[]} */
  const staged = [];
  try {
    for (const { kind, value } of plan.operations) {
      check(kind === "modify" || kind === "create", `the baseline does not apply a ${kind}`);
      const target = path.join(root, value.path);
      const { text, mode } = kind === "modify" ? modified(target, value) : created(target, value);
      const temporary = path.join(path.dirname(target), `.staged-${process.pid}-${staged.length}`);
      staged.push({ temporary, target });
      fs.writeFileSync(temporary, text, { mode, flag: "wx" });
    }
  } catch (error) {
    for (const { temporary } of staged) fs.rmSync(temporary, { force: true });
    throw error;
  }
  for (const { temporary, target } of staged) fs.renameSync(temporary, target);
}

/**
 * @param {string} target
 * @param {JsonObject} value
 */
function modified(target, value) {
  const stat = fs.lstatSync(target);
  check(stat.isFile(), `${target} is not a regular file`);
  const bytes = fs.readFileSync(target);
  check(createHash("sha256").update(bytes).digest("hex") === value.sha256, `${target} has another hash`);
  return { text: edited(utf8.decode(bytes), value.edits), mode: stat.mode };
}

/**
 * @param {string} target
 * @param {JsonObject} value
 */
function created(target, value) {
  check(!fs.existsSync(target), `${target} exists`);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  return { text: value.contents, mode: value.permissions?.executable ? 0o755 : 0o644 };
}

/**
 * @param {string} text
 * @param {Edit[]} edits
 * @returns {string}
 */
function edited(text, edits) {
  const lineStarts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lineStarts.push(at + 1);
  lineStarts.push(text.length + 1);
  const offset = (/** @type {number} */ line, /** @type {number} */ char) => {
    check(line < lineStarts.length && lineStarts[line - 1] + char < lineStarts[line], "position out of range");
    return lineStarts[line - 1] + char;
  };

  let output = "";
  let copied = 0;
  for (const edit of inOrder(edits)) {
    const start = offset(edit.startLine, edit.startChar);
    const end = offset(edit.endLine, edit.endChar);
    check(text.slice(start, end) === edit.before, "the text differs from before");
    output += text.slice(copied, start) + edit.after;
    copied = end;
  }
  return output + text.slice(copied);
}
