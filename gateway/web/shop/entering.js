// When a buyer must enter a sale's line instead of buying, and entering it.

import { isToCome, stateNow } from "./clock.js";
import { passGate } from "./gate.js";
import { asChange } from "./outcome.js";
import { insist } from "./send.js";
import { standingIn } from "./standing.js";
import { t } from "./words.js";

/**
 * A draw and a room take entries from the first, a waiting list from its opening.
 * @param {Sale} sale
 */
function takesEntries(sale) {
  if (sale.allocation === "first_come" || ["ended", "paused"].includes(stateNow(sale))) return false;
  const isInvitedLater = sale.invite_only && isToCome(sale.invited_at) && Date.parse(sale.invited_at ?? "") > (Date.parse(sale.opens_at ?? "") || 0);
  return !isInvitedLater && (sale.allocation !== "waitlist" || !isToCome(sale.opens_at));
}

/**
 * @param {Sale} sale
 * @param {Entry[]} entries the buyer's
 * @param {number} [quantity]
 * @param {string} [lastResult] an answer is newer than the public figures
 */
export function mustEnter(sale, entries, quantity = 1, lastResult = "") {
  const state = stateNow(sale);
  if (!takesEntries(sale) || (sale.is_presale && state === "open")) return false;
  if (sale.allocation === "room") return state !== "sold_out" && !entries.some((entry) => entry.state === "admitted");
  if (lastResult === "no_line") return false;
  // At the opening, the last poll does not know yet that the line comes first.
  const isLineFirst = sale.line_first || ((sale.line_first === null || sale.state === "scheduled") && sale.waiting > 0);
  return state !== "open" || isLineFirst || quantity > sale.available || ["entry_required", "sold_out", "insufficient_stock"].includes(lastResult);
}

/** @param {Sale} sale */
export function enterLabel(sale) {
  if (sale.allocation === "room") return t("enterRoom");
  return t(sale.allocation === "draw" && isToCome(sale.opens_at) ? "enterDraw" : "enterList");
}

/**
 * Entering twice is entering once, and whatever the answer, the buyer's standing says what is so.
 * @param {Sale} sale a member, or the whole for a room or for any member
 * @param {number} quantity
 * @returns {Promise<Outcome>}
 */
export async function enter(sale, quantity) {
  const passage = await passGate(sale, "enter");
  if (passage.result !== "ok") return passage;
  const outcome = await insist("PUT", `/v1/sales/${sale.sale_id}/entry`, { body: { quantity, token: passage.token } });
  const reading = standingIn(sale.group_id ?? sale.sale_id).refresh();
  if (outcome.result === "entered") await reading;
  return asChange(outcome);
}
