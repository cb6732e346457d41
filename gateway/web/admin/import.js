// Creates sales from a spreadsheet. The database reads the file first without creating anything,
// and the operator sees what it read.

import { h } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { say } from "/common/language.js";
import { timesOf } from "/common/members.js";
import { call, change, complaintAbout, complaintAboutReading, withQuery } from "./backend.js";
import { askFor } from "./inputs.js";
import { choice, id, zone } from "./kinds.js";
import { describeValue, SETTINGS, valuesOf } from "./settings.js";
import { isDrawnAtOnce, isGroup } from "./subject.js";
import { long, tableOf } from "./table.js";
import { toast } from "./toast.js";
import { askForSheet } from "./upload.js";
import { t } from "./words.js";

const TIMEOUT_MS = 120_000;

/** A setting may have a row for each role. */
const ONCE = SETTINGS.filter(({ name }, i) => SETTINGS.findIndex((each) => each.name === name) === i);

/** @type {import("./columns.js").Wanted[]} */
const COLUMNS = [...ONCE.map(({ name, label }) => ({ name, label })), { name: "details", label: ["Details as JSON", "详情（JSON）"] }];

/** @type {import("./inputs.js").Field[]} */
const FIELDS = [
  {
    name: "time_zone",
    kind: choice([...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])], String),
    label: ["The file's time zone", "文件所用时区"],
    hint: ["For times that have no offset.", "用于未注明时差的时间。"],
  },
  { name: "date_order", kind: choice(["", "dmy", "mdy"], (value) => t.find(`dates.${value}`) ?? ""), label: ["Date order", "日期顺序"], hint: ["For dates such as 05.11.2030.", "用于 05.11.2030 这样的日期。"] },
  { name: "first_id", kind: id, label: ["Number the sales from", "活动起始编号"], hint: ["For a file with no sale ids.", "用于没有活动编号的文件。"] },
];

/**
 * The chosen columns as CSV, in which each row keeps its number.
 * @type {(rows: Record<string, string>[], numbers: number[]) => Blob}
 */
function csvOf(rows, numbers) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const records = [names.join()];
  rows.forEach((row, i) => (records[numbers[i] - 1] = names.map((name) => `"${(row[name] ?? "").replaceAll('"', '""')}"`).join()));
  return new Blob([records.join("\n")]);
}

/**
 * A column for each setting to which some row gives a value of its own. A member's times are
 * narrowed to its group's, if that is in the file.
 * @param {Subject[]} subjects
 */
function preview(subjects) {
  const groups = new Map(subjects.filter(isGroup).map((group) => [group.group_id, group]));
  const rows = subjects.map((row) => ({ ...row, ...timesOf(row, groups.get(row.group_id ?? "")) }));
  const values = rows.map(valuesOf);
  const given = ONCE.filter(({ name, initial = null }) => values.some((row) => (row[name] ?? null) !== initial));
  /** @type {import("./table.js").Column<Subject>[]} */
  const columns = given.map((setting) => [say(setting.label), (row) => {
    const words = setting.name === "sale_id" && isGroup(row) ? t("group") : describeValue(setting, valuesOf(row)[setting.name]);
    return setting.kind.rule ? words : long(words);
  }]);
  return tableOf(t("whatWasRead"), columns, rows);
}

/**
 * @param {Reply} reply
 * @param {(reply: Reply) => string} otherwise
 */
function complaintAboutFile(reply, otherwise) {
  const { row, member, detail } = reply.body;
  if (!row) return otherwise(reply);
  const label = COLUMNS.find(({ name }) => name === member)?.label;
  const place = label ? t("badCell", { row: String(row), column: say(label) }) : t("badRow", { row: String(row) });
  return `${place}\n${otherwise({ ...reply, body: { ...reply.body, detail: detail.replace(/^row \d+, column \w*: /, "") } })}`;
}

/**
 * @param {{count: number, rows: Subject[]}} read
 * @param {() => Promise<Reply>} send
 */
function askToCreate({ count, rows }, send) {
  const figures = { count: formatCount(count), shown: formatCount(rows.length), zone };
  return askFor(t("whatWasRead"), {
    action: t("import.action"),
    intro: h("div", { class: "intro" }, h("p", {}, t("import.read", figures)), rows.some(isDrawnAtOnce) && h("p", { class: "notice warn" }, t("drawnAtOnce")),
      preview(rows), rows.length < count && h("small", {}, t("import.cut", figures))),
    async send() {
      const reply = await send();
      if (!reply.ok) return complaintAboutFile(reply, complaintAbout);
      toast(t("import.done", { count: formatCount(reply.body.count) }));
    },
  });
}

export function importSales() {
  return askForSheet(t("import"), {
    action: t("import.check"),
    intro: h("p", { class: "faint" }, t("import.about")),
    columns: COLUMNS,
    fields: FIELDS,
    values: { time_zone: zone },
    async send(rows, { time_zone = zone, date_order, first_id }, numbers) {
      if (first_id && rows.some((row) => row.sale_id)) return { field: "first_id", text: t("import.hasIds") };
      if (first_id) rows.forEach((row, i) => (row.sale_id = String(BigInt(first_id) + BigInt(i))));
      const options = { body: csvOf(rows, numbers), headers: { "Content-Type": "text/csv" }, timeoutMs: TIMEOUT_MS };
      const reply = await call("POST", withQuery("/sales/import", { check: "true", time_zone, date_order }), options);
      if (!reply.ok) return complaintAboutFile(reply, complaintAboutReading);
      return () => askToCreate(reply.body, () => change("POST", withQuery("/sales/import", { time_zone, date_order }), options));
    },
  });
}
