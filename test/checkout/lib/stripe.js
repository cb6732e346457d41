// As much of Stripe as the checkout uses, with the limits that Stripe documents. The demo uses it too.

import { createHmac, randomBytes } from "node:crypto";
import { demand, paymentPage, PretendProvider, Refusal } from "./provider.js";

const VERSION = "2026-12-16.endive";
const CALLS_PER_SECOND = 25;

const newId = (prefix) => `${prefix}_${randomBytes(12).toString("hex")}`;
const now = () => Math.floor(Date.now() / 1000);
const json = (value, status = 200) => ({ status, headers: { "content-type": "application/json" }, body: JSON.stringify(value) });
const list = (data) => ({ object: "list", data: data.reverse(), has_more: false });

/** The members of a form whose names are `prefix[...]`. */
const membersOf = (form, prefix) => Object.fromEntries(
  [...form].filter(([name]) => name.startsWith(`${prefix}[`)).map(([name, value]) => [name.slice(prefix.length + 1, -1), value]));

function checkedAmount(text, currency) {
  demand(/^[1-9]\d{0,7}$/.test(text), "amount_invalid");
  demand(!["isk", "ugx"].includes(currency) || text.endsWith("00"), "amount_invalid");
  demand(!["bhd", "jod", "kwd", "omr", "tnd"].includes(currency) || text.endsWith("0"), "amount_invalid");
  return Number(text);
}

export class PretendStripe extends PretendProvider {
  secretKey = newId("sk_test");
  webhookSecret = newId("whsec");
  noticeUrl;
  sessions = [];
  intents = [];
  refunds = [];
  /** The answers that idempotency keys replay. A day later it is empty. */
  keys = new Map();
  /** Sees each call, such as "POST /v1/refunds", before it is made and before it is answered. */
  before = () => {};
  after = () => {};
  #recentCalls = new Map();

  get settings() {
    return { STRIPE_ENDPOINT: this.url, STRIPE_SECRET_KEY: this.secretKey, STRIPE_WEBHOOK_SECRET: this.webhookSecret };
  }

  async handle(request, url, body) {
    const [id] = /(cs|pi)_[0-9a-f]+/.exec(url.pathname) ?? [];
    const call = `${request.method} ${url.pathname.replace(id, "ID")}`;
    if (call.endsWith(" /pay/ID")) return this.#page(request.method, this.sessions.find((session) => session.id === id));
    try {
      demand(request.headers.authorization === `Bearer ${this.secretKey}`, "api_key_invalid", 401);
      demand(request.headers["stripe-version"] === VERSION, "version_unknown");
      this.#count(call);
      await this.before(call);
      const key = request.headers["idempotency-key"];
      const earlier = this.keys.get(key);
      demand(!earlier || earlier.body === body, "idempotency_error");
      const answer = earlier?.answer ?? json(this.#make(call, id, request.method === "GET" ? url.searchParams : new URLSearchParams(body)));
      if (key) this.keys.set(key, { body, answer });
      await this.after(call);
      return answer;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return json({ error: { type: error.status < 500 ? "invalid_request_error" : "api_error", code: error.code, message: error.code } }, error.status);
    }
  }

  #count(call) {
    const recent = (this.#recentCalls.get(call) ?? []).filter((time) => time > performance.now() - 1000);
    demand(recent.length < CALLS_PER_SECOND, "rate_limit", 429);
    this.#recentCalls.set(call, [...recent, performance.now()]);
  }

  #make(call, id, form) {
    const found = [...this.sessions, ...this.intents].find((object) => object.id === id);
    demand(found || !id, "resource_missing", 404);
    switch (call) {
      case "POST /v1/checkout/sessions":
        return this.#openSession(form);
      case "GET /v1/checkout/sessions":
        return list(this.sessions.filter(({ status }) => status === form.get("status")));
      case "POST /v1/checkout/sessions/ID/expire":
        demand(found.status === "open", "session_not_open");
        found.status = "expired";
        this.#tell("checkout.session.expired", found);
        return found;
      case "GET /v1/payment_intents/ID":
        return found;
      case "GET /v1/refunds":
        return list(this.refundsOf(form.get("payment_intent")));
      case "POST /v1/refunds":
        return this.refund(form.get("payment_intent"), form.get("amount"), membersOf(form, "metadata"));
    }
    throw new Refusal(404, "url_invalid");
  }

