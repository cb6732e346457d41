// Alipay's payment page, for prices in yuan. A payment's reference is Alipay's trade number.

import { createPrivateKey, createPublicKey } from "node:crypto";
// package.json holds the SDK's urllib back, since later ones do not load on Debian 12's Node.
import { AlipayRequestError, AlipaySdk } from "alipay-sdk";
import { addressSetting, Forgery, fromUnits, setting, toUnits } from "./common.js";

const MINUTE_MS = 60_000;
const OUR_REFUND = "seckill_";

const inYuan = (/** @type {string} */ amount) => fromUnits(toUnits(amount, 2), 2);
const inBeijing = (/** @type {number} */ ms) => new Date(ms + 8 * 60 * MINUTE_MS).toISOString().slice(0, 19).replace("T", " ");

/** @type {(error: unknown, ...codes: string[]) => boolean} */
const hasCode = (error, ...codes) => error instanceof AlipayRequestError && codes.includes(error.code ?? "");

/**
 * A refund's number is unique only within its trade.
 * @type {(tradeNo: string, number: string, amount: string) => import("./types.js").Refund}
 */
const refundOf = (tradeNo, number, amount) => ({
  ref: `${tradeNo}/${number}`, amount, refundId: number.startsWith(OUR_REFUND) ? number.slice(OUR_REFUND.length) : undefined, hasFailed: false,
});

/** @returns {import("./types.js").Provider | undefined} */
export function alipay() {
  if (!process.env.ALIPAY_APP_ID && !process.env.ALIPAY_PRIVATE_KEY) return undefined;
  const appId = setting("ALIPAY_APP_ID");
  const notifyUrl = addressSetting("ALIPAY_NOTIFY_URL").href;
  const endpoint = addressSetting("ALIPAY_ENDPOINT", "https://openapi.alipay.com").origin;
  const api = new AlipaySdk({
    appId, endpoint, gateway: `${endpoint}/gateway.do`, timeout: 20_000,
    keyType: "PKCS8", privateKey: setting("ALIPAY_PRIVATE_KEY"), alipayPublicKey: setting("ALIPAY_PUBLIC_KEY"),
  });
  try {
    createPrivateKey(api.config.privateKey);
    createPublicKey(api.config.alipayPublicKey);
  } catch {
    throw new Error("ALIPAY_PRIVATE_KEY must be the app's key in PKCS #8, and ALIPAY_PUBLIC_KEY Alipay's public key");
  }

  /** @type {(action: string, body: Record<string, string>) => Promise<Record<string, string>>} */
  const call = async (action, body) => (await api.curl("POST", `/v3/alipay/trade/${action}`, { body })).data;

  /**
   * An answer to a refund does not say that the money has gone, and a notice gives only the sum of all refunds.
   * @type {(tradeNo: string, number: string) => Promise<import("./types.js").Refund>}
   */
  async function findRefund(tradeNo, number) {
    const found = await call("fastpay/refund/query", { trade_no: tradeNo, out_request_no: number });
    if (found.refund_status !== "REFUND_SUCCESS") throw new Error(`Alipay has not made refund ${number} of trade ${tradeNo}`);
    return refundOf(tradeNo, number, found.refund_amount);
  }

  return {
    name: "alipay",
    callsPerSecond: 100,
    isBusy: (error) => error instanceof AlipayRequestError && error.responseHttpStatus === 429,
    takes: (currency) => currency === "CNY",
    paymentRefs: /^[0-9]{16,64}$/,

    // A trade lasts from a minute to 15 days. One that has ended cannot be opened again, so its
    // number changes with the hold's end.
    async open({ key, title, amount, endsAt: holdEndsAt }, wayBack) {
      const id = `${key}_${Math.floor(holdEndsAt / 1000).toString(36)}`;
      const endsAt = Date.now() + Math.min(Math.max(holdEndsAt - Date.now(), 1.5 * MINUTE_MS), 14 * 24 * 60 * MINUTE_MS);
      const url = api.pageExecute("alipay.trade.page.pay", "GET", {
        notifyUrl, returnUrl: wayBack, timestamp: inBeijing(Date.now()),
        bizContent: {
          out_trade_no: id, product_code: "FAST_INSTANT_TRADE_PAY", total_amount: inYuan(amount),
          subject: title.replace(/[/=&]/g, " "), time_expire: inBeijing(endsAt),
        },
      });
      return { key, id, url, endsAt };
    },
    // There is no trade until the buyer has signed in on the page.
    async close({ id }) {
      await call("close", { out_trade_no: id }).catch((error) => {
        if (!hasCode(error, "ACQ.TRADE_NOT_EXIST", "ACQ.TRADE_STATUS_ERROR", "ACQ.REASON_ILLEGAL_STATUS", "ACQ.REASON_TRADE_STATUS_INVALID")) throw error;
      });
    },
    pages: async () => [],

    // Alipay signs the notices of all its merchants with one key. A trade that is refunded whole is closed.
    async read(body) {
      const notice = Object.fromEntries(new URLSearchParams(body.toString()));
      if (notice.sign_type !== "RSA2" || !api.checkNotifySignV2(notice)) throw new Forgery("the signature is wrong");
      if (notice.app_id !== appId) throw new Forgery("it is for another app");
      const isRefund = Boolean(notice.gmt_refund && notice.out_biz_no);
      if (!isRefund && notice.trade_status !== "TRADE_SUCCESS" && notice.trade_status !== "TRADE_FINISHED") return undefined;
      return {
        key: notice.out_trade_no.replace(/_[^_]*$/, ""), ref: notice.trade_no, amount: notice.total_amount, currency: "CNY",
        refunds: isRefund ? [{ ...(await findRefund(notice.trade_no, notice.out_biz_no)), madeBy: `${notice.gmt_refund}+08` }] : [],
      };
    },
    thanks: "success",

    refunds: async () => [],
    async refund({ refundId, paymentRef, amount }) {
      const number = OUR_REFUND + refundId;
      const { fund_change } = await call("refund", { trade_no: paymentRef, out_request_no: number, refund_amount: inYuan(amount) });
      return fund_change === "Y" ? refundOf(paymentRef, number, amount) : findRefund(paymentRef, number);
    },
  };
}
