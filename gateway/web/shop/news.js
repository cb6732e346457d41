// What every page tells the buyer, unless the view itself does: a purchase that is under way or has
// just ended, and a turn that has come.

import { byId, h, redrawOnChange } from "/common/dom.js";
import { repeat } from "/common/timing.js";
import { addressOf } from "./catalogue.js";
import { TICK_MS } from "./clock.js";
import { hasTurn } from "./lines.js";
import { asItStands, describe, isSilent, isWin, toneOf } from "./outcome.js";
import { purchases } from "./purchase.js";
import { standings } from "./standing.js";
import { t } from "./words.js";

/**
 * What the view shows, as it says itself.
 * @type {{title?: string, productId?: string, place?: string}}
 */
export const onScreen = {};

/** @typedef {{tone: string, text: string, link?: [address: string, label: string], isFinal?: boolean}} Bulletin */

/** @returns {Bulletin[]} */
function ofPurchase() {
  const news = purchases.pending() ?? purchases.news();
  if (!news || isSilent(news) || news.subject.place === onScreen.place) return [];
  const outcome = asItStands(news);
  const text = t("about", { name: news.subject.title, text: isWin(outcome) ? t("bought") : describe(outcome) });
  const link = isWin(outcome) && location.hash !== "#/orders" ? /** @type {Bulletin["link"]} */ (["#/orders", t("seeOrder")]) : undefined;
  return [{ tone: toneOf(outcome), text, link, isFinal: !purchases.pending() }];
}

/** @param {Bulletin} bulletin */
const drawBulletin = ({ tone, text, link, isFinal }) =>
  h("p", { class: `notice ${tone}` },
    h("span", {}, text),
    link && h("a", { href: link[0] }, link[1]),
    isFinal && h("button", { class: "quiet", click: purchases.dismiss }, t("dismiss")));

export function showNews() {
  const redraw = redrawOnChange(byId("news"), (/** @type {Bulletin[]} */ bulletins) => bulletins.map(drawBulletin));

  function draw() {
    const turns = standings.all().flatMap((follower) => (hasTurn(follower) && follower.product()) || []);
    const title = [turns.length > 0 && t("yourTurn"), onScreen.title, t("brand")].filter(Boolean).join(" · ");
    if (document.title !== title) document.title = title;
    redraw([...ofPurchase(), ...turns.filter(({ whole }) => whole.sale_id !== onScreen.productId).map((product) => (
      /** @type {Bulletin} */ ({ tone: "good", text: t("turnFor", { name: product.whole.name }), link: [addressOf(product), t("goToTurn")] })))]);
  }

  standings.changes.addEventListener("change", draw);
  repeat(draw, TICK_MS);
}
