// A group's members, such as sizes or ticket types, with those that cannot be had marked.

import { fill, h, redrawOnChange } from "/common/dom.js";
import { formatMoney } from "/common/format.js";
import { t as shared } from "/common/words.js";
import { stateNow } from "./clock.js";
import { mustEnter } from "./entering.js";
import { t } from "./words.js";

const MOST_ON_A_CARD = 12;
const ANY = "any";

/**
 * A member's state is told where it is gone or differs from the group's, and its price if they differ.
 * @param {Product} product
 */
function optionsOf({ whole, members }) {
  const pricesDiffer = members.some((member) => member.price !== members[0].price);
  return members.map((member) => {
    const state = stateNow(member);
    const isGone = ["all_held", "sold_out", "ended"].includes(state);
    const price = pricesDiffer && member.price !== null && formatMoney(member.price, member.currency);
    const note = isGone || state !== stateNow(whole) ? shared(`state.${state}`) : price;
    return { id: member.sale_id, name: member.name, isGone, note };
  });
}

/** @param {ReturnType<typeof optionsOf>[number]} option */
const labelOf = ({ name, isGone, note }) => [h(isGone ? "s" : "span", {}, name), note && " ", note && h("small", {}, note)];

/** On a card, each leads to the product's page with that member chosen. */
export function memberLinks() {
  const element = h("ul", { class: "options" });
  const redraw = redrawOnChange(element, (/** @type {ReturnType<typeof optionsOf>} */ options) => [
    ...options.slice(0, MOST_ON_A_CARD).map((option) => h("li", {}, h("a", { class: "option", href: `#/sales/${option.id}` }, ...labelOf(option)))),
    options.length > MOST_ON_A_CARD && h("li", { class: "faint" }, `+${options.length - MOST_ON_A_CARD}`),
  ]);
  return { element, update: (/** @type {Product} */ product) => redraw(product.isGroup ? optionsOf(product) : []) };
}

/**
 * One can wait for any member when several can be waited for, and none can simply be bought.
 * @param {Product} product
 */
const takesAny = ({ whole, members }) =>
  whole.allocation !== "room" && members.filter((member) => mustEnter(member, [])).length > 1 &&
  members.every((member) => mustEnter(member, []) || stateNow(member) !== "open");

/**
 * None is chosen for the buyer. The choice is kept in the address, so it outlasts a sign-in.
 * @param {string} chosenId
 */
export function memberChoice(chosenId) {
  const list = h("div", { class: "options" });
  const element = h("fieldset", {}, h("legend", {}, t("choose")), list);
  /** @type {Map<string, (option: ReturnType<typeof optionsOf>[number]) => void>} */
  const labels = new Map();

  /** @param {string} id */
  function radio(id) {
    const change = () => {
      chosenId = id;
      if (id !== ANY) history.replaceState(null, "", `#/sales/${id}`);
    };
    const text = h("span");
    labels.set(id, redrawOnChange(text, labelOf));
    return h("label", { class: "option" }, h("input", { type: "radio", name: "member", checked: id === chosenId, change }), text);
  }

  return {
    element,
    /** @param {Product} product whose whole stands for any member */
    chosenOf: (product) => (chosenId === ANY && takesAny(product) ? product.whole : product.members.find((member) => member.sale_id === chosenId)),
    /** @param {Product} product */
    update(product) {
      element.hidden = !product.isGroup;
      const options = [...optionsOf(product), { id: ANY, name: t("anyMember"), isGone: false, note: "" }];
      // The radios stay while the stock moves, so that none loses the focus.
      if (String(options.map(({ id }) => id)) !== String([...labels.keys()])) {
        labels.clear();
        fill(list, ...options.map(({ id }) => radio(id)));
      }
      options.forEach((option) => labels.get(option.id)?.(option));
      /** @type {HTMLElement} */ (list.lastChild).hidden = !takesAny(product);
    },
  };
}
