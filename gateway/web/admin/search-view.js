// What support finds from a customer's e-mail address, order number or payment reference.

import { h, redrawOnChange } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { call, change, complaintAboutReading, withQuery } from "./backend.js";
import { followWhole } from "./follow.js";
import { askFor } from "./inputs.js";
import { ENTRY_COLUMNS } from "./line.js";
import { ORDER_COLUMNS, SALE_COLUMN } from "./orders.js";
import { removeButton } from "./presale.js";
import { card, tableOf } from "./table.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

/** @typedef {{buyers: Customer[], orders: (Order & Named)[]}} Found */

/** @param {string} q */
const pathFor = (q) => withQuery("/search", { q });

/** @param {Customer} buyer */
const erase = ({ buyer_id, login }) =>
  askFor(t("erase.question"), {
    action: t("erase.action"),
    intro: h("div", { class: "intro" }, h("p", {}, t("erase.warning", { buyer: buyer_id })), login && h("p", {}, t("erase.account", { login }))),
    async send() {
      // Erasing nobody succeeds too, and a count of no orders does not tell which it was.
      const found = await call("GET", pathFor(buyer_id));
      if (!found.ok) return complaintAboutReading(found);
      if (!/** @type {Found} */ (found.body).buyers.some((buyer) => buyer.buyer_id === buyer_id)) return t("erase.nobody");
      const reply = await change("POST", "/buyers/forget", { body: { buyer_id } });
      if (!reply.ok) return reply;
      toast(t("erase.done", { count: formatCount(reply.body.orders) }));
    },
  });

/** @type {import("./table.js").Column<Invitation & Named>[]} */
const INVITATION_COLUMNS = [
  SALE_COLUMN,
  [t("from"), ({ starts_at }) => starts_at && formatTime(starts_at)],
  [t("actions"), ({ sale_id, buyer_id }) => removeButton(`/sales/${sale_id}`, "uninvite", buyer_id)],
];

/** @param {Customer} buyer */
const buyerCard = (buyer) =>
  h("section", { class: "card panel" },
    h("header", {},
      h("div", {}, h("h2", {}, t("buyerNamed", { buyer: buyer.buyer_id })), buyer.login && h("p", { class: "faint" }, buyer.login)),
      actionButton(t("erase"), () => erase(buyer), "danger")),
    h("h3", {}, t("theirOrders")),
    tableOf(t("theirOrders"), [SALE_COLUMN, ...ORDER_COLUMNS.filter(([heading]) => heading !== t("buyer"))], buyer.orders, t("noOrders")),
    buyer.next && h("small", {}, t("olderOrders")),
    h("h3", {}, t("theirEntries")),
    tableOf(t("theirEntries"), [SALE_COLUMN, ...ENTRY_COLUMNS], buyer.entries, t("noEntries")),
    h("h3", {}, t("invitations")),
    tableOf(t("invitations"), INVITATION_COLUMNS, buyer.invitations, t("noInvitations")));

/**
 * @param {string} sought
 * @param {AbortSignal} signal
 */
export function searchPanels(sought, signal) {
  const results = h("div", { class: "stack" });
  const show = redrawOnChange(results, (/** @type {Found} */ { buyers, orders }) => [
    orders.length > 0 && card(t("ordersFound"), tableOf(t("ordersFound"), [SALE_COLUMN, ...ORDER_COLUMNS], orders)),
    ...buyers.map(buyerCard),
    orders.length + buyers.length === 0 && h("p", { class: "empty" }, t("nothingFound")),
  ]);
  const isInUse = () => results.matches(":has(tbody:hover, td :focus)");
  return [followWhole({ path: () => pathFor(sought), signal, isCostly: () => true, isInUse, use: ({ body }) => show(body) }), results];
}
