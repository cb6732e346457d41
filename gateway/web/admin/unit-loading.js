// Adds and removes seats and vouchers.

import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { call, complaintAbout, edits } from "./backend.js";
import { askFor } from "./inputs.js";
import { count, text } from "./kinds.js";
import { translated } from "./refusals.js";
import { toast } from "./toast.js";
import { t } from "./unit-words.js";
import { askForSheet, sendInParts } from "./upload.js";

/** The database enforces these. But it sees a long list in parts, and would have added the first ones. */
const MOST = { seats: 100_000, vouchers: 1_000_000 };

/** So many seats to the side are as good as one row back. */
const SEATS_PER_RANK = 4;

/** @typedef {import("./columns.js").Wanted} Wanted */
/** @typedef {Record<string, string | number>} Seat */

/** @type {Wanted[]} */
const SEAT_COLUMNS = [
  { name: "label", required: true, label: ["Seat", "座位"], also: ["seats", "name", "座位号"] },
  { name: "section", label: ["Section", "区域"], also: ["area", "block", "区"] },
  { name: "row", label: ["Row", "排"], also: ["排号"] },
  { name: "position", label: ["Position in the row", "位置"], also: ["column", "列"] },
  { name: "rank", label: ["Rank", "等级"] },
];

/** @type {Wanted} */
const VOUCHER = { name: "voucher", required: true, label: ["Voucher", "兑换券"], also: ["vouchers", "code", "codes", "label", "券码"] };

/** @type {Wanted} */
const LABEL = { ...VOUCHER, label: ["Seat or voucher", "座位或兑换券"], also: [...(VOUCHER.also ?? []), "seat", "seats", "座位", "兑换券"] };

/** @type {import("./inputs.js").Field[]} */
const HALL = [
  { name: "rows", kind: count, required: true, label: ["Rows", "排数"] },
  { name: "seats", kind: count, required: true, label: ["Seats in a row", "每排座位数"] },
  { name: "aisle", kind: count, label: ["An aisle after seat", "过道位于第几座之后"], hint: ["Optional.", "选填。"] },
  { name: "section", kind: text, label: ["Section", "区域"], hint: ["Optional. A later section is sold after the earlier ones.", "选填。后添加的区域后售。"] },
];

/**
 * The first seat that contradicts an earlier one, or that looks like a total under the table.
 * @param {Seat[]} seats
 * @returns {[index: number, text: string] | undefined}
 */
function findClash(seats) {
  const [places, labels] = [new Map(), new Map()];
  const hasRows = seats.some(({ row }) => row);
  for (const [index, { label, section, row, position }] of seats.entries()) {
    if (hasRows && !row && !section) return [index, t("noRow")];
    const place = JSON.stringify([section, row, Number(position)]);
    if ((places.get(label) ?? place) !== place) return [index, t("sameLabel", { label: String(label) })];
    if (Number(position) >= 0 && (labels.get(place) ?? label) !== label) return [index, t("samePlace", { label: labels.get(place) })];
    places.set(label, place);
    labels.set(place, label);
  }
}

/**
 * Sending a unit again changes nothing, so a load that stopped halfway is simply repeated.
 * @param {string} path
 * @param {"seats" | "vouchers" | "labels"} member
 * @param {any[]} items
 * @param {number[]} numbers of their rows in the sheet
 * @param {Element} progress
 */
async function send(path, member, items, numbers, progress) {
  const atRow = (/** @type {number} */ index, /** @type {string} */ words) => (numbers[index] ? t("atRow", { row: String(numbers[index]), text: words }) : words);
  const most = member === "labels" ? Infinity : MOST[member];
  const fault = items.length > most ? /** @type {const} */ ([most, t("tooMany", { count: formatCount(most) })]) : member === "seats" && findClash(items);
  if (fault) return `${atRow(fault[0], fault[1])} ${t("nothingDone")}`;

  const [route, verb] = member === "labels" ? ["units/remove", /** @type {const} */ ("removed")] : [member, /** @type {const} */ ("added")];
  const { refusal, bodies, sent } = await sendInParts(items, (part) => call("POST", `${path}/${route}`, { body: { [member]: part } }), progress);
  edits.dispatchEvent(new Event("change"));
  if (!refusal) return toast(t(verb, { total: formatCount(items.length), count: formatCount(bodies.reduce((sum, body) => sum + body[verb], 0)) }));

  const { row, code, detail = "" } = refusal.body;
  const cause = detail.replace(/^row \d+, column (\w+): /, "$1: ");
  const complaint = row ? atRow(sent + row - 1, code === "unit_taken" ? t("taken") : translated(cause) ?? cause) : complaintAbout(refusal);
  return [complaint, sent > 0 ? t("partlyDone", { count: formatCount(sent) }) : row && t("nothingDone")].filter(Boolean).join(" ");
}

const progressLine = () => h("p", { class: "notice warn", role: "status" });

/** @param {string} path */
export function loadPlan(path) {
  const progress = progressLine();
  return askForSheet(t("loadPlan"), {
    action: t("add"),
    intro: h("div", { class: "intro" }, h("p", { class: "faint" }, t("planHint")), progress),
    columns: SEAT_COLUMNS,
    send: (rows, _, numbers) => send(path, "seats", rows, numbers, progress),
  });
}

/**
 * @param {string} path
 * @param {"vouchers" | "labels"} member
 */
export function loadList(path, member) {
  const progress = progressLine();
  const isAdding = member === "vouchers";
  return askForSheet(t(isAdding ? "loadVouchers" : "remove"), {
    action: t(isAdding ? "add" : "removeAction"),
    intro: progress,
    columns: [isAdding ? VOUCHER : LABEL],
    send: (rows, _, numbers) => send(path, member, rows.map((row) => row.voucher), numbers, progress),
  });
}

/** @type {(index: number) => string} A to Z, and then AA */
const rowName = (index) => (index < 0 ? "" : rowName(Math.floor(index / 26) - 1) + String.fromCharCode(65 + (index % 26)));

/**
 * @param {import("./inputs.js").Values} hall
 * @param {number} firstRank
 * @returns {Seat[]}
 */
const seatsOf = ({ rows, seats, aisle, section }, firstRank) =>
  Array.from({ length: rows * seats }, (_, i) => {
    const [row, number] = [Math.floor(i / seats), (i % seats) + 1];
    return {
      label: `${section ? `${section} ` : ""}${rowName(row)}-${number}`,
      section,
      row: rowName(row),
      position: number + Number(aisle > 0 && number > aisle),
      rank: firstRank + row + Math.floor(Math.abs(number - (seats + 1) / 2) / SEATS_PER_RANK),
    };
  });

/** @type {(path: string, seatsSoFar: number) => Promise<void>} */
export function makeHall(path, seatsSoFar) {
  const progress = progressLine();
  return askFor(t("makeHall"), {
    action: t("add"),
    intro: h("div", { class: "intro" }, h("p", { class: "faint" }, t("hallHint")), progress),
    fields: HALL,
    async send(hall) {
      const field = ["rows", "seats"].find((name) => hall[name] < 1);
      if (field) return { field, text: t("atLeastOne") };
      if (hall.rows * hall.seats > MOST.seats) return t("tooMany", { count: formatCount(MOST.seats) });
      return send(path, "seats", seatsOf(hall, seatsSoFar + 1), [], progress);
    },
  });
}
