// "My orders", over all sales: what is to be paid, then the buyer's lines, then the rest.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { repeat } from "/common/timing.js";
import { actionButton } from "/common/widgets.js";
import { signIn } from "./account.js";
import { addressOf } from "./catalogue.js";
import { TICK_MS } from "./clock.js";
import { newsOf } from "./line-card.js";
import { findLines } from "./lines.js";
import { onScreen } from "./news.js";
import { orderList } from "./order-list.js";
import { followOrders } from "./orders.js";
import { session } from "./session.js";
import { offersIn, standings } from "./standing.js";
import { t } from "./words.js";

/** An offer is an order, and is shown as one. */
const currentLines = () => standings.all().flatMap((follower) => {
  const product = follower.product();
  const waiting = follower.get().entries.find(({ state }) => state === "waiting");
  if (!product || (offersIn(follower.get()).length > 0 && !waiting)) return [];
  const [tone, text] = newsOf(follower, product);
  return text ? [{ name: product.whole.name, address: addressOf(product), place: waiting?.place, tone, text }] : [];
});

/** @param {ReturnType<typeof currentLines>[number]} line */
const lineItem = ({ name, address, place, tone, text }) =>
  h("li", { class: "card in-line" },
    h("p", { class: "spread" }, h("a", { href: address }, name), place ? h("strong", {}, t("placeIs", { place: formatCount(place) })) : null),
    h("p", { class: `notice ${tone}` }, text));

/** @param {AbortSignal} signal */
export function ordersView(signal) {
  onScreen.title = t("myOrders");
  const orders = followOrders(null, draw, signal);
  const [unpaid, others] = [orderList(t("unpaidOrders"), true, orders.refresh), orderList(t("myOrders"), true, orders.refresh)];
  const lines = h("ul", { class: "orders", "aria-label": t("myLines") });
  const drawLines = redrawOnChange(lines, (/** @type {ReturnType<typeof currentLines>} */ all) => all.map(lineItem));
  const status = h("p", { class: "empty", role: "status" });
  const wayIn = h("div", { class: "empty" }, t("signInForOrders"), actionButton(t("signIn"), signIn, "primary"));
  const more = actionButton(t("moreOrders"), orders.readMore, "more");

  function draw() {
    const all = orders.current();
    const heldIds = new Set(all.filter(({ state }) => state === "held").map((order) => order.basket_id ?? order.order_id));
    const isUnpaid = (/** @type {Order} */ order) => heldIds.has(order.basket_id ?? order.order_id);
    unpaid.show(all.filter(isUnpaid));
    drawLines(currentLines());
    others.show(all.filter((order) => !isUnpaid(order)));
    wayIn.hidden = Boolean(session.buyer);
    more.hidden = !session.buyer || !orders.hasMore();
    status.hidden = !session.buyer || all.length > 0;
    setText(status, t(orders.isRead() ? "noOrders" : "lookingForOrders"));
  }

  findLines(true);
  session.changes.addEventListener("change", () => findLines(true), { signal });
  repeat(draw, TICK_MS, signal);
  return h("div", { class: "stack narrow", tabindex: -1 }, h("h1", {}, t("myOrders")), unpaid.element, lines, others.element, status, wayIn, more);
}
