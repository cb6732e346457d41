// Sends a change that is safe to repeat, until it has an answer or the tries run out.

import { backOff, isTransient } from "./load.js";
import { outcomeOf } from "./outcome.js";
import { requestOwn, session } from "./session.js";

const MAX_ATTEMPTS = 4;

/**
 * Whether the reply leaves it open that this very attempt changed something.
 * @param {Reply} reply
 */
export const mayHaveActed = (reply) => isTransient(reply) && reply.status !== 429 && !["overloaded", "error"].includes(reply.body.result);

/**
 * @param {string} method
 * @param {string} path
 * @param {import("/common/api.js").RequestOptions} [options]
 * @returns {Promise<Outcome>} with the result "unknown" if any attempt may have acted unanswered
 */
export async function insist(method, path, options) {
  const buyerId = session.buyer?.buyer_id;
  let inDoubt = false;
  for (let attempt = 1; ; attempt++) {
    const reply = await requestOwn(method, path, options);
    const outcome = outcomeOf(reply);
    const isFromTheSale = !isTransient(reply) && !["signed_out", "unauthorized", "failed"].includes(outcome.result);
    if (isFromTheSale) return outcome;
    inDoubt ||= mayHaveActed(reply);
    // After a 429, trying again at once would only use up more of the buyer's attempts.
    const isWorthRetrying = isTransient(reply) && !["rate_limited", "error"].includes(outcome.result) && attempt < MAX_ATTEMPTS;
    if (isWorthRetrying) await backOff(reply, attempt - 1);
    // A refusal that did not reach the sale says nothing about an earlier attempt.
    if (!isWorthRetrying || session.buyer?.buyer_id !== buyerId) return inDoubt ? { result: "unknown" } : outcome;
  }
}

/**
 * Gives up the buyer's own hold, or takes one that costs nothing.
 * @param {Pick<Order, "sale_id" | "order_id">} order
 * @param {"cancel" | "confirm"} change
 * @returns {Promise<Outcome>} with the order's `state`, if the shop answered
 */
export const changeOrder = ({ sale_id, order_id }, change) => insist("POST", `/v1/sales/${sale_id}/orders/${order_id}/${change}`);
