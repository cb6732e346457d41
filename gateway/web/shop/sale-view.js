// A product's page: what it is, the choice of member, the buy button, and the buyer's place and orders.

import { fill, h } from "/common/dom.js";
import { formatCount, formatDuration, formatTime } from "/common/format.js";
import { repeat } from "/common/timing.js";
import { buyPanel } from "./buy-panel.js";
import { loadProduct } from "./catalogue.js";
import { memberChoice } from "./choice.js";
import { comingStart, serverNow, TICK_MS } from "./clock.js";
import { drawCheck } from "./draw-check.js";
import { lineCard, lineRules } from "./line-card.js";
import { onScreen } from "./news.js";
import { orderList } from "./order-list.js";
import { followOrders } from "./orders.js";
import { presale } from "./presale.js";
import { countdown, detail, part, picture, price, stateBadge, stock } from "./product.js";
import { refreshBuyer, session } from "./session.js";
import { asInvited, liveOffer, standingIn, standings } from "./standing.js";
import { t } from "./words.js";

const POLL_MS = 2000;

/**
 * @param {Sale} whole
 * @param {Sale} sale the chosen member, or else the whole
 */
function termsOf(whole, sale) {
  const opening = comingStart(sale);
  const hasOwnLimit = sale.per_buyer !== null && sale.per_buyer < (whole.per_buyer ?? Infinity);
  const hold = sale.hold ?? sale.offer_hold;
  return [
    opening && t("opensAt", { time: formatTime(opening) }),
    whole.per_buyer !== null && t(whole.group_id ? "perBuyerInAll" : "perBuyer", { count: formatCount(whole.per_buyer) }),
    hasOwnLimit && t("perBuyerOf", { count: formatCount(sale.per_buyer ?? 0), name: sale.name }),
    sale.invite_only && t("closed.uninvited"),
    hold !== null && sale.allocation !== "draw" && (sale.price === null || Number(sale.price) > 0) && t("holdFor", { duration: formatDuration(hold) }),
    sale.gate === "captcha" && t("hasCaptcha"),
  ];
}

/**
 * Asks who the buyer is once more in the last minute before the opening. A session that has ended
 * is then found in time, and the gateway has verified the token before the rush.
 */
function lastCall() {
  let leadMs = 5000 + 55_000 * Math.random();
  return (/** @type {Sale} */ sale) => {
    const opening = comingStart(sale);
    if (!opening || !session.buyer || Date.parse(opening) - serverNow() > leadMs) return;
    leadMs = -Infinity;
    refreshBuyer();
  };
}

/**
 * @param {Product} product
 * @param {string} chosenId
 * @param {AbortSignal} signal
 */
function productPage(product, chosenId, signal) {
  const id = product.whole.sale_id;
  const standing = standingIn(id);
  const orders = followOrders(id, draw, signal);
  const list = orderList(t("myOrders"), false, orders.refresh);
  const choice = memberChoice(chosenId);
  const line = lineCard(standing);
  const rules = lineRules();
  const check = drawCheck(standing);
  const invitation = presale(id, standing.refresh);
  const panel = buyPanel(orders, standing, { redraw: draw, onOrder: revealOrders, onEntered: () => line.news.focus() }, signal);
  const image = picture();
  const above = [
    stateBadge(),
    part(h("h1"), () => product.whole.name, (name) => [name]),
    part(h("p", { class: "description faint" }), (sale) => detail(sale, "description"), (text) => [text]),
    price(),
    countdown(),
    stock(),
  ];
  const terms = part(h("ul", { class: "terms" }), (sale) => termsOf(product.whole, sale), (texts) => texts.map((text) => text && h("li", {}, text)));
  const prepare = lastCall();

  async function revealOrders() {
    await orders.refresh();
    list.element.scrollIntoView({ block: "nearest" });
  }

  function onStanding() {
    const offer = liveOffer(standing.get());
    if (offer && orders.isLive(offer.order_id) === undefined) revealOrders();
    draw();
  }

  /** @param {Order} order */
  function named(order) {
    const member = product.isGroup ? product.members.find(({ sale_id }) => sale_id === order.sale_id) : undefined;
    return { sale_name: member?.name, group_name: member?.group_name, ...order };
  }

  function draw() {
    if (signal.aborted) return;
    const own = standing.get().invitation;
    const member = choice.chosenOf(product);
    const [whole, chosen] = [asInvited(product.whole, own), member && asInvited(member, own)];
    Object.assign(onScreen, { title: whole.name, productId: id });
    prepare(whole);
    choice.update(product);
    list.show(orders.current().map(named));
    [image, terms, ...above].forEach((each) => each.update(chosen ?? whole));
    rules.update(product.whole);
    check.update(product.whole);
    invitation.update(product.whole, own);
    line.update(product);
    panel.update(whole, chosen);
  }

  // What an earlier view read may be old, and the buyer may have entered or been invited elsewhere.
  standing.refresh();
  document.addEventListener("visibilitychange", () => document.hidden || standing.refresh(), { signal });
  standings.changes.addEventListener("change", onStanding, { signal });
  choice.element.addEventListener("change", draw);
  repeat(draw, TICK_MS, signal);
  return {
    element: h("article", { class: "product" },
      image.element,
      h("div", { class: "facts" },
        ...above.map((each) => each.element), choice.element, invitation.news, ...panel.elements, line.news,
        list.element, line.card, rules.element, terms.element, invitation.link, check.element)),
    /** @param {Product} latest */
    update(latest) {
      product = latest;
      standing.update(product);
      draw();
    },
  };
}

/**
 * @param {string} id a sale's or a group's
 * @param {boolean} isGroup
 * @param {AbortSignal} signal
 */
export function saleView(id, isGroup, signal) {
  const content = h("div");
  const gone = h("h1", { class: "empty" }, t("result.no_such_sale"));
  /** @type {ReturnType<typeof productPage> | undefined} */
  let page;

  async function refresh() {
    const product = await loadProduct(id, isGroup, signal);
    if (signal.aborted) return;
    if (product) {
      page ??= productPage(product, id, signal);
      page.update(product);
      ({ isGroup, whole: { sale_id: id } } = product);
    }
    const shown = (product && page?.element) ?? gone;
    if (shown.parentNode !== content) fill(content, shown);
  }

  repeat(refresh, POLL_MS, signal);
  return h("div", {}, h("a", { class: "button quiet up", href: "#/" }, t("allSales")), content);
}
