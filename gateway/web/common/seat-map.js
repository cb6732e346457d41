// A hall as a grid of buttons, one part at a time, and a picker on top of it.
//
// The plan is read once, and again when its version changes. What is free comes as a bit for each seat.

import { fill, h, setText } from "./dom.js";
import { formatCount } from "./format.js";
import { translator } from "./language.js";
import { field } from "./widgets.js";

/** As many buttons as a phone draws without a pause. */
const SEATS_IN_A_PART = 1500;
const WIDEST_AISLE = 3;
const DEEPEST_INDENT = 30;

const t = translator({
  map: ["Seat map", "座位图"],
  section: ["Section", "区域"],
  seats: ["Seats", "座位"],
  part: ["{name} ({count} free)", "{name}（余 {count}）"],
  free: ["Free", "可选"],
  taken: ["Taken", "已占"],
  picked: ["Chosen", "已选"],
  seatTaken: ["{label}, taken", "{label}，已占"],
  wider: ["More seats to the side ↔", "左右滑动查看更多座位 ↔"],
  reading: ["Reading the seat map…", "正在读取座位图…"],
  nonePicked: ["No seat is chosen yet.", "尚未选座。"],
  somePicked: ["Chosen: {seats}", "已选：{seats}"],
  gone: ["Someone else has just taken {seats}. Choose again on the map.", "{seats} 刚被他人选走，请在座位图上重新选择。"],
});

/**
 * @typedef {{section: string | null, row: string | null, seats: string[], positions: (number | null)[]}} PlanRow
 * @typedef {{name: string, rows: PlanRow[], size: number}} Part
 * @typedef {(path: string) => Promise<Reply>} Reader of "/seats" and "/seats/free", under the sale
 */

/** @param {string[]} labels */
export const listOf = (labels) => labels.join(", ");

/** @param {PlanRow[]} rows */
function partsOf(rows) {
  /** @type {Map<string | null, Part[]>} */
  const sections = new Map();
  for (const row of rows) {
    const parts = sections.get(row.section) ?? [];
    sections.set(row.section, parts);
    for (let start = 0, end = SEATS_IN_A_PART; start < row.seats.length; start = end, end += SEATS_IN_A_PART) {
      const piece = { ...row, seats: row.seats.slice(start, end), positions: row.positions.slice(start, end) };
      if ((parts.at(-1)?.size ?? Infinity) + piece.seats.length > SEATS_IN_A_PART) parts.push({ name: row.section ?? t("seats"), rows: [], size: 0 });
      parts[parts.length - 1].rows.push(piece);
      parts[parts.length - 1].size += piece.seats.length;
    }
  }
  const span = (/** @type {Part} */ part) => `${part.name}, ${part.rows[0].seats[0]} – ${part.rows.at(-1)?.seats.at(-1)}`;
  return [...sections.values()].flatMap((parts) => (parts.length > 1 ? parts.map((part) => ({ ...part, name: span(part) })) : parts));
}

/** @type {(row: PlanRow, leftmost: number) => HTMLElement} */
function rowOf({ row, seats, positions }, leftmost) {
  const cells = seats.map((label, i) => {
    const cell = h("span", { role: "gridcell" },
      h("button", { type: "button", value: label, title: label, tabindex: -1, "data-repeats": true, "data-short": /\d{1,3}$/.exec(label)?.[0] ?? label.slice(-3) }));
    const gap = (positions[i] ?? -Infinity) - (i > 0 ? (positions[i - 1] ?? 0) + 1 : leftmost);
    if (gap > 0) cell.style.setProperty("--gap", String(Math.min(gap, i > 0 ? WIDEST_AISLE : DEEPEST_INDENT)));
    return cell;
  });
  return h("div", { role: "row", class: positions[0] === null ? "loose" : null }, row !== null && h("b", { role: "rowheader" }, row), ...cells);
}

/**
 * Up and down lead to the seat that is nearest on the screen.
 * @param {HTMLElement} seat
 * @param {string} key
 */
function neighbourOf(seat, key) {
  const row = /** @type {Element} */ (seat.closest("[role=row]"));
  const seatsIn = (/** @type {Element | null} */ each) => [...(each?.querySelectorAll("button") ?? [])];
  const distance = (/** @type {HTMLElement} */ other) => Math.abs(other.offsetLeft - seat.offsetLeft);
  const nearestIn = (/** @type {Element | null} */ each) => seatsIn(each).sort((a, b) => distance(a) - distance(b))[0];
  const own = seatsIn(row);
  const index = own.findIndex((each) => each === seat);
  if (key === "ArrowUp" || key === "ArrowDown") return nearestIn(key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling) ?? seat;
  const wanted = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: own.length - 1 }[key];
  return wanted === undefined ? undefined : own[wanted] ?? seat;
}

/**
 * @param {Reader} read
 * @param {{onPress: (label: string) => void, picked: () => string[], own?: string[], takesAny?: boolean}} use
 *   `own` seats count as free, and with `takesAny` a taken one can be pressed too
 */
