// Actions on a sale that carry what the operator saw. If that is no longer so, the database does
// nothing, and the dialog shows what has changed before it asks again.

import { fill, h } from "/common/dom.js";
import { t as shared } from "/common/words.js";
import { askFor } from "./inputs.js";
import { describeEdits, valuesOf } from "./settings.js";
import { t } from "./words.js";

/**
 * @typedef {object} Action
 * @property {(seen: Seen) => import("/common/dom.js").Child[]} explain what it will do
 * @property {(seen: Seen, headers: Record<string, string>, changes: import("./inputs.js").Values) => Promise<Reply | import("/common/widgets.js").Complaint | void>} send
 */

/**
 * @param {string} title
 * @param {Seen} seen
 * @param {Action & Pick<import("./inputs.js").Question, "action" | "fields">} action
 */
export function askAbout(title, seen, { explain, send, ...question }) {
  const intro = h("div", { class: "intro" }, ...explain(seen));
  return askFor(title, {
    ...question,
    intro,
    values: valuesOf(seen),
    async send(changes, rebase) {
      const refusal = await send(seen, { "If-Match": seen.etag }, changes);
      if (typeof refusal !== "object" || !("status" in refusal) || refusal.status !== 412) return refusal;
      const before = seen;
      seen = { ...refusal.body.sale, etag: refusal.etag };
      fill(intro, ...explain(seen));
      rebase(valuesOf(seen));
      const state = seen.state === before.state ? [] : [`${t("state")}: ${shared(`state.${before.state}`)} → ${shared(`state.${seen.state}`)}`];
      return [t("saleChanged"), ...state, ...describeEdits(before, seen)].join("\n");
    },
  });
}
