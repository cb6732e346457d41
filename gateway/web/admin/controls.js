// The buttons that steer a sale or a group: edit, restock, pause or resume, close, delete.

import { newKey } from "/common/api.js";
import { h, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { change, complaintAbout, withQuery } from "./backend.js";
import { askFor } from "./inputs.js";
import { difference } from "./kinds.js";
import { editSale } from "./sale-form.js";
import { askAbout } from "./seen.js";
import { idOf, isGroup, pathOf } from "./subject.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

const DELETE_TIMEOUT_MS = 120_000;

/**
 * A difference, so that a page drawn before the rush cannot undo what was sold since.
 * @type {import("./inputs.js").Field}
 */
const DELTA = {
  name: "delta",
  kind: difference,
  required: true,
  label: ["Units to add", "增加数量"],
  hint: ["A negative number withdraws unsold units.", "填负数可撤回未售出的库存。"],
};

/**
 * A running sale is closed first, so that one slip cannot delete it.
 * @param {Seen} sale
 */
const mayDelete = ({ state }) => state === "ended" || state === "scheduled";

/**
 * The name of a button, which says so if it is about a whole group.
 * @param {Seen} sale
 * @param {"restock" | "close" | "delete"} action
 */
const labelOf = (sale, action) => t(isGroup(sale) ? `${action}.group` : action);

/** @param {Seen} sale */
function restock(sale) {
  const headers = { "Idempotency-Key": newKey() };
  return askFor(labelOf(sale, "restock"), {
    action: labelOf(sale, "restock"),
    fields: [DELTA],
    hasKey: true,
    async send({ delta }) {
      const reply = await change("POST", `${pathOf(sale)}/restock`, { headers, body: { delta } });
      if (!reply.ok) return reply;
      toast(t(delta < 0 ? "withdrawn" : "restocked", { count: formatCount(Math.abs(delta)) }));
    },
  });
}

/** @param {Seen} sale */
async function pauseOrResume(sale) {
  const action = sale.paused ? "resume" : "pause";
  const reply = await change("POST", `${pathOf(sale)}/${action}`);
  if (!reply.ok) toast(complaintAbout(reply), "bad");
  else if (reply.body.state === "ended") toast(t("hasEnded"), "warn");
  else if (action === "resume" && reply.body.state === "paused") toast(t("resume.groupPaused"), "warn");
  else toast(t(`${action}.done`));
}

/** @param {Seen} sale */
function closeSale(sale) {
  return askAbout(t("close.question", { name: sale.name }), sale, {
    action: labelOf(sale, "close"),
    explain: () => [h("p", {}, t(isGroup(sale) ? "close.groupWarning" : "close.warning"))],
    async send(seen, headers) {
      const reply = await change("POST", `${pathOf(seen)}/close`, { headers });
      if (!reply.ok) return reply;
      toast(t("close.done"));
    },
  });
}

/** @param {Seen} sale */
function deleteSale(sale) {
  return askAbout(t("delete.question", { name: sale.name }), sale, {
    action: labelOf(sale, "delete"),
    explain: ({ sold, waiting }) => [
      h("p", {}, t(isGroup(sale) ? "delete.groupWarning" : "delete.warning")),
      h("p", { class: sold ? "notice warn" : "faint" }, sold ? t("delete.sold", { count: formatCount(sold) }) : t("delete.unsold")),
      waiting > 0 && h("p", { class: "notice warn" }, t("delete.waiting", { count: formatCount(waiting) })),
    ],
    async send(seen, headers) {
      if (!mayDelete(seen)) return t("delete.running");
      const path = withQuery(pathOf(seen), { if_state: seen.state, if_sold: seen.sold, if_waiting: seen.waiting });
      const reply = await change("DELETE", path, { headers, timeoutMs: DELETE_TIMEOUT_MS });
      if (!reply.ok) return reply;
      toast(t("delete.done"));
      location.hash = "#/";
    },
  });
}

/**
 * @param {Seen} sale
 * @returns {SeenPart}
 */
export function saleControls(sale) {
  const pause = actionButton("", () => pauseOrResume(sale));
  const close = actionButton(labelOf(sale, "close"), () => closeSale(sale), "danger");
  const drop = actionButton(labelOf(sale, "delete"), () => deleteSale(sale), "danger");
  const edit = actionButton(t("edit"), () => editSale(sale));
  const supply = sale.stock !== null && sale.units_owner_id !== idOf(sale) && actionButton(labelOf(sale, "restock"), () => restock(sale));
  return {
    element: h("div", { class: "buttons" }, edit, supply, pause, close, drop),
    update(latest) {
      sale = latest;
      setText(pause, t(sale.paused ? "resume" : "pause"));
      close.hidden = sale.state === "ended";
      pause.hidden = close.hidden && !sale.paused;
      drop.hidden = !mayDelete(sale);
    },
  };
}
