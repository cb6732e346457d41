// The line of a waiting list, a draw or a room: its plot, its terms, its draw and its entries.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { change } from "./backend.js";
import { follow } from "./follow.js";
import { askFor } from "./inputs.js";
import { text } from "./kinds.js";
import { plot } from "./plot.js";
import { editSale } from "./sale-form.js";
import { searchPanel } from "./search-panel.js";
import { isGroup, pathOf } from "./subject.js";
import { buyerLink, long, orderLink, saleLink, table } from "./table.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

const DRAW_TIMEOUT_MS = 120_000;
const STATES = /** @type {const} */ (["waiting", "offered", "admitted", "left", "passed"]);

/** @type {import("./inputs.js").Field} */
const BEACON_VALUE = {
  name: "beacon_value",
  kind: text,
  required: true,
  label: ["The beacon's value", "信标的值"],
  hint: ["Paste it exactly as it was published.", "请按公布的原样粘贴。"],
};

/**
 * @param {string} path
 * @param {DrawRecord} draw
 */
function makeDraw(path, { beacon, entries }) {
  return askFor(t("draw.question"), {
    action: t("draw.action"),
    intro: h("p", {}, t("draw.warning", { beacon: beacon ?? "", count: formatCount(entries ?? 0) })),
    fields: [BEACON_VALUE],
    hasKey: true,
    async send(body) {
      const reply = await change("POST", `${path}/draw`, { body, timeoutMs: DRAW_TIMEOUT_MS });
      if (!reply.ok) return reply;
      toast(t("draw.done"));
    },
  });
}

/**
 * @param {string} path
 * @param {DrawRecord} draw
 */
function drawParts(path, draw) {
  const { entries, drawn_at, beacon } = draw;
  const stage = drawn_at ? "drawn" : entries === null ? "open" : beacon ? "waiting" : "frozen";
  const published = /** @type {const} */ (["commitment", "beacon", "entries_digest", "beacon_value", "secret"]).filter((name) => draw[name]);
  return [
    h("p", { class: stage === "waiting" && "notice warn" }, t(`stage.${stage}`, { count: formatCount(entries ?? 0), time: formatTime(drawn_at ?? "") })),
    stage === "waiting" && actionButton(t("draw.enter"), () => makeDraw(path, draw), "primary"),
    h("dl", { class: "facts" }, ...published.flatMap((name) => [h("dt", {}, t(`draw.${name}`)), h("dd", {}, draw[name])])),
  ];
}

/** @param {LineEntry} entry */
const removeEntry = ({ sale_id, buyer_id }) =>
  askFor(t("leave.question", { buyer: buyer_id }), {
    action: t("leave"),
    intro: h("p", {}, t("leave.warning")),
    async send() {
      const reply = await change("POST", `/sales/${sale_id}/entries/remove`, { body: { buyer_id } });
      if (!reply.ok) return reply;
      if (reply.body.result === "left") toast(t("leave.done"));
      else toast(t("leave.late"), "warn");
    },
  });

/** @type {import("./table.js").Column<LineEntry>[]} */
export const ENTRY_COLUMNS = [
  [t("place"), (entry) => (entry.place === null ? t("notDrawn") : formatCount(entry.place))],
  [t("state"), (entry) => t(`entry.${entry.state}`)],
  [t("quantity"), (entry) => formatCount(entry.quantity)],
  [t("order"), orderLink],
  [t("ticket"), (entry) => long(entry.ticket)],
  [t("actions"), (entry) => entry.state === "waiting" && h("div", { class: "buttons" }, actionButton(t("leave"), () => removeEntry(entry), "danger"))],
];

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
function entriesPanel(subject, signal) {
  /** @type {import("./table.js").Column<LineEntry>[]} */
  const columns = [[t("buyer"), (entry) => buyerLink(entry.buyer_id)], ...ENTRY_COLUMNS];
  if (isGroup(subject) && subject.allocation !== "room") {
    columns.splice(1, 0, [t("member"), ({ sale_id }) => (sale_id === subject.group_id ? t("anyMember") : saleLink(sale_id))]);
  }
  return searchPanel({
    title: t("entries"),
    path: `${pathOf(subject)}/entries`,
    query: (buyer_id) => ({ buyer_id }),
    member: "entries",
    rows: table(t("entries"), columns, t("noEntries")),
    searchLabel: t("buyer"),
    states: STATES.map((state) => [state, t(`entry.${state}`)]),
    signal,
  });
}

/**
 * @param {Seen} subject whose allocation is not first come
 * @param {AbortSignal} signal
 */
export function linePanels(subject, signal) {
  const path = pathOf(subject);
  const { allocation } = subject;
  const lengths = plot(t("line"), [{ label: t("inLine"), colour: "held" }, { label: t("serving"), colour: "sold" }], signal);
  const pace = h("p");
  const draw = h("div", { class: "intro" });
  if (allocation !== "waitlist") {
    const show = redrawOnChange(draw, (/** @type {DrawRecord} */ record) => drawParts(path, record));
    follow({ path: () => `${path}/draw`, signal, use: ({ body }) => show(body) });
  }
  const terms = h("section", { class: "card panel terms" },
    h("header", {}, h("h2", {}, t(`allocation.${allocation}`)), actionButton(t("changePace"), () => editSale(subject, ["pace"]))), pace, draw);
  return {
    element: h("div", { class: "line" }, lengths.element, terms),
    entries: entriesPanel(subject, signal),
    plot: lengths,
    /** @param {Seen} latest */
    update(latest) {
      subject = latest;
      setText(pace, latest.pace === null ? t("noPace") : t("paceFact", { count: formatCount(latest.pace) }));
    },
  };
}
