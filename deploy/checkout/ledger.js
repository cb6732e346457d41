// All that the checkout asks of the database. Each call is one statement, needs only settle access,
// and is safe to repeat.

import { createHash, timingSafeEqual } from "node:crypto";
import pg from "pg";
import { log, messageOf } from "./common.js";

/** @import { Bill, Due, Payment, Refund } from "./types.js" */
/** @typedef {{saleId: string, orderId: string, paymentRef: string}} PaymentId */

const TIMEOUT_MS = 30_000;
const MAX_TITLE = 120;

/** For an order of a sale without holds. */
const PAGE_LIFE_MS = 3_600_000;

/**
 * A payment's key ends in two marks, which tell this shop's from another's on the same account. That of
 * the order's token outlasts a change of address, and that of the shop's address outlasts the sale.
 */
const MARK_LENGTH = 7;

const PAYMENT_ID = `sale_id AS "saleId", order_id AS "orderId", payment_ref AS "paymentRef"`;

/** A refund that has failed would fail again, and a stray's goods may have been sent. Both are an operator's business. */
const OURS_TO_PAY = "state = 'due' AND failures = 0 AND reason <> 'no_order' AND amount > 0";

const PAYABLE = "coalesce(b.to_pay > 0, b.state = 'held') AND coalesce(b.expires_at > now(), true)";

const isId = (/** @type {string} */ text) => /^-?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);

/** @param {string} key */
function idsIn(key) {
  const [, saleId = "", orderId = ""] = key.replace("n", "-").split("_");
  return [saleId, orderId];
}

export class Ledger {
  #pool;
  #shopMark;

