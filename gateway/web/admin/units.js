// A sale's seats or vouchers: how many there are, and who has one.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { seatMap } from "/common/seat-map.js";
import { repeat } from "/common/timing.js";
import { actionButton } from "/common/widgets.js";
import { call, complaintAboutReading, edits } from "./backend.js";
import { downloadButton } from "./download.js";
import { ORDER_COLUMNS } from "./orders.js";
import { idOf, pathOf } from "./subject.js";
import { tableOf } from "./table.js";
import { MAP_POLL_MS, mapReader } from "./unit-actions.js";
import { loadList, loadPlan, makeHall } from "./unit-loading.js";
import { t } from "./unit-words.js";

export const unitsTitle = t("title");

/**
 * @param {Seen} sale
 * @param {AbortSignal} signal
 */
function finder(sale, signal) {
  const box = h("input", { type: "search", placeholder: t("label"), "aria-label": t("label"), autocomplete: "off" });
  const verdict = h("p", { role: "status" });
  const holder = h("div", { tabindex: -1 });
  const showOrder = redrawOnChange(holder, (/** @type {Order | null} */ order) => [order && tableOf(t("orderOf", { label: sought }), ORDER_COLUMNS, [order])]);
  let sought = "";
  let lastAsked = 0;
  const map = sale.unit_kind === "seats" ? seatMap(mapReader(idOf(sale)), { onPress: seek, picked: () => [sought], takesAny: true }) : undefined;

  async function look() {
    if (!sought) return;
    const [asked, label] = [++lastAsked, sought];
    const reply = await call("POST", `${pathOf(sale)}/units/find`, { body: { label } });
    if (asked !== lastAsked || signal.aborted) return;
    const trouble = reply.body.code === "no_such_unit" ? t("isNowhere", { label }) : complaintAboutReading(reply);
    setText(verdict, reply.ok ? t(reply.body.order ? "orderOf" : "isFree", { label }) : trouble);
    showOrder(reply.body.order ?? null);
  }

  /** @param {string} label */
  function seek(label) {
    box.value = sought = label.trim();
    setText(verdict, "");
    showOrder(null);
    map?.draw();
    look();
  }

  const refresh = () => Promise.all([map?.refresh(), look()]);
  edits.addEventListener("change", refresh, { signal });
  repeat(refresh, MAP_POLL_MS, signal);
  const submit = (/** @type {Event} */ event) => (event.preventDefault(), seek(box.value));
  return [map?.element, h("form", { class: "tools", submit }, box, h("button", {}, t("find"))), verdict, holder];
}

/**
 * The page is drawn afresh when the sale gets its first units.
 * @param {Seen} sale
 * @param {AbortSignal} signal
 */
export function unitsSection(sale, signal) {
  const { unit_kind: kind, units_owner_id: ownerId } = sale;
  const [id, path] = [idOf(sale), pathOf(sale)];
  const isOwner = ownerId ? ownerId === id : sale.stock === 0;
  const summary = h("p", {}, t(isOwner ? "none" : "cannot"));
  const buttons = [
    kind !== "vouchers" && actionButton(t("loadPlan"), () => loadPlan(path)),
    kind !== "vouchers" && actionButton(t("makeHall"), () => makeHall(path, sale.stock ?? 0)),
    kind !== "seats" && actionButton(t("loadVouchers"), () => loadList(path, "vouchers")),
    kind && actionButton(t("remove"), () => loadList(path, "labels")),
    kind && downloadButton(id, "units"),
  ];
  const element = h("section", { class: "card panel" },
    h("header", {}, h("h2", {}, t(kind ?? "title")), isOwner && h("div", { class: "buttons" }, ...buttons)),
    kind && !isOwner ? h("p", {}, h("a", { href: `#/sales/${ownerId}/units` }, t("ofGroup"))) : summary,
    ...(kind ? finder(sale, signal) : []));

  /** @param {Seen} latest */
  function update(latest) {
    sale = latest;
    if (kind) setText(summary, t("counts", { stock: formatCount(sale.stock ?? 0), available: formatCount(sale.available ?? 0) }));
  }
  return { elements: [element], update };
}
