// A card with a list that can be searched and paged. It follows the database, except while someone
// uses it: no row may move from under them.

import { h, setText } from "/common/dom.js";
import { complaintAboutReading } from "./backend.js";
import { followPages } from "./follow.js";
import { t } from "./words.js";

const PAGE_SIZE = 10;

/**
 * @param {object} panel
 * @param {string} panel.title
 * @param {string} panel.path
 * @param {(sought: string) => Record<string, string | undefined>} [panel.query]
 * @param {string} panel.member of the answer, which has the rows
 * @param {{element: HTMLElement, show(rows: any[]): void}} panel.rows
 * @param {string} [panel.searchLabel]
 * @param {[value: string, label: string][]} [panel.states]
 * @param {string} [panel.state] that is shown at first
 * @param {HTMLElement} [panel.tool]
 * @param {(body: any) => string} [panel.sumUp] gives a sentence to stand above the list
 * @param {AbortSignal} panel.signal
 */
export function searchPanel({ title, path, query, member, rows, searchLabel, states = [], state: first, tool, sumUp, signal }) {
  const box = h("input", { type: "search", placeholder: searchLabel, "aria-label": searchLabel });
  const state = h("select", { "aria-label": t("state"), change: search },
    h("option", { value: "" }, t("anyState")), ...states.map(([value, label]) => h("option", { value, selected: value === first }, label)));
  const trouble = h("p", { class: "notice bad", role: "status" });
  const summary = h("p");
  let sought = "";
  rows.element.ariaBusy = "true";
  const pages = followPages(path, () => ({ ...query?.(sought), state: state.value, limit: PAGE_SIZE }), {
    signal,
    isCostly: () => true,
    isInUse: () => rows.element.matches(":hover, :has(:focus)") || document.querySelector("dialog") !== null,
    miss: (reply) => setText(trouble, reply ? `${t("listIsOld")} ${complaintAboutReading(reply)}` : ""),
    use({ body }) {
      setText(trouble, "");
      setText(summary, sumUp?.(body) ?? "");
      rows.element.ariaBusy = null;
      rows.show(body[member]);
    },
  });

  /** @param {Event} event */
  function search(event) {
    event.preventDefault();
    sought = box.value.trim();
    rows.element.ariaBusy = "true";
    pages.restart();
  }

  box.addEventListener("input", (event) => box.value || search(event));
  const tools = h("form", { class: "tools", submit: search }, searchLabel && box, states.length > 0 && state, searchLabel && h("button", {}, t("find")), tool);
  return h("section", { class: "card panel", "aria-label": title },
    h("header", {}, h("h2", {}, title), tools), trouble, sumUp && summary, rows.element, pages.buttons);
}
