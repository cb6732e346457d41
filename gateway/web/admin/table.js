// A table that scrolls sideways, by keyboard too. On a phone each row wraps, with its cells labelled.

import { h, redrawOnChange } from "/common/dom.js";
import { formatMoney } from "/common/format.js";

/**
 * @template Row
 * @typedef {[heading: string, cellOf: (row: Row) => import("/common/dom.js").Child]} Column
 */

/**
 * Text of any length, which wraps so that the columns after it stay in sight.
 * @param {string | null | undefined} text
 */
export const long = (text) => text && h("span", { class: "long" }, text);

/** @type {(amount: string | null, currency: string | null) => string} */
export const moneyOf = (amount, currency) => (amount === null ? "" : formatMoney(amount, currency));

/** @param {Sale | Order} priced */
export const priceOf = ({ price, currency }) => moneyOf(price, currency);

/** @param {string} buyerId */
export const buyerLink = (buyerId) => h("a", { href: `#/search/${encodeURIComponent(buyerId)}` }, long(buyerId));

/** @param {{sale_id: string, order_id: string | null}} order */
export const orderLink = ({ sale_id, order_id }) => order_id && h("a", { href: `#/sales/${sale_id}/orders/${order_id}` }, order_id);

/** @type {(saleId: string, name?: string) => HTMLElement} */
export const saleLink = (saleId, name = saleId) => h("a", { href: `#/sales/${saleId}` }, long(name));

/** @type {(title: string, ...content: import("/common/dom.js").Child[]) => HTMLElement} */
export const card = (title, ...content) => h("section", { class: "card panel" }, h("h2", {}, title), ...content);

/**
 * @template Row
 * @param {string} name
 * @param {Column<Row>[]} columns
 * @param {string} whenEmpty
 */
export function table(name, columns, whenEmpty) {
  const body = h("tbody");
  const head = h("thead", {}, h("tr", {}, ...columns.map(([heading]) => h("th", { scope: "col" }, heading))));
  return {
    element: h("div", { class: "scroller", role: "group", "aria-label": name, tabindex: 0 }, h("table", {}, head, body)),
    show: redrawOnChange(body, (/** @type {Row[]} */ rows) =>
      rows.length === 0
        ? [h("tr", {}, h("td", { class: "faint", colspan: columns.length }, whenEmpty))]
        : rows.map((row) => h("tr", {}, ...columns.map(([heading, cellOf]) => h("td", { "data-label": heading }, cellOf(row)))))),
  };
}

/**
 * A table of rows that are at hand.
 * @template Row
 * @param {string} name
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function tableOf(name, columns, rows, whenEmpty = "") {
  const { element, show } = table(name, columns, whenEmpty);
  show(rows);
  return element;
}