  #openSession(form) {
    const [expires_at, currency] = [Number(form.get("expires_at")), form.get("line_items[0][price_data][currency]")];
    demand(form.get("mode") === "payment" && !form.has("payment_method_types[0]") && /^[a-z]{3}$/.test(currency), "parameter_invalid");
    demand(expires_at >= now() + 30 * 60 && expires_at <= now() + 24 * 3600, "expires_at_invalid");
    const id = newId("cs");
    const session = {
      id, object: "checkout.session", url: `${this.url}/pay/${id}`, status: "open", payment_status: "unpaid", payment_intent: null,
      expires_at, currency, amount_total: checkedAmount(form.get("line_items[0][price_data][unit_amount]"), currency),
      metadata: membersOf(form, "metadata"), success_url: form.get("success_url"),
      title: form.get("line_items[0][price_data][product_data][name]"), intent_metadata: membersOf(form, "payment_intent_data[metadata]"),
    };
    this.sessions.push(session);
    return session;
  }

  #page(method, session) {
    if (!session) return { status: 404 };
    if (method === "GET" || session.status !== "open") {
      return paymentPage(session.title, `${(session.amount_total / 100).toFixed(2)} ${session.currency.toUpperCase()}`, session.status === "open");
    }
    this.pay(session);
    return { status: 303, headers: { location: session.success_url } };
  }

  #tell(type, object) {
    return this.notify({ id: newId("evt"), object: "event", api_version: VERSION, created: now(), type, data: { object: structuredClone(object) } });
  }

  // What buyers, banks and the shop's staff do. Each returns its notice, but for refund().

  pay(session, { byTransfer = false } = {}) {
    demand(session.status === "open", "session_not_open");
    const intent = { id: newId("pi"), currency: session.currency, metadata: session.intent_metadata, amount_received: byTransfer ? 0 : session.amount_total };
    this.intents.push(intent);
    Object.assign(session, { status: "complete", payment_intent: intent.id, payment_status: byTransfer ? "unpaid" : "paid" });
    return this.#tell("checkout.session.completed", session);
  }

  endTransfer(session, { hasFailed = false } = {}) {
    if (hasFailed) return this.#tell("checkout.session.async_payment_failed", session);
    this.intents.find(({ id }) => id === session.payment_intent).amount_received = session.amount_total;
    session.payment_status = "paid";
    return this.#tell("checkout.session.async_payment_succeeded", session);
  }

  refundsOf(intentId) {
    return this.refunds.filter(({ payment_intent }) => payment_intent === intentId);
  }

  refund(intentId, units, metadata = {}) {
    const intent = this.intents.find(({ id }) => id === intentId);
    demand(intent, "resource_missing", 404);
    const amount = checkedAmount(String(units), intent.currency);
    const refunded = this.refundsOf(intentId).reduce((sum, refund) => sum + (refund.status === "failed" ? 0 : refund.amount), 0);
    demand(refunded + amount <= intent.amount_received, "amount_too_large");
    const refund = { id: newId("re"), object: "refund", payment_intent: intentId, amount, currency: intent.currency, metadata, status: "succeeded", created: now() };
    this.refunds.push(refund);
    this.#tell("refund.created", refund);
    return refund;
  }

  failRefund(refund) {
    refund.status = "failed";
    return this.#tell("refund.failed", refund);
  }

  /** Resolves to the status of the answer. */
  async post(notice, { secret = this.webhookSecret, time = now(), tamper = (body) => body } = {}) {
    const body = JSON.stringify(notice, null, 2);
    const signature = createHmac("sha256", secret).update(`${time}.${body}`).digest("hex");
    const headers = { "content-type": "application/json", "stripe-signature": `t=${time},v1=${signature}` };
    const answer = await fetch(this.noticeUrl, { method: "POST", headers, body: tamper(body) });
    await answer.text();
    return answer.status;
  }
}
