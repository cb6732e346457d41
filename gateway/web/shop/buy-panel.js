// Decides what the button on a product's page offers: signing in, entering the line, or buying.

import { h, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { basket } from "./basket.js";
import { stateNow } from "./clock.js";
import { enter, enterLabel, mustEnter } from "./entering.js";
import { isWin } from "./outcome.js";
import { faultOfQuantity, quantityField } from "./quantity.js";
import { seatChoice } from "./seats.js";
import { session } from "./session.js";
import { liveOffer } from "./standing.js";
import { openTill, priceChange, SIGN_IN } from "./till.js";
import { t } from "./words.js";

/** @typedef {import("./till.js").Action} Action */

/** @param {Sale} sale */
const isOnOffer = (sale) => ["open", "scheduled"].includes(stateNow(sale));

function basketRow() {
  /** @type {Wish | undefined} */
  let wanted;
  const add = h("button", { click: () => wanted && basket.put(wanted.sale, wanted.quantity, wanted.sale) });
  const link = h("a", { href: "#/basket" });
  const element = h("div", { class: "to-basket" }, add, h("p", { role: "status" }, link));
  return {
    element,
    /** @type {(wish: Wish | undefined, isValid: boolean) => void} */
    update(wish, isValid) {
      const count = basket.items().find((item) => item.sale_id === wish?.sale.sale_id)?.quantity;
      wanted = isValid ? wish : undefined;
      element.hidden = !wish;
      link.hidden = !count;
      add.ariaDisabled = String(!isValid);
      setText(add, t(count ? "updateBasket" : "addToBasket"));
      setText(link, count ? t("inBasket", { count: formatCount(count) }) : "");
    },
  };
}

/**
 * @param {import("./orders.js").Orders} orders
 * @param {import("./standing.js").Follower} standing
 * @param {{redraw: () => void, onOrder: () => void, onEntered: () => void}} page
 * @param {AbortSignal} signal
 */
export function buyPanel(orders, standing, page, signal) {
  const quantity = quantityField();
  const seats = seatChoice(page.redraw, signal);
  const toBasket = basketRow();
  /** @type {Sale | undefined} as it was when the buyer chose it, or last accepted its price */
  let agreed;
  const till = openTill([quantity.element], { onOutcome, onAgreed }, signal);
  quantity.input.addEventListener("input", page.redraw);

  function onAgreed() {
    agreed = undefined;
    page.redraw();
  }

  /** @param {Outcome} outcome */
  function onOutcome(outcome) {
    if (isWin(outcome)) quantity.input.value = "1";
    if (isWin(outcome)) seats.clear();
    seats.refresh();
    if (outcome.order_id || isWin(outcome)) page.onOrder();
    if (outcome.result === "entered") page.onEntered();
    if (["not_admitted", "not_invited", "entry_required"].includes(outcome.result)) standing.refresh();
    page.redraw();
  }

  /** @type {(whole: Sale, sale: Sale) => [ofWhole: number, ofSale: number]} how many more the limits allow */
  const allowances = (whole, sale) =>
    [(whole.per_buyer ?? Infinity) - orders.liveUnits(), (sale.per_buyer ?? Infinity) - orders.liveUnits(sale.sale_id)];

  /** @type {(whole: Sale, sale: Sale) => string} */
  function limitReached(whole, sale) {
    const { per_buyer, name } = allowances(whole, sale)[0] > 0 ? sale : whole;
    const unpaid = orders.current().find((order) => order.state === "held" && order.sale_id !== sale.sale_id);
    const other = unpaid && standing.product()?.members.find((member) => member.sale_id === unpaid.sale_id);
    return [t("atLimit", { count: formatCount(per_buyer ?? 0), name }), other && t("unpaidIsFor", { name: other.name })].filter(Boolean).join(" ");
  }

  /**
   * A room is entered as a whole. Elsewhere an entry names the member that is wanted, or any.
   * @type {(whole: Sale, chosen?: Sale) => Action | undefined}
   */
  function entryAction(whole, chosen) {
    const isRoom = whole.allocation === "room";
    const wanted = isRoom ? whole : chosen;
    const isFor = (/** @type {{sale_id: string}} */ { sale_id }) =>
      isRoom || !chosen || [chosen.sale_id, whole.sale_id].includes(sale_id);
    const { entries } = standing.get();
    const offer = liveOffer(standing.get());
    const isIn = entries.some((entry) => entry.state === "waiting" && isFor(entry)) || (offer && (isFor(offer) || chosen?.sale_id === whole.sale_id));
    if (!standing.isRead() || isIn) return undefined;
    return wanted ? { label: enterLabel(wanted), run: () => enter(wanted, isRoom ? 1 : quantity.value()) } : { label: t("chooseFirst") };
  }

  /** @type {(whole: Sale, chosen: Sale | undefined, isEntering: boolean) => Action | undefined} */
  function actionFor(whole, chosen, isEntering) {
    const sale = chosen ?? whole;
    const state = stateNow(sale);
    if (!session.buyer && isEntering) return { ...SIGN_IN, label: t("signInToEnter") };
    if (!session.buyer && isOnOffer(sale)) return SIGN_IN;
    if (sale.invite_only && standing.isRead() && !standing.get().invitation && state !== "ended") return { label: t("closed.uninvited") };
    if (isEntering) return entryAction(whole, chosen);
    if (state !== "open") return { label: t(`closed.${state}`) };
    return chosen && chosen.sale_id !== chosen.group_id ? till.buyAction(seats.buyLabel(t("buy"))) : { label: t("chooseFirst") };
  }

  /** @type {(sale: Sale) => Wish[]} */
  function wishesFor(sale) {
    if (agreed?.sale_id !== sale.sale_id || !priceChange(agreed, sale)) agreed = sale;
    return [{ sale, quantity: seats.picked()?.length ?? quantity.value(), seats: seats.picked(), agreed }];
  }

  /** @type {(whole: Sale, chosen?: Sale) => void} */
  function update(whole, chosen) {
    const sale = chosen ?? whole;
    const won = isWin(till.outcome()) ? till.outcome()?.order_id : undefined;
    if (orders.isLive(won) === false) till.clear();
    // Until the order just won has been read, it is not known whether the limit allows another.
    const allowed = won && !orders.isLive(won) ? 0 : Math.min(...allowances(whole, sale));
    const isEntering = mustEnter(sale, standing.get().entries, quantity.value(), till.outcome()?.result);
    seats.update(allowed > 0 && !isEntering && isOnOffer(sale) ? sale : undefined);
    const picked = seats.picked();
    const action = allowed > 0 ? actionFor(whole, chosen, isEntering) : undefined;

    // In a line one can wait for more than is free, and in a room the number is chosen later.
    const canWait = isEntering && sale.allocation !== "room";
    const isBuyable = Boolean(chosen) && !isEntering && isOnOffer(sale) && allowed > 0;
    const inReach = !action ? 0 : chosen && canWait ? Math.max(sale.stock, 1) : isBuyable ? sale.available : 0;
    const fault = seats.fault() ?? (inReach > 0 ? faultOfQuantity(picked ? picked.length || 1 : quantity.value(), allowed, inReach) : undefined);
    const isAtLimit = allowed <= 0 && stateNow(sale) !== "ended" && (!liveOffer(standing.get()) || (chosen && liveOffer(standing.get())?.sale_id !== sale.sale_id));
    const wishes = wishesFor(sale);

    quantity.limitTo(picked ? 0 : Math.min(allowed, inReach));
    toBasket.update(isBuyable && !won && !picked ? wishes[0] : undefined, !fault);
    till.offer({
      place: sale.sale_id,
      wishes,
      action: (fault || picked?.length === 0) && action && session.buyer ? { label: action.label } : action,
      obstacle: isAtLimit ? limitReached(whole, sale) : fault,
      facts: [picked, seats.fault(), orders.liveUnits(), standing.get().invitation, standing.get().entries.map((entry) => [entry.sale_id, entry.state])],
    });
  }

  return { elements: [seats.element, till.element, toBasket.element], update };
}
