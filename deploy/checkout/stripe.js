// Stripe Checkout. A payment's reference is the id of its PaymentIntent.

import Stripe from "stripe";
import { addressSetting, Forgery, fromUnits, messageOf, setting, toUnits } from "./common.js";

const MINUTE_MS = 60_000;
const WHOLE = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" ");
const IN_THOUSANDTHS = "BHD JOD KWD OMR TND".split(" ");

/** Stripe counts ISK and UGX in hundredths, although they have none. */
const decimalsOf = (/** @type {string} */ currency) => (WHOLE.includes(currency) ? 0 : IN_THOUSANDTHS.includes(currency) ? 3 : 2);

/** @type {(units: number, currency: string) => string} */
const amountOf = (units, currency) => fromUnits(units, decimalsOf(currency.toUpperCase()));

/** @type {(session: Stripe.Checkout.Session) => import("./types.js").Page} */
const pageOf = ({ id, url, metadata, expires_at }) => ({ key: metadata?.seckill_order ?? "", id, url: url ?? "", endsAt: expires_at * 1000 });

/** @type {(refund: Stripe.Refund) => import("./types.js").Refund} */
const refundOf = ({ id, amount, currency, metadata, status, created }) => ({
  ref: id, amount: amountOf(amount, currency), refundId: metadata?.seckill_refund, hasFailed: status === "failed" || status === "canceled",
  madeBy: new Date((created + 1) * 1000).toISOString(),
});

/** @returns {import("./types.js").Provider | undefined} */
export function stripe() {
  if (!process.env.STRIPE_SECRET_KEY && !process.env.STRIPE_WEBHOOK_SECRET) return undefined;
  const webhookSecret = setting("STRIPE_WEBHOOK_SECRET");
  const endpoint = addressSetting("STRIPE_ENDPOINT", "https://api.stripe.com");
  const protocol = endpoint.protocol === "http:" ? "http" : "https";
  const api = new Stripe(setting("STRIPE_SECRET_KEY"), {
    apiVersion: "2026-12-16.endive", timeout: 20_000, telemetry: false,
    protocol, host: endpoint.hostname, port: endpoint.port || (protocol === "http" ? 80 : 443),
  });

  /** @param {string} paymentRef */
  async function refunds(paymentRef) {
    const found = await api.refunds.list({ payment_intent: paymentRef, limit: 100 }).autoPagingToArray({ limit: 10_000 });
    return found.reverse().map(refundOf);
  }

  /**
   * Notices come in any order, so this goes by what is true now.
   * @param {Stripe.Refund} refund
   */
  async function refundedPayment(refund) {
    const { refundId, hasFailed } = refundOf(refund);
    if (!refund.payment_intent || (refundId && !hasFailed)) return undefined;
    const { id, metadata, amount_received, currency } = await api.paymentIntents.retrieve(String(refund.payment_intent));
    if (!metadata.seckill_order) return undefined;
    return { key: metadata.seckill_order, ref: id, amount: amountOf(amount_received, currency), currency: currency.toUpperCase(), refunds: await refunds(id) };
  }

  /** @param {Stripe.Checkout.Session} session */
  function paidSession({ metadata, payment_status, payment_intent, amount_total, currency }) {
    if (!metadata?.seckill_order || payment_status !== "paid" || amount_total === null || !currency) return undefined;
    return { key: metadata.seckill_order, ref: String(payment_intent), amount: amountOf(amount_total, currency), currency: currency.toUpperCase(), refunds: [] };
  }

  return {
    name: "stripe",
    callsPerSecond: 22,
    isBusy: (error) => error instanceof Stripe.errors.StripeError && error.statusCode === 429,
    takes: () => true,
    paymentRefs: /^pi_/,

    // A session lasts from 30 minutes to 24 hours.
    async open({ key, title, amount, currency, endsAt }, wayBack) {
      const lifeMs = Math.min(Math.max(endsAt - Date.now(), 35 * MINUTE_MS), 23 * 60 * MINUTE_MS);
      const metadata = { seckill_order: key };
      return pageOf(await api.checkout.sessions.create({
        mode: "payment", metadata, payment_intent_data: { metadata }, success_url: wayBack, cancel_url: wayBack,
        expires_at: Math.ceil((Date.now() + lifeMs) / 1000),
        line_items: [{ quantity: 1, price_data: { currency: currency.toLowerCase(), unit_amount: toUnits(amount, decimalsOf(currency)), product_data: { name: title } } }],
      }));
    },
    async close({ id }) {
      await api.checkout.sessions.expire(id).catch((error) => {
        if (!(error instanceof Stripe.errors.StripeInvalidRequestError)) throw error;
      });
    },
    async pages() {
      const open = [];
      for await (const session of api.checkout.sessions.list({ status: "open", limit: 100 })) open.push(pageOf(session));
      return open;
    },

    async read(body, headers) {
      let event;
      try {
        event = api.webhooks.constructEvent(body, headers["stripe-signature"] ?? "", webhookSecret);
      } catch (error) {
        throw new Forgery(messageOf(error).split("\n")[0]);
      }
      switch (event.type) {
        case "checkout.session.completed":
        case "checkout.session.async_payment_succeeded":
          return paidSession(event.data.object);
        case "refund.created":
        case "refund.updated":
        case "refund.failed":
          return refundedPayment(event.data.object);
      }
    },
    thanks: "ok",

    refunds,
    // The key stops a twin for a day. After that, the id in the metadata does.
    async refund({ refundId, paymentRef, amount, currency }) {
      return refundOf(await api.refunds.create(
        { payment_intent: paymentRef, amount: toUnits(amount, decimalsOf(currency)), metadata: { seckill_refund: refundId } },
        { idempotencyKey: `seckill-${paymentRef}-${refundId}` },
      ));
    },
  };
}
