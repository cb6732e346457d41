// What an operator can do to the seats or vouchers of one order.

import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { listOf, seatPicker } from "/common/seat-map.js";
import { repeat } from "/common/timing.js";
import { actionButton } from "/common/widgets.js";
import { call, change } from "./backend.js";
import { askFor } from "./inputs.js";
import { toast } from "./toast.js";
import { t } from "./unit-words.js";

export const MAP_POLL_MS = 3000;

/** @param {string} saleId */
export const mapReader = (saleId) => (/** @type {string} */ path) => call("GET", `/sales/${saleId}${path}`);

/** @param {Order} order */
const liveUnits = ({ state, units }) => (state === "held" || state === "confirmed" ? units ?? [] : []);

/**
 * Vouchers are not put on a screen that is left open.
 * @param {Order} order
 */
export const seatsOf = (order) => order.unit_kind === "seats" && liveUnits(order).length > 0 && h("small", { class: "long" }, listOf(liveUnits(order)));

/** @param {Order} order */
async function move(order) {
  const { sale_id, order_id: id } = order;
  const own = liveUnits(order);
  const closing = new AbortController();
  const picker = seatPicker(mapReader(sale_id), { own });
  repeat(picker.refresh, MAP_POLL_MS, closing.signal);

  async function send() {
    const seats = picker.picked();
    if (seats.length !== own.length) return t("keepCount", { count: formatCount(own.length) });
    const reply = await change("PUT", `/sales/${sale_id}/orders/${id}/seats`, { body: { seats } });
    if (reply.ok) return toast(t("moved", { id, seats: listOf(seats) }));
    if (reply.body.code === "not_held") return t("notLive");
    if (!["seat_taken", "no_such_seat"].includes(reply.body.code)) return reply;
    await picker.refresh();
    return picker.fault() ?? t("seatGone");
  }
  await askFor(t("moveQuestion", { id }), { action: t("move"), intro: picker.element, hasKey: true, send });
  closing.abort();
}

/** @param {Order} order */
export const moveButton = (order) => order.unit_kind === "seats" && liveUnits(order).length > 0 && actionButton(t("move"), () => move(order));

/**
 * A box for each unit, which takes the place of a return's quantity. Nothing if the units have no names.
 * @param {Order} order
 */
export function unitBoxes(order) {
  const boxes = liveUnits(order).map((value, _, all) => h("input", { type: "checkbox", value, checked: all.length === 1 }));
  if (boxes.length === 0) return undefined;
  return {
    element: h("fieldset", { class: "ticks" }, h("legend", {}, t("whichUnits")), ...boxes.map((box) => h("label", {}, box, box.value))),
    /** The members of the request, or a complaint. */
    read() {
      const units = boxes.filter((box) => box.checked).map((box) => box.value);
      return units.length > 0 ? { quantity: units.length, units } : t("tickSome");
    },
  };
}
