// The basket: its items at today's prices, and one button that buys all of them or none.

import { fill, h, setText } from "/common/dom.js";
import { fullName } from "/common/members.js";
import { repeat } from "/common/timing.js";
import { basket } from "./basket.js";
import { loadProduct } from "./catalogue.js";
import { stateNow, TICK_MS } from "./clock.js";
import { mustEnter } from "./entering.js";
import { onScreen } from "./news.js";
import { describeTotal } from "./order-list.js";
import { describe, isWin } from "./outcome.js";
import { picture, price } from "./product.js";
import { purchases } from "./purchase.js";
import { faultOfQuantity, quantityField } from "./quantity.js";
import { session } from "./session.js";
import { asInvited, standingIn } from "./standing.js";
import { openTill, priceChange, SIGN_IN } from "./till.js";
import { t } from "./words.js";

const POLL_MS = 3000;

/** @typedef {import("./basket.js").BasketItem} BasketItem */

/** @param {Pick<BasketItem, "sale_id" | "group_id">} item */
const standingOf = (item) => standingIn(item.group_id ?? item.sale_id);

/**
 * The item's sale as it is for this buyer, unless it is gone.
 * @param {BasketItem} item
 */
function saleOf(item) {
  const sale = standingOf(item).product()?.members.find((member) => member.sale_id === item.sale_id);
  return sale && asInvited(sale, standingOf(item).get().invitation);
}

/**
 * Why the wish cannot be bought at the moment, if it cannot.
 * @param {Wish} wish
 * @param {Wish[]} before the wishes above it in the basket
 */
function obstacleTo({ sale, quantity }, before) {
  const standing = standingOf(sale);
  const state = stateNow(sale);
  if (state !== "open") return t(`closed.${state}`);
  if (standing.isRead() && sale.invite_only && !standing.get().invitation) return t("result.not_invited");
  if (standing.isRead() && mustEnter(sale, standing.get().entries)) return t(sale.allocation === "room" ? "result.not_admitted" : "result.entry_required");
  const isPriced = (/** @type {Sale} */ each) => each.price !== null && each.currency !== null;
  if (isPriced(sale) && before.some((other) => isPriced(other.sale) && other.sale.currency !== sale.currency)) return t("result.mixed_currencies");
  const inGroup = before.filter((other) => sale.group_id && other.sale.group_id === sale.group_id).reduce((sum, other) => sum + other.quantity, 0);
  const allowed = Math.min(sale.per_buyer ?? Infinity, (standing.product()?.whole.per_buyer ?? Infinity) - inGroup);
  return allowed > 0 ? faultOfQuantity(quantity, allowed, sale.available) : t("result.limit_reached");
}

/**
 * @param {BasketItem} item
 * @param {() => void} onInput
 */
function itemRow(item, onInput) {
  const parts = [picture(), price()];
  const link = h("a", { href: `#/sales/${item.sale_id}` });
  const quantity = quantityField();
  const remove = h("button", { class: "quiet", click: () => basket.remove([item.sale_id]) }, t("remove"));
  const obstacle = h("p", { class: "notice bad" });
  let stored = 0;
  quantity.input.addEventListener("input", () => (quantity.value() > 0 ? basket.put(item, (stored = quantity.value())) : onInput()));
  return {
    element: h("li", { class: "card basket-item" },
      parts[0].element, h("div", {}, h("h2", {}, link), parts[1].element),
      h("div", { class: "buttons" }, quantity.element, remove), obstacle),

    /**
     * The number in the field, which follows the basket when another tab changes that.
     * @param {BasketItem} latest
     */
    quantity(latest) {
      if (latest.quantity !== stored) quantity.input.valueAsNumber = stored = latest.quantity;
      return quantity.value();
    },

    /** @type {(sale: Sale | undefined, trouble?: string) => void} */
    update(sale, trouble = "") {
      const name = sale ? fullName(sale.name, sale.group_name) : t("goneFromSale");
      if (sale) parts.forEach((part) => part.update(sale));
      quantity.limitTo(sale ? Math.max(1, Math.min(sale.per_buyer ?? Infinity, sale.available)) : 0);
      setText(link, name);
      remove.ariaLabel = `${t("remove")}: ${name}`;
      setText(obstacle, trouble);
    },
  };
}