export function seatMap(read, { onPress, picked, own = [], takesAny = false }) {
  const choice = h("select", { change: showPart });
  const choiceField = field(t("section"), choice);
  const grid = h("div", { role: "grid", "aria-label": t("map"), click: press, keydown: move, focusin: keepPlace });
  const waiting = h("p", { class: "faint" }, t("reading"));
  const hall = h("div", { class: "hall" }, grid);
  const wider = h("b", { hidden: true }, t("wider"));
  const legend = h("p", { class: "legend", "aria-hidden": "true" },
    .../** @type {const} */ (["free", "picked", "taken"]).map((state) => h("span", { "data-seat": state }, t(state))), wider);
  const element = h("div", { class: "seat-map" }, waiting);
  let [version, bits, lastAsked] = ["", "", 0];
  /** @type {Part[]} */
  let parts = [];
  /** @type {Map<string, number>} */
  let numbers = new Map();
  const sizes = new ResizeObserver(() => (wider.hidden = hall.scrollWidth <= hall.clientWidth));
  [hall, grid].forEach((each) => sizes.observe(each));
  if (!document.querySelector("link[href$='seat-map.css']")) document.head.append(h("link", { rel: "stylesheet", href: "/common/seat-map.css" }));

  /** @param {string} label */
  function isFree(label) {
    const n = numbers.get(label);
    return own.includes(label) || (n !== undefined && (bits.charCodeAt(n >> 3) & (0x80 >> (n & 7))) !== 0);
  }
  const freeIn = (/** @type {Part} */ part) => part.rows.reduce((count, row) => count + row.seats.filter(isFree).length, 0);

  /** @param {MouseEvent} event */
  function press({ target }) {
    if (target instanceof HTMLButtonElement && target.ariaDisabled !== "true") onPress(target.value);
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const next = neighbourOf(/** @type {HTMLElement} */ (event.target), event.key);
    if (next) event.preventDefault();
    next?.focus();
  }

  /** The whole map is one stop for Tab. @param {{target: EventTarget | null}} event */
  function keepPlace({ target }) {
    if (!(target instanceof HTMLButtonElement)) return;
    grid.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
    target.tabIndex = 0;
  }

  function draw() {
    for (const seat of grid.querySelectorAll("button")) {
      const [isOpen, isPicked] = [isFree(seat.value), picked().includes(seat.value)];
      const state = isPicked ? (isOpen || takesAny ? "picked" : "gone") : isOpen ? "free" : "taken";
      const name = isOpen ? seat.value : t("seatTaken", { label: seat.value });
      if (seat.dataset.seat === state && seat.ariaLabel === name) continue;
      seat.dataset.seat = state;
      Object.assign(seat, { ariaLabel: name, ariaPressed: String(isPicked), ariaDisabled: String(state === "taken" && !takesAny) });
    }
  }

  function showPart() {
    const rows = parts[choice.selectedIndex]?.rows ?? [];
    const leftmost = Math.min(...rows.map((row) => row.positions[0] ?? Infinity));
    fill(grid, ...rows.map((row) => rowOf(row, leftmost)));
    draw();
    keepPlace({ target: grid.querySelector("[data-seat=picked]") ?? grid.querySelector("[data-seat=free]") ?? grid.querySelector("button") });
  }

  /** @param {PlanRow[]} rows */
  function showPlan(rows) {
    const before = parts[choice.selectedIndex]?.name;
    parts = partsOf(rows);
    numbers = new Map(rows.flatMap((row) => row.seats).map((label, n) => [label, n]));
    const first = parts.find(({ name }) => name === before) ?? parts.find((part) => part.rows.some((row) => row.seats.includes(own[0]))) ?? parts.find(freeIn);
    fill(choice, ...parts.map((part) => h("option", { selected: part === first })));
    choiceField.hidden = parts.length < 2;
    if (waiting.parentNode) fill(element, choiceField, hall, legend);
    showPart();
  }

  /** The two halves are cached apart, so for a moment after a change they may not fit together. */
  async function refresh() {
    const asked = ++lastAsked;
    const free = await read("/seats/free");
    const plan = free.ok && free.body.version !== version ? await read("/seats") : undefined;
    if (asked !== lastAsked || !free.ok || free.body.version !== (plan?.body.version ?? version)) return;
    ({ version } = free.body);
    bits = atob(free.body.free);
    if (plan) showPlan(plan.body.rows);
    parts.forEach((part, i) => setText(choice.options[i], t("part", { name: part.name, count: formatCount(freeIn(part)) })));
    draw();
  }

  return { element, refresh, draw, isFree };
}

/**
 * A chosen seat that goes to someone else stays chosen, and marked, until the buyer replaces it. So a
 * press that was meant for three seats never buys two.
 * @param {Reader} read
 * @param {{own?: string[], onChange?: () => void}} use with `own` seats, always that many are chosen
 */
export function seatPicker(read, { own, onChange }) {
  let picked = [...(own ?? [])];
  const map = seatMap(read, { onPress, picked: () => picked, own });
  const status = h("p", { role: "status" });
  const gone = () => picked.filter((label) => !map.isFree(label));

  function draw() {
    map.draw();
    setText(status, picked.length > 0 ? t("somePicked", { seats: listOf(picked) }) : t("nonePicked"));
  }

  /** @param {string} label */
  function onPress(label) {
    const replaced = gone()[0] ?? (picked.length === own?.length ? picked[0] : undefined);
    picked = picked.includes(label) ? picked.filter((each) => each !== label) : [...picked.filter((each) => each !== replaced), label];
    draw();
    onChange?.();
  }

  draw();
  return {
    element: h("div", { class: "seat-picker" }, map.element, status),
    refresh: map.refresh,
    picked: () => picked,
    /** Why the chosen seats cannot be had, if that is known. */
    fault: () => (gone().length > 0 ? t("gone", { seats: listOf(gone()) }) : undefined),
    clear() {
      picked = [];
      draw();
    },
  };
}
