// The front page: every sale or group as a card, those that can be bought first.

import { h, setText } from "/common/dom.js";
import { remembered } from "/common/storage.js";
import { repeat } from "/common/timing.js";
import { actionButton } from "/common/widgets.js";
import { addressOf, loadProducts } from "./catalogue.js";
import { memberLinks } from "./choice.js";
import { TICK_MS } from "./clock.js";
import { countdown, detail, part, picture, price, stateBadge, stock } from "./product.js";
import { t } from "./words.js";

const POLL_MS = 5000;
const CARDS_AT_ONCE = 48;

/**
 * Where the buyer left the list. It goes by a card, since the cards above that may have changed.
 * @typedef {{query: string, pageCount: number, cardCount: number, id: string, top: number}} Bookmark
 * @type {ReturnType<typeof remembered<Bookmark>>}
 */
const bookmark = remembered("sessionStorage", "list");

/** @param {Product} product */
function card(product) {
  const title = part(h("h2"), (now) => now.name, (name) => [h("a", { href: addressOf(product) }, name)]);
  const summary = part(h("p", { class: "summary faint" }), (now) => detail(now, "description"), (text) => [text]);
  const members = memberLinks();
  const top = [picture(), stateBadge(), countdown()];
  const foot = [price(), stock()];
  return {
    element: h("li", { class: "card offer" },
      h("div", { class: "top" }, ...top.map((each) => each.element)),
      h("div", { class: "body" }, ...[title, summary, members, ...foot].map((each) => each.element))),
    draw(latest = product) {
      product = latest;
      [...top, title, summary, ...foot].forEach((each) => each.update(product.whole));
      members.update(product);
    },
  };
}

/** The cards. They are sorted only as they arrive: none may move from under a finger. */
function shelf() {
  /** @type {Map<string, ReturnType<typeof card>>} */
  const cards = new Map();
  const element = h("ul", { class: "offers" });

  /**
   * @param {Product[]} products
   * @param {number} count of the first ones to show, beside those that are shown already
   */
  function show(products, count) {
    const ids = new Set(products.map((product) => product.whole.sale_id));
    for (const [id, gone] of cards) {
      if (ids.has(id)) continue;
      gone.element.remove();
      cards.delete(id);
    }
    for (const product of products.filter(({ whole }, i) => i < count || cards.has(whole.sale_id))) {
      const shown = cards.get(product.whole.sale_id) ?? card(product);
      if (!shown.element.parentNode) element.append(shown.element);
      cards.set(product.whole.sale_id, shown);
      shown.draw(product);
    }
  }

  /** The card that was opened, or else the first in sight. At the top of the page there is none. */
  function place() {
    const inSight = [...cards].map(([id, each]) => ({ id, box: each.element.getBoundingClientRect(), isOpened: each.element.contains(document.activeElement) }))
      .filter(({ box }) => box.bottom > 0 && box.top < innerHeight);
    const found = inSight.find(({ isOpened }) => isOpened) ?? (scrollY > 0 ? inSight[0] : undefined);
    return found && { id: found.id, top: found.box.top };
  }

  /** @param {Bookmark} mark */
  function goTo({ id, top }) {
    const target = cards.get(id)?.element;
    target?.querySelector("a")?.focus({ preventScroll: true });
    if (target) scrollBy(0, target.getBoundingClientRect().top - top);
  }

  return { element, show, place, goTo, size: () => cards.size, tick: () => cards.forEach((each) => each.draw()) };
}

/** @param {string} query */
function searchForm(query) {
  const input = h("input", { type: "search", value: query, maxlength: 100, "aria-label": t("searchSales"), placeholder: t("searchSales") });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const q = input.value.trim();
    location.hash = q ? `#/?${new URLSearchParams({ q })}` : "#/";
  }
  return h("form", { class: "search", role: "search", submit }, input, h("button", {}, t("search")));
}

/**
 * @param {string} query what the names must contain
 * @param {AbortSignal} signal
 */
export function listView(query, signal) {
  const offers = shelf();
  const empty = h("p", { class: "empty", role: "status" });
  let mark = bookmark.get()?.query === query ? bookmark.get() : null;
  let { pageCount, cardCount } = mark ?? { pageCount: 1, cardCount: CARDS_AT_ONCE };
  let isPageShown = false;

  async function refresh() {
    const asked = pageCount;
    const found = await loadProducts(query, pageCount, signal);
    if (!found || asked !== pageCount || signal.aborted) return;
    cardCount = Math.max(cardCount, 1 + found.products.findIndex(({ whole }) => whole.sale_id === mark?.id));
    offers.show(found.products, cardCount);
    empty.hidden = found.products.length > 0;
    setText(empty, empty.hidden ? "" : t(query ? "noMatch" : "noSales", { query }));
    isPageShown = offers.size() === found.products.length;
    more.hidden = isPageShown && !found.hasMore;
    if (mark) offers.goTo(mark);
    mark = null;
  }

  function leave() {
    const place = offers.place();
    bookmark.set(place ? { query, pageCount, cardCount, ...place } : mark);
  }

  const more = actionButton(t("moreSales"), () => {
    cardCount += CARDS_AT_ONCE;
    if (isPageShown) pageCount++;
    return refresh();
  }, "more");
  more.hidden = true;
  signal.addEventListener("abort", leave);
  addEventListener("pagehide", leave, { signal });
  repeat(refresh, POLL_MS, signal);
  repeat(offers.tick, TICK_MS, signal);
  const banner = query ? h("h1", {}, t("resultsFor", { query })) : h("header", { class: "banner" }, h("h1", {}, t("headline")), h("p", {}, t("tagline")));
  return h("div", { class: "stack" }, banner, searchForm(query), offers.element, empty, more);
}
