// The preview of a sheet: which row is its header, and what each of its columns is read as.

import { fill, h, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { say } from "/common/language.js";
import { field } from "/common/widgets.js";
import { long, tableOf } from "./table.js";
import { t } from "./words.js";

/** The header is one of these. */
const TOP_ROWS = 20;
const EXAMPLES = 3;

/**
 * @typedef {object} Wanted a column that an upload takes
 * @property {string} name
 * @property {import("/common/language.js").Phrase} label
 * @property {string[]} [also] other headings that mean it
 * @property {boolean} [required]
 *
 * @typedef {{rows: Record<string, string>[], numbers: number[]}} Taken rows without their empty cells, and their numbers in the sheet
 */

/** @param {string} heading */
const keyOf = (heading) => heading.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");

/** @type {(wanted: Wanted[], heading?: string) => string | undefined} */
const nameFor = (wanted, heading = "") =>
  wanted.find(({ name, label, also = [] }) => [name, ...label, ...also].map(keyOf).includes(keyOf(heading)))?.name;

/**
 * The number of the row that names most of the wanted columns, or else of the widest. A list, which
 * is one column, needs no header: then it is 0.
 * @type {(top: string[][], wanted: Wanted[]) => number}
 */
function findHeader(top, wanted) {
  const named = top.map((cells) => cells.filter((cell) => nameFor(wanted, cell)).length);
  if (!named.some(Boolean) && wanted.length === 1) return 0;
  const scores = named.some(Boolean) ? named : top.map((cells) => cells.filter(Boolean).length);
  return scores.indexOf(Math.max(...scores)) + 1;
}

/**
 * The first values, and the first that a wrong encoding would garble.
 * @param {string[]} values
 */
const examplesOf = (values) =>
  [...new Set([...values.slice(0, EXAMPLES), values.find((value) => /[^\p{ASCII}]/u.test(value)) ?? values[0]])]
    .map((value) => (value.length > 40 ? `${value.slice(0, 40)}…` : value)).join(" · ");

/**
 * @param {string[][]} sheet
 * @param {Wanted[]} wanted
 */
export function previewOf(sheet, wanted) {
  const top = sheet.slice(0, TOP_ROWS);
  const header = h("select", { change: drawColumns },
    wanted.length === 1 && h("option", { value: 0 }, t("noHeader")),
    ...top.map((cells, i) => cells.some(Boolean) && h("option", { value: i + 1 }, `${i + 1}: ${cells.filter(Boolean).join(", ").slice(0, 40)}`)));
  const list = h("div");
  const summary = h("p", { role: "status" });
  /** @type {{index: number, title: string, values: string[], choice: HTMLSelectElement}[]} */
  let columns = [];
  const body = () => sheet.slice(Number(header.value));

  function drawColumns() {
    const rows = body();
    const headings = sheet[Number(header.value) - 1] ?? [];
    const width = rows.reduce((widest, cells) => Math.max(widest, cells.length), 0);
    columns = Array.from({ length: Math.min(width, 1000) }, (_, index) => {
      const title = headings[index] || t("columnNumber", { number: String(index + 1) });
      const choice = h("select", { "aria-label": t("readColumnAs", { title }), change: sumUp },
        h("option", { value: "" }, t("skipColumn")), ...wanted.map(({ name, label }) => h("option", { value: name }, say(label))));
      choice.value = nameFor(wanted, headings[index]) ?? "";
      return { index, title, choice, values: rows.map((cells) => cells[index]).filter(Boolean) };
    }).filter(({ values }) => values.length > 0);
    if (wanted.length === 1 && columns.length === 1) columns[0].choice.value = wanted[0].name;
    fill(list, tableOf(t("preview"), [
      [t("column"), (/** @type {number} */ i) => long(columns[i].title)],
      [t("values"), (i) => long(examplesOf(columns[i].values))],
      [t("readAs"), (i) => columns[i].choice],
    ], [...columns.keys()], t("noRows")));
    sumUp();
  }

  function sumUp() {
    const used = columns.filter(({ choice }) => choice.value);
    const count = formatCount(body().filter((cells) => used.some(({ index }) => cells[index])).length);
    const skipped = columns.length - used.length;
    const above = sheet.slice(0, Math.max(Number(header.value) - 1, 0)).filter((cells) => cells.some(Boolean)).length;
    const facts = [t(skipped ? "rowsAndSkipped" : "rowsRead", { count, skipped: formatCount(skipped) }), above && t("rowsAbove", { count: formatCount(above) })];
    summary.className = skipped || above ? "notice warn" : "faint";
    setText(summary, facts.filter(Boolean).join(" "));
  }

  /** @returns {Taken | string} or a complaint */
  function take() {
    const used = columns.map(({ index, choice }) => ({ index, name: choice.value })).filter(({ name }) => name);
    for (const { name, label, required } of wanted) {
      const times = used.filter((column) => column.name === name).length;
      if (times > 1 || (required && times === 0 && columns.length > 0)) return t(times ? "columnTwice" : "columnMissing", { label: say(label) });
    }
    // A separator within a cell that has no quotes shifts the rest of the row.
    const skipped = Number(header.value);
    const width = (sheet[skipped - 1] ?? sheet.find((cells) => cells.some(Boolean)) ?? []).length;
    /** @type {Taken} */
    const taken = { rows: [], numbers: [] };
    for (const [i, cells] of body().entries()) {
      if (cells.slice(width).some(Boolean)) return t("rowTooWide", { row: String(skipped + i + 1) });
      const filled = used.filter(({ index }) => cells[index]).map(({ index, name }) => [name, cells[index]]);
      if (filled.length === 0) continue;
      taken.rows.push(Object.fromEntries(filled));
      taken.numbers.push(skipped + i + 1);
    }
    return taken.rows.length > 0 ? taken : t("noRows");
  }

  header.value = String(findHeader(top, wanted));
  drawColumns();
  return { elements: [field(t("headerRow"), header), list, summary], take };
}
