// The source of a page that wvbatch review serves.

import { remembering, showProblem } from "./paging.js";

/** @import { Source, Standing } from "./types.js" */

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function ask(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw options?.signal?.aborted ? error : new Error("wvbatch review does not answer. Start it again, and open its new address.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/** @returns {Promise<Source>} */
export async function openServed() {
  const { view, overview, keptIn } = await ask("views", { method: "POST" });
  const home = `views/${view}`;
  addEventListener("pagehide", (event) => event.persisted || fetch(home, { method: "DELETE", keepalive: true }).catch(() => {}));

  let revision = -1;
  /** @type {((standing: Standing) => void) | undefined} */
  let take;
  /** @param {RequestInit} [options] */
  async function askForDecisions(options) {
    const answer = await ask(`${home}/decisions?after=${revision}`, options);
    if (answer.standing && answer.revision > revision) {
      revision = answer.revision;
      take?.(answer.standing);
    }
  }

  // Another tab, or a pull of the file, may change them at any time.
  let hasLostTouch = false;
  async function catchUp() {
    if (document.hidden) return;
    try {
      await askForDecisions();
      if (hasLostTouch) showProblem(undefined);
      hasLostTouch = false;
    } catch (error) {
      hasLostTouch = true;
      showProblem(error);
    }
  }

  return {
    overview,
    keptIn,
    piece: remembering(200, (name) => ask(`${home}/${name}`)),
    search: (query, signal) => ask(`${home}/search?${new URLSearchParams({ for: query })}`, { signal }),
    follow(taker) {
      take = taker;
      setInterval(catchUp, 1000);
      document.addEventListener("visibilitychange", catchUp);
      return askForDecisions();
    },
    keep: (decisions) => askForDecisions({ method: "POST", body: JSON.stringify(decisions) }).catch((error) => {
      throw new Error(`That decision was not saved: ${error.message}`);
    }),
  };
}
