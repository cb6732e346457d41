// Shows orders, a basket as one: what is to be paid and by when, or what was paid and refunded.

import { multiply, sum } from "/common/decimal.js";
import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount, formatMoney, formatTime } from "/common/format.js";
import { fullName } from "/common/members.js";
import { actionButton, ask, badge } from "/common/widgets.js";
import { timeUntil, twoDigits } from "./clock.js";
import { checkoutAddress } from "./links.js";
import { asChange, describe } from "./outcome.js";
import { unitsOf } from "./seats.js";
import { changeOrder } from "./send.js";
import { session } from "./session.js";
import { t } from "./words.js";

/** @type {<T>(items: T[], keyOf: (item: T) => unknown) => T[][]} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

/** @param {Order} order */
export const liveUnitsOf = (order) => (order.state === "held" || order.state === "confirmed" ? order.quantity - order.returned : 0);

/** @param {Order} order that has a price of 0, which is not the same as none */
const isFree = ({ total }) => total !== null && Number(total) === 0;

/** @param {string} deadline */
function timeLeft(deadline) {
  const [days, hours, minutes, seconds] = timeUntil(deadline);
  return (days || hours ? [24 * days + hours, minutes, seconds] : [minutes, seconds]).map(twoDigits).join(":");
}

/**
 * @param {Order} order
 * @param {() => Promise<void>} onChange
 */
function holdControls(order, onChange) {
  const checkout = !isFree(order) && checkoutAddress(order);
  const trouble = h("p", { class: "notice bad", role: "alert" });

  async function submit() {
    const outcome = await changeOrder(order, "cancel");
    if (outcome.result === "confirmed") return t("paidMeanwhile");
    return outcome.state ? undefined : describe(asChange(outcome));
  }
  async function cancel() {
    const content = [h("p", {}, t(order.basket_id ? "cancelBasketWarning" : "cancelWarning"))];
    if (await ask(t("cancelQuestion"), { content, action: t("cancelOrder"), submit })) await onChange();
  }
  async function take() {
    const outcome = await changeOrder(order, "confirm");
    setText(trouble, outcome.state ? "" : describe(asChange(outcome)));
    if (outcome.state) await onChange();
  }

  return [trouble, h("div", { class: "buttons" },
    order.expires_at && h("strong", { role: "timer", "data-deadline": order.expires_at, "data-free": isFree(order) }),
    session.buyer && actionButton(t("cancelOrder"), cancel),
    session.buyer && isFree(order) && actionButton(t("take"), take, "primary"),
    checkout && h("a", { class: "button primary", href: checkout }, t("pay")))];
}

/** @param {Order} order */
function stateBadge(order) {
  if (order.returned === order.quantity) return h("span", { class: "badge" }, t("allReturned"));
  const element = badge(order.state);
  if (order.state === "confirmed" && order.paid_at && !isFree(order)) setText(element, t("paid"));
  if (order.state === "held" && isFree(order)) setText(element, t("reserved"));
  return element;
}

/**
 * One sum for each currency, or nothing if nothing has a price.
 * @param {Pick<Order, "price" | "currency" | "quantity">[]} items
 */
export function describeTotal(items) {
  const priced = groupBy(items.filter((item) => item.price !== null), (item) => item.currency);
  const sums = priced.map((same) => formatMoney(sum(same.map((item) => multiply(item.price ?? "0", item.quantity))), same[0].currency));
  return sums.length > 0 ? t("total", { total: sums.join(" + ") }) : "";
}

/**
 * @param {Order} order
 * @param {boolean} hasOwnState unlike the rest of its basket
 */
function itemOf(order, hasOwnState) {
  const { sale_id, sale_name, group_name, quantity, returned, price, currency } = order;
  const count = formatCount(quantity);
  return h("p", { class: "spread" },
    sale_name && h("a", { href: `#/sales/${sale_id}` }, fullName(sale_name, group_name)),
    hasOwnState && stateBadge(order),
    h("span", {},
      price === null ? t("units", { count }) : `${count} × ${formatMoney(price, currency)}`,
      returned > 0 && ` · ${t("returned", { count: formatCount(returned) })}`));
}

/**
 * The ledger's figures, which are about the whole basket.
 * @param {Order} order
 * @param {string | null} currency
 */
function moneyOf(order, currency) {
  const figures = /** @type {const} */ (["paid", "refunded", "refund_due"]).filter((name) => Number(order[name]) > 0);
  return figures.length > 0 && h("p", { class: "money" },
    ...figures.map((name) => h("span", {}, t(`money.${name}`, { amount: formatMoney(order[name] ?? "0", currency) }))));
}

/**
 * @param {Order[]} items one order, or those of a basket
 * @param {boolean} hasAllSales if not, a basket may have other items
 * @param {() => Promise<void>} onChange
 */
function orderCard(items, hasAllSales, onChange) {
  const live = items.filter((item) => liveUnitsOf(item) > 0);
  const order = live[0] ?? items[0];
  const currency = items.find((item) => item.currency !== null)?.currency ?? null;
  const isPart = order.basket_id !== null && !hasAllSales;
  const title = items.length > 1 ? t("basketOrder", { id: order.basket_id ?? "" }) : t("order", { id: order.order_id });
  const toPay = order.state === "held" && order.to_pay && t(isPart ? "basketTotal" : "total", { total: formatMoney(order.to_pay, currency) });
  const total = toPay || (!isPart && describeTotal(live.map((item) => ({ ...item, quantity: liveUnitsOf(item) }))));
  return h("li", { class: "card order" },
    h("div", { class: "spread" }, h("strong", {}, title), stateBadge(order)),
    ...items.flatMap((item) => [itemOf(item, item.state !== order.state), unitsOf(item, session.buyer && onChange)]),
    h("p", { class: "spread" }, h("span", { class: "faint" }, formatTime(order.created_at)), total && h("strong", {}, total)),
    !isPart && moneyOf(order, currency),
    isPart && h("p", { class: "faint" }, t("paidAsOne"), " ", h("a", { href: "#/orders" }, t("wholeBasket"))),
    ...(order.state === "held" ? holdControls(order, onChange) : []));
}

/**
 * @param {string} label
 * @param {boolean} hasAllSales
 * @param {() => Promise<void>} onChange called when the buyer has changed one
 */
export function orderList(label, hasAllSales, onChange) {
  const element = h("ul", { class: "orders", "aria-label": label, tabindex: hasAllSales ? null : -1 });
  const redraw = redrawOnChange(element, (/** @type {{orders: Order[], buyer: Buyer | null}} */ { orders }) =>
    groupBy(orders, (order) => order.basket_id ?? order.order_id).map((items) => orderCard(items, hasAllSales, onChange)));

  /** @param {Order[]} orders */
  function show(orders) {
    redraw({ orders, buyer: session.buyer });
    for (const timer of element.querySelectorAll("strong")) {
      const { deadline, free } = timer.dataset;
      if (deadline) setText(timer, t(free === undefined ? "timeToPay" : "timeToTake", { time: timeLeft(deadline) }));
    }
  }
  return { element, show };
}
