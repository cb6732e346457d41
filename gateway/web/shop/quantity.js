// How many the buyer wants. The page never changes the number: it says what is wrong with it.

import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { field } from "/common/widgets.js";
import { t } from "./words.js";

/**
 * @param {number} quantity
 * @param {number} allowed by the limit per buyer
 * @param {number} available
 */
export function faultOfQuantity(quantity, allowed, available) {
  if (quantity < 1) return t("quantityNotWhole");
  if (quantity > allowed) return t("quantityOverLimit", { count: formatCount(allowed) });
  return quantity > available ? t("onlyLeft", { count: formatCount(available) }) : undefined;
}

export function quantityField() {
  const input = h("input", { type: "number", min: 1, value: 1, required: true, inputmode: "numeric" });
  const element = field(t("quantity"), input);
  const value = () => (/^\d{1,9}$/.test(input.value) ? Number(input.value) : 0);
  return {
    element,
    input,
    /** 0 unless a whole number is typed. */
    value,
    /** @param {number} most the field is away if nothing can be had, or only the 1 that it shows */
    limitTo(most) {
      element.hidden = most < 1 || (most === 1 && value() === 1 && document.activeElement !== input);
      input.max = String(Math.min(most, 2 ** 31 - 1));
      input.ariaInvalid = value() >= 1 && value() <= most ? null : "true";
    },
  };
}