/** @param {AbortSignal} signal */
export function basketView(signal) {
  onScreen.title = t("basket");
  const list = h("ul", { class: "orders", tabindex: -1 });
  const empty = h("p", { class: "empty", hidden: true }, t("emptyBasket"));
  const terms = h("span", { class: "faint" });
  const total = h("strong");
  const summary = h("p", { class: "spread", hidden: true }, terms, total);
  const till = openTill([], { onOutcome, onAgreed }, signal);
  /** @type {Map<string, ReturnType<typeof itemRow>>} */
  let rows = new Map();
  /** @type {Set<string>} the ids of the items whose sales have been read, or found to be gone */
  const read = new Set();

  /** @param {Outcome} outcome */
  function onOutcome(outcome) {
    if (isWin(outcome)) return void (location.hash = "#/orders");
    draw();
    list.querySelector(".notice:not(:empty)")?.parentElement?.scrollIntoView({ block: "center" });
  }

  function onAgreed() {
    basket.items().forEach((item) => basket.put(item, item.quantity, saleOf(item)));
  }

  async function refresh() {
    const items = basket.items();
    const ids = new Map(items.map((item) => [item.group_id ?? item.sale_id, item.group_id !== null]));
    await Promise.all([...ids].map(async ([id, isGroup]) => {
      const product = await loadProduct(id, isGroup, signal);
      if (!signal.aborted) standingIn(id).update(product);
    }));
    items.forEach(({ sale_id }) => read.add(sale_id));
  }

  /** @param {BasketItem[]} items */
  function arrangeRows(items) {
    if (String(items.map((item) => item.sale_id)) === String([...rows.keys()])) return;
    rows = new Map(items.map((item) => [item.sale_id, rows.get(item.sale_id) ?? itemRow(item, draw)]));
    fill(list, ...[...rows.values()].map((row) => row.element));
  }

  function draw() {
    if (signal.aborted) return;
    const items = basket.items().filter((item) => read.has(item.sale_id));
    arrangeRows(items);
    /** @type {Wish[]} */
    const wishes = [];
    /** @type {string | undefined} the first */
    let obstacle;
    for (const item of items) {
      const row = /** @type {ReturnType<typeof itemRow>} */ (rows.get(item.sale_id));
      const sale = saleOf(item);
      const wish = sale && { sale, quantity: row.quantity(item), agreed: item.agreed };
      const trouble = wish ? obstacleTo(wish, wishes) : t("result.no_such_sale");
      const refusal = till.outcome()?.items?.find(({ sale_id, result }) => sale_id === item.sale_id && result !== "not_bought");
      row.update(sale, trouble ?? (sale && priceChange(item.agreed ?? sale, sale)) ?? (refusal && describe(refusal)));
      if (wish) wishes.push(wish);
      if (trouble) obstacle ??= sale ? t("about", { name: fullName(sale.name, sale.group_name), text: trouble }) : t("goneFromSale");
    }

    const isWhole = items.length > 0 && items.length === basket.items().length;
    const action = !session.buyer ? SIGN_IN : obstacle ? { label: t("notReady") } : till.buyAction(t("buyAll"));
    empty.hidden = basket.items().length > 0;
    summary.hidden = !isWhole;
    setText(terms, purchases.isUnsure() ? "" : t("allOrNone"));
    setText(total, describeTotal(wishes.map(({ sale, quantity }) => ({ ...sale, quantity }))));
    till.offer({ place: "basket", wishes, action: isWhole ? action : undefined, obstacle });
  }

  basket.changes.addEventListener("change", draw, { signal });
  repeat(() => refresh().then(draw), POLL_MS, signal);
  repeat(draw, TICK_MS, signal);
  return h("div", { class: "stack narrow" }, h("h1", {}, t("basket")), list, empty, summary, till.element);
}
