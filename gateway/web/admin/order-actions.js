// What an operator can do to one order. Afterwards the order is read again, and what is reported is
// how it stands: a colleague may have been first.

import { newKey } from "/common/api.js";
import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { call, change } from "./backend.js";
import { askFor } from "./inputs.js";
import { amount, count, flag, text } from "./kinds.js";
import { moneyOf } from "./table.js";
import { toast } from "./toast.js";
import { moveButton, unitBoxes } from "./unit-actions.js";
import { t } from "./words.js";

/** @typedef {import("./inputs.js").Field} Field */

/** @type {Field[]} */
const PAYMENT = [
  { name: "payment_ref", kind: text, label: ["Payment reference", "支付单号"], hint: ["Optional.", "选填。"] },
  { name: "amount", kind: amount, label: ["Amount paid", "实付金额"], hint: ["Empty: the total.", "留空表示全额。"] },
];

/** @type {Field} */
const RESTOCK = { name: "restock", kind: flag, label: ["Put the units back on sale", "将商品退回库存"], hint: ["Otherwise they are written off.", "否则作报损处理。"] };

/** @type {Field} */
const REFUND = { name: "refund", kind: flag, label: ["Refund what was paid for them", "退还相应款项"], hint: ["Otherwise the shop keeps the money.", "否则款项不予退还。"] };

/** @type {Field[]} */
const RETURN = [
  { name: "quantity", kind: count, required: true, label: ["Units returned", "退货数量"] },
  { name: "return_ref", kind: text, label: ["Return reference", "退货单号"], hint: ["Optional. Each counts once for an order.", "选填。同一单号对一个订单只生效一次。"] },
];

/** @param {Order} order */
const pathOf = ({ sale_id, order_id }) => `/sales/${sale_id}/orders/${order_id}`;

/** @param {Order} order */
const unitsKept = ({ quantity, returned }) => quantity - returned;

/**
 * A voucher that its buyer has seen is never sold again.
 * @param {Order} paid
 */
const restockOf = (paid) => (paid.unit_kind === "vouchers" ? [] : [RESTOCK]);

/** @param {Order} order */
const whose = (order) => [
  h("p", {}, t("whoseOrder", { buyer: order.buyer_id, count: formatCount(unitsKept(order)) })),
  order.basket_id !== null && order.state !== "confirmed" && h("p", { class: "notice warn" }, t("wholeBasket")),
];

/**
 * @param {Order} order
 * @param {(now: (Order & Bill) | undefined) => [text: string, isAsAsked: boolean]} describe
 */
async function report(order, describe) {
  const { ok, body } = await call("GET", pathOf(order));
  const [words, isAsAsked] = describe(ok ? body : undefined);
  const isOwed = Number(body.refund_due) > 0;
  toast(isOwed ? `${words} ${t("refundIsDue", { amount: moneyOf(body.refund_due, body.currency) })}` : words, isAsAsked && !isOwed ? "good" : "warn");
}

/** @param {Order & Partial<Bill>} order */
function confirm(order) {
  const id = order.order_id;
  return askFor(t("confirm.question", { id }), {
    action: t("confirm.action"),
    intro: h("div", { class: "intro" }, ...whose(order), order.total && h("p", {}, t("totalFact", { amount: moneyOf(order.total, order.currency) }))),
    fields: PAYMENT,
    hasKey: true,
    async send(body) {
      const reply = await change("POST", `${pathOf(order)}/confirm`, { body });
      if (!reply.ok) return reply;
      const result = /** @type {"confirmed" | "cancelled" | "refund_needed"} */ (reply.body.result);
      await report(order, () => [t(`settled.${result}`, { id }), result === "confirmed"]);
    },
  });
}

/**
 * @param {Order} order
 * @param {string} [news] why the question is asked again
 * @returns {Promise<void>}
 */
function cancel(order, news) {
  const id = order.order_id;
  const isHeld = order.state === "held";
  return askFor(t("cancel.question", { id }), {
    action: t("cancel.action"),
    intro: h("div", { class: "intro" }, news && h("p", { class: "notice bad", role: "alert" }, news),
      ...whose(order), h("p", { class: !isHeld && "notice warn" }, t(isHeld ? "cancel.unpaid" : "cancel.paid"))),
    fields: isHeld ? [RESTOCK] : [...restockOf(order), REFUND],
    values: { restock: true, refund: true },
    async send({ restock = isHeld || restockOf(order).length > 0, refund }) {
      const reply = await change("POST", `${pathOf(order)}/cancel`, { body: { restock, refund, if_state: order.state } });
      if (reply.status === 412) return () => cancel({ ...order, state: reply.body.state }, t("paidMeanwhile"));
      if (!reply.ok) return reply;
      const { result, written_off } = reply.body;
      const isAsAsked = result === "cancelled" && written_off !== restock;
      const what = result === "expired" ? "settled.expired" : isAsAsked ? "settled.cancelled" : "cancel.late";
      await report(order, () => [`${t(what, { id })} ${t(written_off ? "cancel.writtenOff" : "cancel.restocked")}`, isAsAsked]);
    },
  });
}

/** @param {Order} order */
function takeBack(order) {
  const id = order.order_id;
  const values = { quantity: 1, restock: true, refund: true };
  const return_ref = `dashboard-${newKey()}`;
  const boxes = unitBoxes(order);
  return askFor(t("return.question", { id }), {
    action: t("return.action"),
    intro: h("div", { class: "intro" }, ...whose(order), boxes?.element),
    fields: [...RETURN.slice(boxes ? 1 : 0), ...restockOf(order), REFUND],
    values,
    hasKey: true,
    async send(changes) {
      const named = boxes?.read();
      if (typeof named === "string") return named;
      const reply = await change("POST", `${pathOf(order)}/return`, { body: { ...values, return_ref, ...changes, ...named } });
      if (!reply.ok) return reply.body.code === "too_many" ? { field: "quantity", text: t("problem.too_many") } : reply;
      await report(order, (now) => (now?.returned === order.returned ? [t("return.repeated", { id }), false] : [t("return.done", { id }), true]));
    },
  });
}

/** @param {Order} order */
export const orderButtons = (order) =>
  h("div", { class: "buttons" },
    ["held", "expired"].includes(order.state) && actionButton(t("confirm"), () => confirm(order)),
    moveButton(order),
    order.state === "confirmed" && unitsKept(order) > 0 && actionButton(t("return"), () => takeBack(order)),
    ["held", "confirmed"].includes(order.state) && actionButton(t("cancel"), () => cancel(order), "danger"));
