// How a sale or a group went: its totals, and its orders and offers over time.

import { h, redrawOnChange } from "/common/dom.js";
import { formatCount, formatDuration, formatTime } from "/common/format.js";
import { downloadButton } from "./download.js";
import { followWhole } from "./follow.js";
import { historyPlot } from "./plot.js";
import { idOf, pathOf } from "./subject.js";
import { card, moneyOf, saleLink, tableOf } from "./table.js";
import { t } from "./words.js";

const REST_MS = 10_000;
const COUNTS = /** @type {const} */ (["supplied", "withdrawn", "sold", "held", "available", "returned", "cancelled", "lapsed", "buyers", "entries"]);
const SERIES = /** @type {const} */ ([["orders", "available"], ["units", "sold"], ["offers", "held"]]);

/** @type {[heading: string, cellOf: (row: ReportRow) => string][]} */
const FIGURES = [
  ...COUNTS.map((name) => /** @type {typeof FIGURES[number]} */ ([t(`report.${name}`), (row) => (row[name] === null ? "" : formatCount(row[name]))])),
  [t("bill.paid"), (row) => moneyOf(row.paid, row.currency)],
  [t("report.refunded"), (row) => moneyOf(row.refunded, row.currency)],
];

/** @param {ReportRow} whole */
function totalsOf(whole) {
  const times = [whole.opened_at && t("report.opened", { time: formatTime(whole.opened_at) }), whole.sold_out_at && t("report.soldOut", { time: formatTime(whole.sold_out_at) })];
  return [
    h("p", { class: "faint" }, times.filter(Boolean).join(" · ")),
    h("dl", { class: "figures" }, ...FIGURES.map(([label, textOf]) => h("div", {}, h("dt", {}, label), h("dd", {}, textOf(whole) || "–")))),
  ];
}

/** @param {ReportRow[]} members */
const membersOf = (members) =>
  [card(t("members"), tableOf(t("members"), [[t("member"), ({ sale_id, name }) => saleLink(sale_id, name)], ...FIGURES], members))];

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
export function reportPanels(subject, signal) {
  const totals = h("div", { class: "stack" });
  const showTotals = redrawOnChange(totals, totalsOf);
  const members = h("div", { class: "by-member" });
  const showMembers = redrawOnChange(members, membersOf);
  const plot = historyPlot(t("overTime"), SERIES.map(([name, colour]) => ({ label: t(`report.${name}`), colour })), signal);

  /** @param {SaleReport} report */
  function show({ rows, step_seconds, timeline }) {
    showTotals(rows[0]);
    if (rows.length > 1) showMembers(rows.slice(1));
    const samples = timeline.map((step) => ({ timeMs: Date.parse(step.at), values: SERIES.map(([name]) => step[name]) }));
    plot.show(samples, step_seconds * 1000, samples.length ? t("report.step", { duration: formatDuration(step_seconds) }) : t("noOrders"));
  }

  return [
    followWhole({ path: () => `${pathOf(subject)}/report`, signal, restMs: REST_MS, isCostly: () => true, use: ({ body }) => show(body) }),
    h("section", { class: "card panel" }, h("header", {}, h("h2", {}, t("report")), downloadButton(idOf(subject), "report")), totals),
    plot.element,
    members,
  ];
}
