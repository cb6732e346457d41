// A presale's invitations and codes: load them, find one, remove some.

import { h, setText } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { call, change, complaintAbout, edits } from "./backend.js";
import { follow } from "./follow.js";
import { askFor } from "./inputs.js";
import { count, moment } from "./kinds.js";
import { searchPanel } from "./search-panel.js";
import { buyerLink, card, long, table } from "./table.js";
import { toast } from "./toast.js";
import { askForSheet, sendInParts } from "./upload.js";
import { t } from "./words.js";

/** Counting reads every invitation and code. */
const COUNT_EVERY_MS = 30_000;

/** @typedef {import("./inputs.js").Field} Field */

/** @type {import("./columns.js").Wanted} */
const BUYER = { name: "buyer_id", required: true, label: ["Buyer id", "买家编号"], also: ["buyer ids", "buyer", "buyers", "email", "email address", "买家", "邮箱"] };

/** @type {import("./columns.js").Wanted} */
const CODE = { name: "code", required: true, label: ["Code", "兑换码"], also: ["codes"] };

/** @type {Field} */
const USES = { name: "uses", kind: count, label: ["Buyers for each code", "每个兑换码可用人数"], hint: ["Empty: 1, or what a code has already.", "留空表示 1，已有的兑换码保持不变。"] };

/** @type {Field} */
const STARTS_AT = {
  name: "starts_at",
  kind: moment,
  label: ["They may buy from", "可购买时间"],
  hint: ["Empty: at once, or from the opening if the sale is by invitation only. Those already there keep their time.", "留空表示立即；若活动仅限受邀者，则从活动开始时起。已有的保持原时间。"],
};

/** `counted` is the member of the answer that says how many made a change. */
const LOADS = {
  invite: { route: "invitations", counted: "invited", column: BUYER, fields: [STARTS_AT] },
  addCodes: { route: "codes", counted: "added", column: CODE, fields: [USES, STARTS_AT] },
  uninvite: { route: "invitations/remove", counted: "uninvited", column: BUYER, fields: [] },
  removeCodes: { route: "codes/remove", counted: "removed", column: CODE, fields: [] },
};

/**
 * Sending a row again changes nothing, so a load that stopped halfway is simply repeated.
 * @param {string} path
 * @param {keyof typeof LOADS} what
 */
function load(path, what) {
  const { route, counted, column, fields } = LOADS[what];
  const progress = h("p", { class: "notice warn", role: "status" });
  return askForSheet(t(what), {
    action: t(`${what}.action`),
    intro: progress,
    columns: [column],
    fields,
    async send(rows, terms, numbers) {
      const items = rows.map((row) => row[column.name]);
      const { refusal, bodies, sent } = await sendInParts(items, (part) => call("POST", `${path}/${route}`, { body: { ...terms, [`${column.name}s`]: part } }), progress);
      edits.dispatchEvent(new Event("change"));
      if (refusal) {
        const asRow = (/** @type {string} */ _, /** @type {string} */ n) => `row ${numbers[sent + Number(n) - 1]} is not`;
        const detail = refusal.body.detail?.replace(/number (\d+) is not/, asRow);
        return detail === refusal.body.detail ? refusal : complaintAbout({ ...refusal, body: { detail } });
      }
      toast(t(`${what}.done`, { total: formatCount(items.length), count: formatCount(bodies.reduce((sum, body) => sum + body[counted], 0)) }));
    },
  });
}

/**
 * @param {string} path of the sale or group
 * @param {"uninvite" | "removeCodes"} what
 * @param {string} item
 */
export function removeButton(path, what, item) {
  const { route, counted, column } = LOADS[what];
  const action = t(`${what}.action`);
  const remove = () => askFor(t(`${what}.question`, { item }), {
    action,
    intro: h("p", {}, t(`${what}.warning`)),
    async send() {
      const reply = await change("POST", `${path}/${route}`, { body: { [`${column.name}s`]: [item] } });
      if (!reply.ok) return reply;
      toast(t(reply.body[counted] ? "removed" : "goneAlready", { item }), reply.body[counted] ? "good" : "warn");
    },
  });
  return h("div", { class: "buttons" }, actionButton(action, remove, "danger"));
}

/**
 * @param {string} path of the sale or group
 * @param {AbortSignal} signal
 */
export function presalePanels(path, signal) {
  const counts = h("p");
  follow({
    path: () => `${path}/presale`,
    signal,
    restMs: COUNT_EVERY_MS,
    isCostly: () => true,
    use: ({ body }) => setText(counts, t("presaleFact", Object.fromEntries(Object.entries(body).map(([name, n]) => [name, formatCount(n)])))),
  });
  const buttons = /** @type {const} */ (["invite", "uninvite", "addCodes", "removeCodes"]).map((what) => actionButton(t(what), () => load(path, what)));
  /** @type {import("./table.js").Column<{starts_at: string | null}>} */
  const from = [t("from"), ({ starts_at }) => starts_at && formatTime(starts_at)];
  const invitations = table(t("invitations"), /** @type {import("./table.js").Column<Invitation>[]} */ ([
    [t("buyer"), ({ buyer_id }) => buyerLink(buyer_id)],
    from,
    [t("actions"), ({ buyer_id }) => removeButton(path, "uninvite", buyer_id)],
  ]), t("noInvitations"));
  const codes = table(t("codes"), /** @type {import("./table.js").Column<Code>[]} */ ([
    [t("code"), ({ code }) => long(code)],
    [t("usesTaken"), ({ used, uses }) => `${formatCount(used)} / ${formatCount(uses)}`],
    from,
    [t("actions"), ({ code }) => removeButton(path, "removeCodes", code)],
  ]), t("noCodes"));
  const query = (/** @type {string} */ q) => ({ q });
  return [
    card(t("presale"), counts, h("div", { class: "tools" }, ...buttons)),
    searchPanel({ title: t("invitations"), path: `${path}/invitations`, query, member: "invitations", rows: invitations, searchLabel: t("buyer"), signal }),
    searchPanel({ title: t("codes"), path: `${path}/codes`, query, member: "codes", rows: codes, searchLabel: t("code"), signal }),
  ];
}
