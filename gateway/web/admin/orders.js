// Lists of orders. Those of a sale or a group can be followed, searched and downloaded.

import { h } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { fullName } from "/common/members.js";
import { badge } from "/common/widgets.js";
import { t as shared } from "/common/words.js";
import { downloadButton } from "./download.js";
import { orderButtons } from "./order-actions.js";
import { searchPanel } from "./search-panel.js";
import { idOf, isGroup, pathOf } from "./subject.js";
import { buyerLink, long, moneyOf, orderLink, priceOf, saleLink, table } from "./table.js";
import { seatsOf } from "./unit-actions.js";
import { t } from "./words.js";

const STATES = /** @type {const} */ (["held", "confirmed", "cancelled", "expired"]);

/** @param {Order} order */
function stateOf({ state, written_off, quantity, returned }) {
  if (written_off) return h("span", { class: "badge bad" }, t("writtenOff"));
  return state === "confirmed" && returned === quantity ? h("span", { class: "badge" }, t("allReturned")) : badge(state);
}

/**
 * A basket's refunds stand beside its first order alone, so that nobody adds them up.
 * @param {Order & Partial<Bill>} order
 */
function paymentOf(order) {
  const isFirst = [null, order.order_id].includes(order.basket_id);
  const refunds = /** @type {const} */ (["refunded", "refund_due"]).filter((name) => isFirst && Number(order[name]) > 0);
  return h("span", {}, long(order.payment_ref), ...refunds.map((name) => h("small", {}, `${t(`bill.${name}`)} ${moneyOf(order[name] ?? null, order.currency)}`)));
}

/** @type {import("./table.js").Column<Order>[]} */
export const ORDER_COLUMNS = [
  [t("order"), orderLink],
  [t("buyer"), (order) => buyerLink(order.buyer_id)],
  [t("quantity"), (order) => h("span", {}, formatCount(order.quantity), order.returned > 0 && h("small", {}, t("returnedFact", { count: formatCount(order.returned) })), seatsOf(order))],
  [t("price"), priceOf],
  [t("state"), stateOf],
  [t("placed"), (order) => long(formatTime(order.created_at))],
  [t("payment"), paymentOf],
  [t("actions"), orderButtons],
];

/** @type {import("./table.js").Column<Named>} */
export const SALE_COLUMN = [t("sale"), ({ sale_id, sale_name, group_name }) => saleLink(sale_id, fullName(sale_name, group_name))];

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
export function ordersPanel(subject, signal) {
  /** @type {import("./table.js").Column<Order & Named>[]} */
  const columns = [...ORDER_COLUMNS];
  if (isGroup(subject)) columns.splice(1, 0, [t("member"), (order) => saleLink(order.sale_id, order.sale_name)]);
  return searchPanel({
    title: t("orderList"),
    path: `${pathOf(subject)}/orders`,
    query: (q) => ({ q, sort: "latest" }),
    member: "orders",
    rows: table(t("orderList"), columns, t("noOrders")),
    searchLabel: t("buyerOrOrder"),
    states: STATES.map((state) => [state, shared(`state.${state}`)]),
    tool: downloadButton(idOf(subject), "orders"),
    signal,
  });
}
