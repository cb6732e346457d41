// A group's members, under the cap that they share.

import { h, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { actionButton, badge, stockBar } from "/common/widgets.js";
import { followPages } from "./follow.js";
import { create } from "./sale-form.js";
import { linkTo } from "./subject.js";
import { long, priceOf, table } from "./table.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;

/** @type {import("./table.js").Column<Sale>[]} */
const COLUMNS = [
  [t("member"), (sale) => h("a", { href: linkTo(sale) }, long(sale.name))],
  [t("state"), (sale) => badge(sale.state)],
  [t("price"), priceOf],
  [t("stock"), (sale) => formatCount(sale.stock)],
  [t("column.sold"), (sale) => formatCount(sale.sold)],
  [t("column.held"), (sale) => formatCount(sale.held)],
  [t("column.available"), (sale) => formatCount(sale.available)],
  [t("column.buyable"), ({ buyable, available }) => (buyable < available ? t("capped", { count: formatCount(buyable) }) : formatCount(buyable))],
];

/**
 * @param {Group} group
 * @param {AbortSignal} signal
 * @returns {SeenPart}
 */
export function membersPanel(group, signal) {
  const members = table(t("members"), COLUMNS, t("noMembers"));
  const cap = h("p");
  const bar = stockBar();
  const pages = followPages("/sales", () => ({ group_id: group.group_id, limit: PAGE_SIZE }), { signal, use: ({ body }) => members.show(body.sales) });
  const add = actionButton(t("new.member"), () => create("member", group));
  return {
    element: h("section", { class: "card panel" }, h("header", {}, h("h2", {}, t("members")), add), cap, bar.element, members.element, pages.buttons),
    update(latest) {
      group = /** @type {Group} */ (latest);
      const { stock, available, held, sold } = group;
      bar.element.hidden = stock === null;
      bar.update({ available: available ?? 0, held, sold });
      setText(cap, stock === null ? t("noCap") : t("capFact", { available: formatCount(available ?? 0), stock: formatCount(stock) }));
    },
  };
}
