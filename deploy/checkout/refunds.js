// Pays out the refunds that are due.
//
// The provider is first asked what it has already refunded. So a refund whose answer was lost, or that
// somebody has just made by hand, is written down and not made again.

import { log, messageOf, pacer } from "./common.js";

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 3_600_000;

/**
 * Returns one round of that work.
 * @param {import("./types.js").Provider} provider
 * @param {import("./ledger.js").Ledger} ledger
 */
export function refundPayer(provider, ledger) {
  const listInTurn = pacer(provider);
  const refundInTurn = pacer(provider);
  /** @type {Map<string, {pauseMs: number, until: number}>} by the payment's reference */
  const troubles = new Map();

  /** @param {import("./ledger.js").PaymentId} payment */
  async function payOut(payment) {
    const { paymentRef } = payment;
    try {
      await ledger.recordRefunds(payment, await listInTurn(() => provider.refunds(paymentRef)));
      for (const due of await ledger.refundsDue(paymentRef)) {
        await ledger.recordRefunds(payment, [await refundInTurn(() => provider.refund(due))]);
      }
      troubles.delete(paymentRef);
    } catch (error) {
      const pauseMs = Math.min(2 * (troubles.get(paymentRef)?.pauseMs ?? 0) || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
      troubles.set(paymentRef, { pauseMs, until: Date.now() + pauseMs });
      log(`a refund of payment ${paymentRef} has to wait ${pauseMs / 1000} s: ${messageOf(error)}`);
    }
  }

  return async () => {
    for (const [paymentRef, { until }] of troubles) if (until + LONGEST_PAUSE_MS < Date.now()) troubles.delete(paymentRef);
    const resting = [...troubles].filter(([, { until }]) => until > Date.now()).map(([paymentRef]) => paymentRef);
    await Promise.all((await ledger.paymentsOwed(provider.paymentRefs, resting)).map(payOut));
  };
}
