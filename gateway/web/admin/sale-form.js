// Creates or edits a sale or a group. An edit sends only the fields that the operator changed.

import { h } from "/common/dom.js";
import { change } from "./backend.js";
import { askFor } from "./inputs.js";
import { askAbout } from "./seen.js";
import { SETTINGS, settingsOf } from "./settings.js";
import { isDrawnAtOnce, linkTo, pathOf, roleOf } from "./subject.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

/**
 * @param {import("./inputs.js").Values} changes
 * @param {"details" | "merge_details"} member that takes the keys of the details
 */
function bodyOf(changes, member) {
  /** @type {Record<string, any>} */
  const body = {};
  for (const { name, inDetails } of SETTINGS.filter((setting) => setting.name in changes)) {
    (inDetails ? (body[member] ??= {}) : body)[name] = changes[name];
  }
  return body;
}

/** Returns what objects, once, to a draw that nobody could enter. */
function drawWarning() {
  let isSaid = false;
  return (/** @type {Parameters<typeof isDrawnAtOnce>[0]} */ terms) => {
    if (isSaid || !isDrawnAtOnce(terms)) return;
    isSaid = true;
    return { field: "starts_at", text: `${t("drawnAtOnce")} ${t("repeatIfMeant")}` };
  };
}

/**
 * @param {Role} role
 * @param {Group} [group] that a member joins, whose page stays open for the next member
 */
export function create(role, group) {
  const warn = drawWarning();
  return askFor(t(`new.${role}`), {
    action: t(`create.${role}`),
    fields: settingsOf(role),
    values: { ...Object.fromEntries(SETTINGS.map(({ name, initial }) => [name, initial])), per_buyer: group?.per_buyer ?? 1, currency: group?.currency },
    async send(changes) {
      const warning = warn(changes);
      if (warning) return warning;
      const reply = await change("POST", role === "group" ? "/groups" : "/sales", { body: { ...bodyOf(changes, "details"), group_id: group?.group_id ?? changes.group_id } });
      if (!reply.ok) return reply;
      toast(t("created", { name: reply.body.name }));
      if (!group) location.hash = linkTo(reply.body);
    },
  });
}

/**
 * @param {Seen} sale
 * @param {string[]} [names] of the settings, if not all
 */
export function editSale(sale, names) {
  const warn = drawWarning();
  return askAbout(t("editSale", { name: sale.name }), sale, {
    action: t("save"),
    fields: settingsOf(roleOf(sale)).filter(({ name, fixed }) => names?.includes(name) ?? !fixed),
    explain: ({ state }) => [!names && state === "ended" && h("p", { class: "notice warn" }, t("reopens"))],
    async send(seen, headers, changes) {
      if (Object.keys(changes).length === 0) return;
      const warning = ("allocation" in changes || "starts_at" in changes) && warn({ ...seen, ...changes });
      if (warning) return warning;
      const reply = await change("PATCH", pathOf(seen), { headers, body: bodyOf(changes, "merge_details") });
      if (!reply.ok) return reply;
      toast(t(seen.state === "ended" && reply.body.state !== "ended" ? "reopened" : "saved"));
    },
  });
}