  /**
   * @param {string} address a postgresql:// URI, or empty for the PG* variables
   * @param {URL} shopUrl
   */
  constructor(address, shopUrl) {
    this.#shopMark = createHash("sha256").update(shopUrl.href).digest("hex").slice(0, MARK_LENGTH);
    if (address && !/^postgres(ql)?:\/\//.test(address)) throw new Error("CHECKOUT_DATABASE must be a postgresql:// URI");
    this.#pool = new pg.Pool({
      connectionString: address, max: 8, application_name: "seckill-checkout", connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS,
    });
    this.#pool.on("error", (error) => log(`a database connection was lost: ${messageOf(error)}`));
  }

  /** @type {(sql: string, ...values: unknown[]) => Promise<any[]>} */
  async #rows(sql, ...values) {
    return (await this.#pool.query(sql, values)).rows;
  }

  /** @type {(name: string, ...values: unknown[]) => Promise<string | null>} */
  async #call(name, ...values) {
    return (await this.#rows(`SELECT ${name}(${values.map((_, index) => `$${index + 1}`)}) AS result`, ...values))[0].result;
  }

  /**
   * What a pay link is for. A wrong link and an order that cannot be paid both give nothing.
   * @type {(saleId: string, orderId: string, token: string) => Promise<Bill | undefined>}
   */
  async bill(saleId, orderId, token) {
    if (!isId(saleId) || !isId(orderId) || !/^[0-9a-f]{32}$/.test(token)) return undefined;
    const [bill] = await this.#rows(`
      SELECT b.sale_id, b.order_id, b.name, b.to_pay, b.currency, extract(epoch FROM b.expires_at - now()) * 1000 AS left_ms,
             seckill_pay_token($1, $2) AS token, seckill_pay_token(b.sale_id, b.order_id) AS first_token
      FROM seckill_bill($1, $2) b WHERE ${PAYABLE}`, saleId, orderId);
    if (!bill || !timingSafeEqual(Buffer.from(token), Buffer.from(bill.token))) return undefined;
    if (bill.to_pay === null || !bill.currency) throw new Error("it has no price or no currency");
    return {
      key: `sk_${bill.sale_id.replace("-", "n")}_${bill.order_id}_${bill.first_token.slice(0, MARK_LENGTH)}${this.#shopMark}`,
      title: [...bill.name].slice(0, MAX_TITLE).join(""),
      amount: bill.to_pay, currency: bill.currency.toUpperCase(), endsAt: Date.now() + Number(bill.left_ms ?? PAGE_LIFE_MS),
    };
  }

  /** @type {(key: string, byMs: number) => Promise<void>} */
  async extend(key, byMs) {
    await this.#rows(`SELECT seckill_extend(sale_id, order_id, expires_at + $3::float8 * interval '1 ms')
                      FROM seckill.orders WHERE sale_id = $1 AND order_id = $2 AND state = 'held'`, ...idsIn(key), byMs);
  }

  /**
   * Nearly all of them are live holds, for which no bill need be drawn up.
   * @param {string[]} keys
   */
  async stillUnpaid(keys) {
    const ids = keys.map(idsIn);
    const rows = await this.#rows(`
      SELECT key FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS page (key, sale_id, order_id)
      WHERE CASE WHEN order_id IN (SELECT order_id FROM seckill.orders
                                   WHERE sale_id = ANY ($2) AND order_id = ANY ($3) AND state = 'held' AND expires_at > now())
                 THEN true
                 ELSE EXISTS (SELECT FROM seckill_bill(page.sale_id, page.order_id) b WHERE ${PAYABLE}) END`,
    keys, ids.map(([saleId]) => saleId), ids.map(([, orderId]) => orderId));
    return new Set(rows.map(({ key }) => key));
  }

  /**
   * Whether this very order, and not only this shop, has given the key.
   * @param {string} key
   */
  async gave(key) {
    const ids = idsIn(key);
    const token = ids.every(isId) && (await this.#call("seckill_pay_token", ...ids));
    return Boolean(token) && key.includes(`_${ids[1]}_${String(token).slice(0, MARK_LENGTH)}`);
  }

  /**
   * Throws if the provider should tell of it again.
   * @param {Payment} payment
   */
  async record({ key, ref, amount, currency, refunds }) {
    const [saleId, orderId] = idsIn(key);
    let payment = { saleId, orderId, paymentRef: ref };
    const isGiven = await this.gave(key);
    if (!isGiven && !key.endsWith(this.#shopMark)) return log(`payment ${ref} is left alone, since ${key} is no order of this shop`);

    if (!isGiven || (await this.#call("seckill_confirm", saleId, orderId, ref, amount, currency)) === "no_such_order") {
      await this.#recordStray(saleId, orderId, ref, amount, currency);
      // The rest of its basket may still be there.
      [payment] = await this.#rows(`SELECT ${PAYMENT_ID} FROM seckill.payments WHERE payment_ref = $1`, ref);
    }

    // The ledger knows each failure by now, unless the refund went with a dropped sale.
    const misfits = payment ? await this.recordRefunds(payment, refunds) : [];
    for (const refund of refunds) if (refund.hasFailed && !misfits.includes(refund)) await this.#recordStray(saleId, "0", refund.ref, refund.amount, currency);
  }

  /** @type {(saleId: string, orderId: string, ref: string, amount: string, currency: string) => Promise<void>} */
  async #recordStray(saleId, orderId, ref, amount, currency) {
    const answer = await this.#call("seckill_record_stray", saleId, orderId, ref, amount, currency);
    if (answer === "no_such_order") throw new Error(`${ref} of ${amount} ${currency} is for an order of sale ${saleId} that may yet commit`);
  }

  /**
   * The checkout's own come first, or another would be taken to have paid what they did. Returns those that do not fit.
   * @type {(payment: PaymentId, refunds: Refund[]) => Promise<Refund[]>}
   */
  async recordRefunds(payment, refunds) {
    const misfits = [];
    for (const refund of [...refunds.filter(({ refundId }) => refundId), ...refunds.filter(({ refundId }) => !refundId)]) {
      if (!(await this.#recordRefund(payment, refund))) misfits.push(refund);
    }
    return misfits;
  }

  /** @type {(payment: PaymentId, refund: Refund) => Promise<boolean>} */
  async #recordRefund({ saleId, orderId, paymentRef }, { refundId, ref, amount, hasFailed, madeBy }) {
    const own = refundId && (await this.#call(hasFailed ? "seckill_refund_failed" : "seckill_refunded", refundId, ref));

    // What was due may have been paid in another way meanwhile, or lost in a restore. This money has gone all the same.
    if (!own || own === "already_done" || own === "no_such_refund") {
      const result = await this.#call("seckill_record_refund", saleId, orderId, paymentRef, ref, amount, madeBy);
      if (result !== "done") {
        log(`refund ${ref} of ${amount} for payment ${paymentRef} does not fit the ledger: ${result}`);
        return false;
      }
    }
    if (!hasFailed) return true;
    await this.#rows("SELECT seckill_refund_failed(refund_id, refund_ref) FROM seckill.refunds WHERE payment_ref = $1 AND refund_ref = $2", paymentRef, ref);
    log(`refund ${ref} of payment ${paymentRef} has failed, and is left to an operator`);
    return true;
  }

  /**
   * Payments with a refund to pay out.
   * @type {(refs: RegExp, except: string[]) => Promise<PaymentId[]>}
   */
  paymentsOwed(refs, except) {
    return this.#rows(`
      SELECT DISTINCT ON (payment_ref) ${PAYMENT_ID}
      FROM (SELECT * FROM seckill.refunds
            WHERE ${OURS_TO_PAY} AND payment_ref ~ $1 AND payment_ref <> ALL ($2)
            ORDER BY refund_id LIMIT 200) oldest`, refs.source, except);
  }

  /** @type {(paymentRef: string) => Promise<Due[]>} */
  refundsDue(paymentRef) {
    return this.#rows(`
      SELECT refund_id AS "refundId", payment_ref AS "paymentRef", amount, upper(currency) AS currency FROM seckill.refunds
      WHERE payment_ref = $1 AND ${OURS_TO_PAY} ORDER BY refund_id`, paymentRef);
  }
}
