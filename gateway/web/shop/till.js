// A buy button, and the one notice beside it: what came of the last press, or else what stands in
// the way of the next. Both are drawn afresh from each offer.

import { guardSpot } from "/common/clicks.js";
import { h, setText } from "/common/dom.js";
import { formatMoney } from "/common/format.js";
import { fullName } from "/common/members.js";
import { oneAtATime } from "/common/widgets.js";
import { signIn } from "./account.js";
import { stateNow } from "./clock.js";
import { onScreen } from "./news.js";
import { describe, isWin, outcomeNotice, toneOf } from "./outcome.js";
import { purchases } from "./purchase.js";
import { session } from "./session.js";
import { t } from "./words.js";

/**
 * After these the button is away until the buyer asks for it, because a press that was meant for
 * what the page said before must not buy.
 * @type {Record<string, Parameters<typeof t>[0]>}
 */
const WAYS_ON = { ok: "buyMore", replayed: "buyMore", not_found: "startAgain" };

/**
 * @typedef {object} Action what the button says and does
 * @property {string} label
 * @property {() => Promise<Outcome | void>} [run] without it the button is disabled
 *
 * @typedef {object} Offer
 * @property {string} place "basket", or the id of the chosen sale
 * @property {Wish[]} wishes as the page now shows them
 * @property {Action} [action] without one there is no button
 * @property {string} [obstacle] why the buyer cannot go on
 * @property {unknown} [facts] of the buyer's own, on which a refusal may rest
 */

/** @type {Action} */
export const SIGN_IN = { label: t("signInToBuy"), run: signIn };

/** @param {Price} price */
const money = ({ price, currency }) => formatMoney(price ?? "0", currency);

/**
 * What to tell a buyer who agreed to one price and is asked another, unless that is only lower.
 * @param {Price} agreed
 * @param {Price} asked
 */
export function priceChange(agreed, asked) {
  const isWorse = Number(asked.price) > Number(agreed.price) || (Number(asked.price) > 0 && asked.currency !== agreed.currency);
  if (!isWorse) return undefined;
  return t(asked.currency === agreed.currency ? "priceRose" : "priceChanged", { before: money(agreed), now: money(asked) });
}

/**
 * @param {HTMLElement[]} fields that stand beside the button
 * @param {{onOutcome: (outcome: Outcome) => void, onAgreed: () => void}} listeners
 * @param {AbortSignal} signal
 */
export function openTill(fields, { onOutcome, onAgreed }, signal) {
  const notice = outcomeNotice();
  const button = h("button", { class: "primary" });
  const form = h("form", { class: "buy", novalidate: true, submit: oneAtATime(button, press) }, ...fields, button);
  const onward = h("button", { class: "link", click: goOn });
  /** @type {Offer} */
  let offered = { place: "", wishes: [] };
  /** @type {Action} */
  const buying = { label: "", run: () => guardSpot(button, purchases.buy(offered.place, offered.wishes)) };
  const wayOn = () => WAYS_ON[notice.outcome()?.result ?? ""];
  const situation = ({ wishes, facts } = offered) => JSON.stringify([wishes.map(({ sale, quantity }) => [sale.sale_id, sale.price, sale.currency, quantity]), facts]);
  /** @type {(sale: Sale, text?: string) => string | undefined} */
  const about = (sale, text) => (text && offered.place === "basket" ? t("about", { name: fullName(sale.name, sale.group_name), text }) : text);

  /** The first price that the buyer has yet to accept. Before an opening they can do so in good time. */
  function newPrice() {
    const isAsked = offered.action?.run === buying.run || (session.buyer && offered.wishes.some(({ sale }) => stateNow(sale) === "scheduled"));
    return isAsked && offered.action ? offered.wishes.map(({ sale, agreed }) => about(sale, priceChange(agreed ?? sale, sale))).find(Boolean) : undefined;
  }

  /** @returns {Action | undefined} */
  function action() {
    const pending = purchases.pending();
    if (pending) return { label: t(pending.result === "buying" ? "buying" : "checkAgain"), run: purchases.look };
    return wayOn() || newPrice() || notice.outcome()?.result === "price_changed" ? undefined : offered.action;
  }

  /** @returns {[tone: string, text: string]} */
  function message() {
    const pending = purchases.pending();
    if (pending) return ["warn", pending.result === "unknown" && pending.subject.place === offered.place ? describe(pending) : ""];
    const outcome = notice.outcome();
    if (!outcome) return ["warn", newPrice() ?? offered.obstacle ?? ""];
    const item = outcome.items?.find(({ result }) => result !== "not_bought");
    const wish = offered.wishes.find(({ sale }) => sale.sale_id === item?.sale_id);
    return [toneOf(outcome), item && wish ? `${t("nothingBought")} ${about(wish.sale, describe(item))}` : describe(outcome)];
  }

  function draw() {
    const now = action();
    const hadFocus = form.contains(document.activeElement);
    const way = wayOn() ?? (newPrice() && "acceptPrice");
    form.hidden = !now;
    setText(button, now?.label ?? "");
    button.setAttribute("aria-disabled", String(!now?.run));
    notice.draw(...message());
    onward.hidden = !way || Boolean(now) || !offered.action || (isWin(notice.outcome()) && !offered.action.run);
    setText(onward, way ? t(way) : "");
    if (form.hidden && hadFocus) notice.element.focus();
  }

  function goOn() {
    if (!wayOn()) onAgreed();
    notice.set();
    draw();
    (form.hidden ? notice.element : button).focus();
  }

  /** @param {Outcome | void} outcome */
  function report(outcome) {
    if (!outcome || signal.aborted) return;
    notice.set(outcome);
    onOutcome(outcome);
    draw();
  }

  function takeNews() {
    const news = purchases.news();
    if (news?.subject.place !== offered.place || signal.aborted) return;
    purchases.dismiss();
    report(news);
  }

  async function press() {
    const { place } = offered;
    const run = action()?.run;
    if (!run) return;
    notice.set();
    const running = run();
    draw();
    const outcome = await running;
    if (place === offered.place) report(outcome);
    takeNews();
    draw();
  }

  session.changes.addEventListener("change", () => notice.set(), { signal });

  return {
    element: h("div", { class: "buy-panel" }, form, notice.element, onward),
    outcome: notice.outcome,
    clear: () => notice.set(),

    /** @type {(label: string) => Action} buys the wishes that are on the screen when it is pressed */
    buyAction: (label) => ({ ...buying, label }),

    /** @param {Offer} next */
    offer(next) {
      if (next.place !== offered.place || (situation(next) !== situation() && !wayOn())) notice.set();
      offered = next;
      onScreen.place = next.place;
      notice.review(next.wishes);
      takeNews();
      draw();
    },
  };
}
