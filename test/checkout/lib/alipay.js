// As much of Alipay as the checkout uses, with the limits that Alipay documents.

import { generateKeyPairSync, randomInt, sign, verify } from "node:crypto";
import { demand, paymentPage, PretendProvider, Refusal } from "./provider.js";

const newKeys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const fromBeijing = (text) => Date.parse(`${text.replace(" ", "T")}+08:00`);
const inFen = (yuan) => (demand(/^\d{1,9}(\.\d{1,2})?$/.test(yuan), "ACQ.INVALID_PARAMETER"), Math.round(yuan * 100));
const sorted = (fields) => Object.keys(fields).sort().map((name) => `${name}=${fields[name]}`).join("&");

export class PretendAlipay extends PretendProvider {
  appId = "2021000000000001";
  trades = [];
  /** Sees each call, such as "refund", before it is answered. */
  after = () => {};
  #app = newKeys();
  #own = newKeys();

  /** The keys are bare base64, as Alipay's console and key tool show them. */
  get settings() {
    return {
      ALIPAY_ENDPOINT: this.url, ALIPAY_APP_ID: this.appId,
      ALIPAY_PRIVATE_KEY: this.#app.privateKey.export({ type: "pkcs8", format: "der" }).toString("base64"),
      ALIPAY_PUBLIC_KEY: this.#own.publicKey.export({ type: "spki", format: "der" }).toString("base64"),
    };
  }

  #sign = (text) => sign("sha256", Buffer.from(text), this.#own.privateKey).toString("base64");
  #check = (text, signature) => demand(verify("sha256", Buffer.from(text), this.#app.publicKey, Buffer.from(signature, "base64")), "invalid-signature", 401);

  async handle(request, url, body) {
    try {
      if (url.pathname === "/gateway.do") return this.#page(request.method, this.tradeAt(url));
      const [, terms, signature] = /^ALIPAY-SHA256withRSA (.*),sign=(.*)$/.exec(request.headers.authorization);
      this.#check(`${terms}\n${request.method}\n${url.pathname}\n${body}\n`, signature);
      const call = url.pathname.replace("/v3/alipay/trade/", "");
      const text = JSON.stringify(this.#make(call, JSON.parse(body)));
      await this.after(call);
      return { body: text, headers: { "alipay-timestamp": "1", "alipay-nonce": "2", "alipay-signature": this.#sign(`1\n2\n${text}\n`) } };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: JSON.stringify({ code: error.code, message: error.code }) };
    }
  }

  /** The buyer opens the page and signs in, which makes the trade. */
  tradeAt(url) {
    const { sign: signature, ...fields } = Object.fromEntries(new URL(url).searchParams);
    this.#check(sorted(fields), signature);
    const { out_trade_no, total_amount, subject, time_expire, product_code } = JSON.parse(fields.biz_content);
    const known = this.trades.find((trade) => trade.out_trade_no === out_trade_no);
    if (known) return known;

    const lifeMs = fromBeijing(time_expire) - fromBeijing(fields.timestamp);
    demand(fields.app_id === this.appId && fields.method === "alipay.trade.page.pay" && product_code === "FAST_INSTANT_TRADE_PAY", "invalid-method");
    demand(/^\w{1,64}$/.test(out_trade_no) && /^[^/=&]{1,256}$/.test(subject) && inFen(total_amount) > 0, "ACQ.INVALID_PARAMETER");
    demand(lifeMs >= 60_000 && lifeMs <= 15 * 86_400_000, "ACQ.INVALID_PARAMETER");
    const trade_no = `2030112722001${randomInt(1e14, 2e14)}`;
    this.trades.push({ ...fields, out_trade_no, trade_no, total_amount, subject, endsAt: fromBeijing(time_expire), status: "WAIT_BUYER_PAY", refunds: new Map() });
    return this.trades.at(-1);
  }

  #page(method, trade) {
    if (method === "GET" || trade.status !== "WAIT_BUYER_PAY") return paymentPage(trade.subject, `${trade.total_amount} CNY`, trade.status === "WAIT_BUYER_PAY");
    this.pay(trade);
    return { status: 303, headers: { location: trade.return_url } };
  }

  #make(call, { trade_no, out_trade_no, out_request_no, refund_amount }) {
    const trade = this.trades.find((known) => known.trade_no === trade_no || known.out_trade_no === out_trade_no);
    demand(trade, "ACQ.TRADE_NOT_EXIST");
    const earlier = trade.refunds.get(out_request_no);
    switch (call) {
      case "close":
        demand(trade.status === "WAIT_BUYER_PAY", "ACQ.TRADE_STATUS_ERROR");
        trade.status = "TRADE_CLOSED";
        this.#tell(trade);
        return { out_trade_no };
      case "refund":
        demand(!earlier || inFen(earlier) === inFen(refund_amount), "ACQ.DISCORDANT_REPEAT_REQUEST");
        if (!earlier) this.refund(trade, out_request_no, refund_amount);
        return { trade_no, fund_change: earlier ? "N" : "Y" };
      case "fastpay/refund/query":
        return earlier ? { trade_no, out_request_no, refund_amount: earlier, refund_status: "REFUND_SUCCESS" } : {};
    }
    throw new Refusal(404, "invalid-method");
  }

  #tell({ app_id, out_trade_no, trade_no, total_amount, subject, status, notify_url }, more) {
    return this.notify({ notify_url, fields: { notify_type: "trade_status_sync", app_id, out_trade_no, trade_no, total_amount, subject, trade_status: status, ...more } });
  }

  // What buyers and the shop's staff do. Each returns its notice.

  pay(trade) {
    demand(trade.status === "WAIT_BUYER_PAY", "ACQ.TRADE_STATUS_ERROR");
    trade.status = "TRADE_SUCCESS";
    return this.#tell(trade);
  }

  refund(trade, number, amount) {
    const fen = [...trade.refunds.values(), amount].reduce((sum, yuan) => sum + inFen(yuan), 0);
    demand(trade.status === "TRADE_SUCCESS" && /^\w{1,64}$/.test(number), "ACQ.TRADE_STATUS_ERROR");
    demand(fen <= inFen(trade.total_amount), "ACQ.REFUND_AMT_NOT_EQUAL_TOTAL");
    trade.refunds.set(number, amount);
    if (fen === inFen(trade.total_amount)) trade.status = "TRADE_CLOSED";
    return this.#tell(trade, { out_biz_no: number, refund_fee: (fen / 100).toFixed(2), gmt_refund: "2030-11-27 09:00:00.000" });
  }

  /** Resolves to 200 only if the answer is "success". `signed` and `forged` change fields before and after signing. */
  async post({ notify_url, fields }, { signed, forged } = {}) {
    const body = new URLSearchParams({ ...fields, ...signed, sign: this.#sign(sorted({ ...fields, ...signed })), sign_type: "RSA2", ...forged });
    const answer = await fetch(notify_url, { method: "POST", body });
    return (await answer.text()) === "success" || !answer.ok ? answer.status : 0;
  }
}
