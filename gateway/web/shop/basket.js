// What the buyer means to buy together. It reserves nothing, and every tab of the browser shares it.

import { remembered } from "/common/storage.js";
import { session } from "./session.js";

/** @typedef {{sale_id: string, group_id: string | null, quantity: number, agreed?: Price}} BasketItem */

/** @type {ReturnType<typeof remembered<BasketItem[]>>} */
const stored = remembered("localStorage", "basket");

/** @type {ReturnType<typeof remembered<string>>} the last buyer to be signed in */
const owner = remembered("localStorage", "basket-owner");

/** @param {BasketItem[]} items */
function save(items) {
  stored.set(items.length > 0 ? items : null);
  basket.changes.dispatchEvent(new Event("change"));
}

export const basket = {
  /** Fires "change" when the items do. */
  changes: new EventTarget(),
  items: () => stored.get() ?? [],

  /** @type {(sale: Omit<BasketItem, "quantity">, quantity: number, agreed?: Price) => void} */
  put({ sale_id, group_id }, quantity, agreed) {
    const items = new Map(basket.items().map((item) => [item.sale_id, item]));
    agreed = agreed ? { price: agreed.price, currency: agreed.currency } : items.get(sale_id)?.agreed;
    save([...items.set(sale_id, { sale_id, group_id, quantity, agreed }).values()]);
  },

  /** @param {string[]} saleIds */
  remove: (saleIds) => save(basket.items().filter((item) => !saleIds.includes(item.sale_id))),
};

/** A basket outlasts signing in and a session that lapses, but is not left for the next person. */
function followOwner(/** @type {Event | undefined} */ change) {
  const buyerId = session.buyer?.buyer_id ?? null;
  if (!buyerId && (!change || session.hasLapsed)) return;
  if (owner.get() !== null && owner.get() !== buyerId) save([]);
  owner.set(buyerId);
}

export function followBasket() {
  followOwner(undefined);
  session.changes.addEventListener("change", followOwner);
  addEventListener("storage", () => basket.changes.dispatchEvent(new Event("change")));
}
