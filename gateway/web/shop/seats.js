// Seats and vouchers: the best seats or chosen ones when buying, and what an order has.

import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { translator } from "/common/language.js";
import { listOf, seatPicker } from "/common/seat-map.js";
import { repeat } from "/common/timing.js";
import { actionButton, ask } from "/common/widgets.js";
import { load } from "./load.js";
import { asChange, describe } from "./outcome.js";
import { insist } from "./send.js";

const POLL_MS = 2000;

const t = translator({
  seats: ["Seats", "座位"],
  best: ["Best available", "最佳座位"],
  onMap: ["Choose on the map", "自己选座"],
  buyBest: ["Buy the best seats", "购买最佳座位"],
  buyChosen: ["Buy these seats", "购买所选座位"],
  chooseFirst: ["Choose your seats", "请先选座"],
  seatsAre: ["Seats: {seats}", "座位：{seats}"],
  vouchers: ["Your vouchers", "你的兑换券"],
  voucherLater: ["The voucher appears here once the order is confirmed.", "订单确认后，兑换券会显示在这里。"],
  change: ["Change seats", "更换座位"],
  keepCount: ["Choose {count}, as many as the order has.", "请选择 {count} 个座位，与订单数量相同。"],
  notHeld: ["This order is no longer waiting for payment, so its seats cannot be changed here.", "该订单已不在待付款状态，无法在此更换座位。"],
});

/**
 * @param {string} saleId
 * @param {AbortSignal} signal
 * @param {Parameters<typeof seatPicker>[1]} use
 */
const pickerFor = (saleId, signal, use) => seatPicker((path) => load(`/v1/sales/${saleId}${path}`, signal), use);

/**
 * The best seats are the default, and cost the shop no map.
 * @param {() => void} redraw
 * @param {AbortSignal} signal
 */
export function seatChoice(redraw, signal) {
  const radios = [true, false].map((checked) => h("input", { type: "radio", name: "seating", checked, change: () => (redraw(), refresh()) }));
  const place = h("div");
  const element = h("fieldset", { class: "seating", hidden: true }, h("legend", {}, t("seats")),
    h("div", { class: "options" }, ...radios.map((radio, i) => h("label", { class: "option" }, radio, h("span", {}, t(i ? "onMap" : "best"))))), place);
  /** @type {ReturnType<typeof pickerFor> | undefined} */
  let picker;
  /** @type {string | null | undefined} */
  let hallId;
  const isOnMap = () => !element.hidden && radios[1].checked;

  async function refresh() {
    if (!isOnMap()) return;
    await picker?.refresh();
    redraw();
  }
  repeat(refresh, POLL_MS, signal);

  return {
    element,
    refresh,
    clear: () => picker?.clear(),
    /** Nothing unless the buyer is choosing on the map. */
    picked: () => (isOnMap() ? picker?.picked() : undefined),
    fault: () => (isOnMap() ? picker?.fault() : undefined),
    /** @param {string} plain what the button says in a sale without seats */
    buyLabel: (plain) => (element.hidden ? plain : t(!isOnMap() ? "buyBest" : picker?.picked().length ? "buyChosen" : "chooseFirst")),

    /** @param {Sale} [sale] if it could be bought, now or when it opens */
    update(sale) {
      element.hidden = sale?.unit_kind !== "seats";
      place.hidden = !isOnMap();
      if (!sale?.units_owner_id || !isOnMap() || sale.units_owner_id === hallId) return;
      hallId = sale.units_owner_id;
      picker = pickerFor(hallId, signal, { onChange: redraw });
      place.replaceChildren(picker.element);
    },
  };
}

/** @type {(order: Order, own: string[]) => Promise<boolean>} */
async function changeSeats({ sale_id, order_id }, own) {
  const closing = new AbortController();
  const picker = pickerFor(sale_id, closing.signal, { own });
  repeat(picker.refresh, POLL_MS, closing.signal);

  async function submit() {
    if (picker.picked().length !== own.length) return t("keepCount", { count: formatCount(own.length) });
    const outcome = await insist("PUT", `/v1/sales/${sale_id}/orders/${order_id}/seats`, { body: { seats: picker.picked() } });
    if (outcome.result === "reseated") return;
    if (outcome.state) return t("notHeld");
    if (outcome.result !== "unknown") await picker.refresh();
    return (outcome.result !== "unknown" && picker.fault()) || describe(asChange(outcome));
  }
  return ask(t("change"), { content: [picker.element], action: t("change"), submit }).finally(() => closing.abort());
}

/**
 * @param {Order} order
 * @param {(() => Promise<void>) | null} onChange null if the buyer is signed out
 */
export function unitsOf(order, onChange) {
  const { units, unit_kind, state } = order;
  if (state === "held" && unit_kind === "vouchers") return h("p", { class: "faint" }, t("voucherLater"));
  if (!units?.length || (state !== "held" && state !== "confirmed")) return null;
  if (unit_kind === "vouchers") return h("ul", { class: "vouchers", "aria-label": t("vouchers") }, ...units.map((code) => h("li", {}, h("code", {}, code))));
  return h("p", { class: "spread" }, h("strong", {}, t("seatsAre", { seats: listOf(units) })),
    state === "held" && onChange && actionButton(t("change"), () => changeSeats(order, units).then(onChange), "link"));
}
