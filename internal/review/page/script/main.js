// Puts the page together.

import { showDecisionsAnew } from "./controls.js";
import { followDecisions } from "./decisions.js";
import { drawFooter } from "./footer.js";
import { drawHeader, failedCount } from "./header.js";
import { listenToKeys } from "./keys.js";
import { drawTabs, showList } from "./lists.js";
import { attempt } from "./paging.js";
import { dialog } from "./repositories.js";
import { changed } from "./source.js";

await attempt(async () => {
  await followDecisions(showDecisionsAnew);
  await drawHeader();
  drawTabs();
  drawFooter();
  listenToKeys();
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  await showList(changed.length === 0 && failedCount > 0 ? 2 : 0);
});
