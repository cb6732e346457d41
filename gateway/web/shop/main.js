// The storefront's entry point: learns the shop's settings and the buyer, then shows a view.

import { byId, fill, h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { startFrame } from "/common/frame.js";
import { languageSwitch } from "/common/language.js";
import { accountControl, lapseNotice } from "./account.js";
import { basketView } from "./basket-view.js";
import { basket, followBasket } from "./basket.js";
import { startClock } from "./clock.js";
import { followLines } from "./lines.js";
import { listView } from "./list-view.js";
import { onScreen, showNews } from "./news.js";
import { ordersView } from "./orders-view.js";
import { followPurchases, purchases } from "./purchase.js";
import { saleView } from "./sale-view.js";
import { session, startSession } from "./session.js";
import { t } from "./words.js";

/** @type {import("/common/frame.js").Router} */
function route(path, signal) {
  onScreen.title = onScreen.productId = onScreen.place = undefined;
  purchases.dismiss();
  const [, kind, id] = /^\/(sales|groups)\/(-?\d+)$/.exec(path) ?? [];
  if (id) return saleView(id, kind === "groups", signal);
  if (path === "/basket") return basketView(signal);
  return path === "/orders" ? ordersView(signal) : listView(new URLSearchParams(path.split("?")[1]).get("q") ?? "", signal);
}

const basketLink = h("a", { class: "button quiet basket", href: "#/basket" });

function drawBasketLink() {
  const count = formatCount(basket.items().reduce((sum, item) => sum + item.quantity, 0));
  basketLink.hidden = basket.items().length === 0;
  basketLink.textContent = count;
  basketLink.ariaLabel = `${t("basket")}: ${count}`;
}

function drawMenu() {
  fill(byId("menu"),
    basketLink,
    session.buyer && h("a", { class: "button quiet", href: "#/orders" }, t("myOrders")),
    languageSwitch(),
    accountControl());
}

// The list finds its own way back, and any other view starts at its top.
history.scrollRestoration = "manual";
byId("brand").textContent = t("brand");
await Promise.all([startClock(), startSession()]);
session.changes.addEventListener("change", () => {
  drawMenu();
  fill(byId("lapse"), ...lapseNotice());
});
basket.changes.addEventListener("change", drawBasketLink);
followBasket();
followLines(() => onScreen.productId);
drawBasketLink();
drawMenu();
startFrame(route);
followPurchases();
showNews();
