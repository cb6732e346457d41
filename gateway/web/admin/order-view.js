// One order, with the payments and refunds of its basket.

import { h, redrawOnChange } from "/common/dom.js";
import { followWhole } from "./follow.js";
import { PAYMENT_COLUMNS, REFUND_COLUMNS } from "./money.js";
import { ORDER_COLUMNS } from "./orders.js";
import { card, moneyOf, tableOf } from "./table.js";
import { t } from "./words.js";

const AMOUNTS = /** @type {const} */ (["total", "to_pay", "paid", "refunded", "refund_due"]);

/** @param {Order & Bill & {payments: Payment[], refunds: Refund[]}} order */
const partsOf = (order) => [
  card(t("orderNumber", { id: order.order_id }),
    tableOf(t("order"), ORDER_COLUMNS.slice(1), [order]),
    order.basket_id !== null && h("p", { class: "faint" }, t("ofBasket")),
    order.total !== null && h("dl", { class: "figures" },
      ...AMOUNTS.map((name) => h("div", {}, h("dt", {}, t(`bill.${name}`)), h("dd", {}, moneyOf(order[name] ?? "0", order.currency)))))),
  card(t("payments"), tableOf(t("payments"), PAYMENT_COLUMNS.slice(1), order.payments, t("noPayments"))),
  card(t("refunds"), tableOf(t("refunds"), REFUND_COLUMNS.slice(1), order.refunds, t("noRefunds"))),
];

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export function orderPanels(path, signal) {
  const panels = h("div", { class: "stack" });
  const show = redrawOnChange(panels, partsOf);
  return [followWhole({ path: () => path, signal, use: ({ body }) => show(body) }), panels];
}
