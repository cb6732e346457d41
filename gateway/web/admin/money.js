// Payments, and the refunds that they give rise to.

import { h } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { change } from "./backend.js";
import { askFor } from "./inputs.js";
import { text } from "./kinds.js";
import { searchPanel } from "./search-panel.js";
import { long, moneyOf, orderLink, table } from "./table.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

/** @type {import("./inputs.js").Field} */
const REFUND_REF = { name: "refund_ref", kind: text, required: true, label: ["Refund reference", "退款单号"], hint: ["The bank's or the provider's.", "银行或支付平台给出的单号。"] };

/**
 * @param {Refund} refund
 * @param {"done" | "failed"} news
 */
function record({ refund_id, order_id, amount, currency, refund_ref }, news) {
  const facts = { id: order_id, amount: moneyOf(amount, currency) };
  return askFor(t(`refund.${news}.question`, facts), {
    action: t(`refund.${news}`),
    intro: h("p", {}, t(`refund.${news}.warning`)),
    fields: news === "done" ? [REFUND_REF] : [],
    hasKey: true,
    async send(changes) {
      const reply = await change("POST", `/refunds/${refund_id}/${news}`, { body: { refund_ref, ...changes } });
      if (!reply.ok) return reply;
      const result = /** @type {Refund["state"]} */ (reply.body.result);
      const isAsAsked = (result === "done") === (news === "done");
      toast(t(isAsAsked ? `refund.${news}.recorded` : `refund.${news}.overruled`, facts), isAsAsked ? "good" : "warn");
    },
  });
}

/** @type {import("./table.js").Column<Payment>[]} */
export const PAYMENT_COLUMNS = [
  [t("order"), orderLink],
  [t("payment"), (payment) => long(payment.payment_ref)],
  [t("amount"), ({ amount, currency, kept }) => h("span", {}, moneyOf(amount, currency), Number(kept) > 0 && h("small", {}, t("keptFact", { amount: moneyOf(kept, currency) })))],
  [t("state"), ({ result }) => h("span", { class: result === "confirmed" ? "badge good" : "badge bad" }, t(`payment.${result}`))],
  [t("when"), (payment) => long(formatTime(payment.received_at))],
];

/** @type {import("./table.js").Column<Refund>[]} */
export const REFUND_COLUMNS = [
  [t("order"), orderLink],
  [t("payment"), (refund) => long(refund.payment_ref)],
  [t("amount"), (refund) => moneyOf(refund.amount, refund.currency)],
  [t("reason"), ({ reason }) => t.find(`reason.${reason}`) ?? reason],
  [t("state"), ({ state, failures }) => h("span", {}, h("span", { class: state === "done" ? "badge good" : "badge warn" }, t(`refundState.${state}`)),
    failures > 0 && h("small", {}, t("failuresFact", { count: formatCount(failures) })))],
  [t("when"), (refund) => long(formatTime(refund.done_at ?? refund.due_at))],
  [t("refundRef"), (refund) => refund.state === "done" && long(refund.refund_ref)],
  [t("actions"), (refund) => {
    const news = refund.state === "due" ? "done" : "failed";
    return h("div", { class: "buttons" }, actionButton(t(`refund.${news}`), () => record(refund, news)));
  }],
];

/**
 * @param {string | undefined} sale_id of a sale or a group, or else of all
 * @param {AbortSignal} signal
 */
export const refundsPanel = (sale_id, signal) =>
  searchPanel({
    title: t("refunds"),
    path: "/refunds",
    query: (payment_ref) => ({ sale_id, payment_ref }),
    member: "refunds",
    rows: table(t("refunds"), REFUND_COLUMNS, t("noRefunds")),
    searchLabel: t("paymentRef"),
    states: [["due", t("refundState.due")], ["done", t("refundState.done")]],
    state: "due",
    signal,
  });

/**
 * @param {string} sale_id
 * @param {AbortSignal} signal
 */
export const paymentsPanel = (sale_id, signal) =>
  searchPanel({
    title: t("payments"),
    path: "/payments",
    query: (payment_ref) => ({ sale_id, payment_ref }),
    member: "payments",
    rows: table(t("payments"), PAYMENT_COLUMNS, t("noPayments")),
    searchLabel: t("paymentRef"),
    signal,
  });
