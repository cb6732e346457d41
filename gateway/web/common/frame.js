// What surrounds every view: the address's fragment, the dialogs and the focus.

import { ignoreSecondClicks } from "./clicks.js";
import { byId, fill } from "./dom.js";
import { t } from "./words.js";

export { noteConnection } from "./connection.js";

/** @typedef {(path: string, signal: AbortSignal) => HTMLElement} Router */

let leaving = new AbortController();

/** @type {Router} */
let router;

/** Draws the view for the present address. The one before it loses its dialogs, and its signal aborts. */
export function showView() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  leaving.abort();
  leaving = new AbortController();
  fill(byId("view"), router(location.hash.slice(1), leaving.signal));
}

/** @param {Router} route */
export function startFrame(route) {
  router = route;
  ignoreSecondClicks();
  const skip = byId("skip");
  skip.textContent = t("skip");
  skip.addEventListener("click", () => byId("view").focus());
  addEventListener("hashchange", () => {
    showView();
    scrollTo(0, 0);
    byId("view").focus({ preventScroll: true });
  });
  showView();
}
