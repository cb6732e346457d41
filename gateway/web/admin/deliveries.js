// The webhooks that do not get through.

import { h } from "/common/dom.js";
import { formatCount, formatTime } from "/common/format.js";
import { actionButton } from "/common/widgets.js";
import { change, complaintAbout } from "./backend.js";
import { askFor } from "./inputs.js";
import { searchPanel } from "./search-panel.js";
import { long, orderLink, saleLink, table } from "./table.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

/** @param {Delivery} delivery */
const pathOf = ({ sale_id, event_id }) => `/sales/${sale_id}/deliveries/${event_id}`;

/** @param {Delivery} delivery */
const kindOf = ({ kind }) => t.find(`event.${kind}`) ?? kind;

/** @param {string} path of one delivery, or of all */
async function retry(path) {
  const reply = await change("POST", `${path}/retry`);
  if (reply.ok) toast(t("retry.done", { count: formatCount(reply.body.deliveries ?? 1) }));
  else toast(complaintAbout(reply), "bad");
}

/** @param {Delivery} delivery */
const skip = (delivery) =>
  askFor(t("skip.question"), {
    action: t("skip.action"),
    intro: h("div", { class: "intro" }, h("p", {}, t("skip.warning", { kind: kindOf(delivery) })), h("pre", { tabindex: 0 }, JSON.stringify(delivery.data, null, 1))),
    async send() {
      const reply = await change("POST", `${pathOf(delivery)}/skip`);
      if (!reply.ok) return reply;
      toast(t("skip.done"));
    },
  });

/** @type {import("./table.js").Column<Delivery>[]} */
const COLUMNS = [
  [t("event"), (delivery) => h("span", {}, kindOf(delivery), h("small", {}, formatTime(delivery.occurred_at)))],
  [t("sale"), (delivery) => saleLink(delivery.sale_id, delivery.data.sale_name)],
  [t("order"), orderLink],
  [t("state"), ({ state, attempts }) => h("span", {}, h("span", { class: state === "failing" ? "badge bad" : "badge" }, t(`delivery.${state}`)),
    attempts > 0 && h("small", {}, t("failuresFact", { count: formatCount(attempts) })))],
  [t("lastError"), (delivery) => long(delivery.last_error)],
  [t("nextTry"), ({ next_attempt_at }) => next_attempt_at && long(formatTime(next_attempt_at))],
  [t("actions"), (delivery) => h("div", { class: "buttons" },
    delivery.state === "failing" && actionButton(t("retry"), () => retry(pathOf(delivery))), actionButton(t("skip"), () => skip(delivery), "danger"))],
];

/** @param {{waiting: number | null, oldest_at: string | null}} queue */
function sumUp({ waiting, oldest_at }) {
  if (waiting === null) return t("noWebhooks");
  return waiting === 0 ? t("allDelivered") : t("waitingEvents", { count: formatCount(waiting), time: formatTime(oldest_at ?? "") });
}

/** @param {AbortSignal} signal */
export const deliveriesPanel = (signal) =>
  searchPanel({
    title: t("inTrouble"),
    path: "/deliveries",
    member: "deliveries",
    rows: table(t("inTrouble"), COLUMNS, t("noTrouble")),
    tool: actionButton(t("retry.all"), () => retry("/deliveries")),
    sumUp,
    signal,
  });
