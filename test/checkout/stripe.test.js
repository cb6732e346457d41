// The checkout with Stripe's SDK, against a pretend Stripe whose notices come late, twice and out of order.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { afterEach, test } from "node:test";
import { eventually } from "../browser/lib/shop.js";
import { Checkout } from "./lib/checkout.js";
import { demand } from "./lib/provider.js";
import { openShop, SHOP_URL } from "./lib/shop.js";
import { PretendStripe } from "./lib/stripe.js";

const KETTLES = "stock => 5, hold => '10 minutes', price => 19.90, currency => 'USD'";
const stripe = new PretendStripe();
const shop = openShop(stripe);
afterEach(() => (stripe.before = stripe.after = () => {}));

const post = async (...notices) => {
  for (const notice of notices) assert.equal(await stripe.post(notice), 200);
};

async function sessionFor(link) {
  const url = await shop.press(link);
  return stripe.sessions.find((session) => session.url === url) ?? assert.fail(`the link led to ${url}`);
}

async function atStripe(settings = KETTLES, quantity = 1) {
  const order = await shop.buy(await shop.newSale(settings), "ann", quantity);
  return { order, session: await sessionFor(order.link) };
}

async function paid(quantity = 1) {
  const { order, session } = await atStripe(KETTLES, quantity);
  await post(stripe.pay(session));
  return { order, ref: session.payment_intent };
}

const refunded = (ref) => stripe.refundsOf(ref).map(({ amount, status }) => `${amount} ${status}`);

/** Another refund goes all the way, so the checkout has seen whatever was due before. */
async function afterRound() {
  const { order } = await paid();
  await order.call("seckill_cancel");
  await eventually(order.refunds, ["19.9|cancelled|done"]);
}

test("a buyer pays for three kettles, however often they press and the notice comes", async () => {
  const { order, session } = await atStripe(KETTLES, 3);
  assert.deepEqual([session.amount_total, session.currency, session.title, session.success_url], [5970, "usd", "Kettle", `${SHOP_URL}#/orders`]);
  assert.equal(await sessionFor(order.link), session);
  const notice = stripe.pay(session);
  await Promise.all([post(notice), post(notice)]);
  assert.equal(await order.state(), "confirmed");
  assert.deepEqual(await order.payments(), ["59.7|USD|confirmed"]);
  assert.equal(await shop.press(order.link), 404);
});

test("a link cannot be made from an order's number, or from another's link", async () => {
  const saleId = await shop.newSale(KETTLES);
  const [ann, bob] = [await shop.buy(saleId, "ann"), await shop.buy(saleId, "bob")];
  const pages = stripe.sessions.length;
  const token = ann.link.slice(-32);
  for (const path of [`${saleId}/${bob.orderId}`, `${saleId}/${bob.orderId}/${token}`, `${saleId}/${bob.orderId}/${"0".repeat(32)}`,
    `${saleId}/${ann.orderId}/${token.slice(0, 8)}`, `x/${ann.orderId}/${token}`, `${"9".repeat(19)}/1/${token}`]) {
    assert.equal(await shop.press(`${shop.checkout.url}/pay/${path}`), 404, path);
  }
  assert.equal(stripe.sessions.length, pages);
});

test("the way back stays within the shop", async () => {
  const saleId = await shop.newSale(KETTLES);
  for (const [asked, given] of [[`${SHOP_URL}#/sales/1`], ["https://shop.example.test/", `${SHOP_URL}#/orders`], ["no address", `${SHOP_URL}#/orders`]]) {
    const { link } = await shop.buy(saleId, "ann");
    assert.equal((await sessionFor(`${link}?return_to=${encodeURIComponent(asked)}`)).success_url, given ?? asked);
  }
});

test("each currency is sent in Stripe's units, and nothing is rounded", async () => {
  for (const [price, currency, units] of [["500", "JPY", 500], ["500", "ISK", 50_000], ["500", "UGX", 50_000], ["12.5", "KWD", 12_500], ["0.57", "EUR", 57]]) {
    const { order, session } = await atStripe(`stock => 1, hold => '3 days', price => ${price}, currency => '${currency}'`);
    assert.equal(session.amount_total, units);
    await post(stripe.pay(session));
    assert.deepEqual(await order.payments(), [`${price}|${currency}|confirmed`]);
  }
  assert.equal(await shop.press((await shop.buy(await shop.newSale(KETTLES.replace("19.90", "19.905")), "ann")).link), 502);
  await eventually(() => shop.checkout.hasLogged(/19.905 cannot be paid with 2 decimals/), true);
});

test("a bad signature, an old one or an oversized body changes nothing", async () => {
  const { order, session } = await atStripe();
  const notice = stripe.pay(session);
  assert.equal(await stripe.post(notice, { secret: "whsec_another" }), 400);
  assert.equal(await stripe.post(notice, { time: Math.floor(Date.now() / 1000) - 3600 }), 400);
  assert.equal(await stripe.post(notice, { tamper: (body) => body.replace("1990", "1991") }), 400);
  assert.equal(await stripe.post({ ...notice, padding: "x".repeat(262_144) }), 413);
  assert.deepEqual([await order.state(), await order.payments()], ["held", []]);
});

test("a payment of another shop or program on the same account is left alone", async () => {
  const { order, session } = await atStripe();
  const notice = stripe.pay(session);
  for (const metadata of [{}, ...[order.saleId, 404].map((saleId) => ({ seckill_order: `sk_${saleId}_${order.orderId}_00000000` }))]) {
    await post({ ...notice, data: { object: { ...session, metadata } } });
  }
  assert.deepEqual(await shop.sql("SELECT FROM seckill.payments WHERE payment_ref = $1", session.payment_intent), []);
});

test("any order of a basket pays for all of it", async () => {
  const saleIds = [await shop.newSale(KETTLES), await shop.newSale(KETTLES.replace("19.90", "3.50"), "Mug")];
  const orderIds = await shop.sql("SELECT order_id FROM seckill_checkout('ann', $1::bigint[], '{1,2}'::int[])", saleIds);
  const [kettle, mugs] = await Promise.all(saleIds.map((saleId, n) => shop.order(saleId, orderIds[n])));
  const session = await sessionFor(mugs.link);
  assert.equal(await sessionFor(kettle.link), session);
  assert.deepEqual([session.amount_total, session.title], [2690, "Kettle, Mug"]);
  await post(stripe.pay(session));
  assert.deepEqual([await kettle.state(), await mugs.state()], ["confirmed", "confirmed"]);
});

test("an item of a basket with no hold is cancelled before the notice comes, and its price goes back", async () => {
  const saleIds = [await shop.newSale("stock => 1, price => 100, currency => 'USD'"), await shop.newSale("stock => 1, price => 10, currency => 'USD'")];
  const [orderId] = await shop.sql("SELECT order_id FROM seckill_checkout('ann', $1::bigint[], '{1,1}'::int[])", saleIds);
  const dear = await shop.order(saleIds[0], orderId);
  const session = await sessionFor(dear.link);
  const notice = stripe.pay(session);
  await dear.call("seckill_cancel");
  await post(notice);
  await eventually(() => refunded(session.payment_intent), ["10000 succeeded"]);
});

test("the page closes when the hold ends or is cancelled, also after a restart, and not before", async () => {
  const [lapsing, cancelled, live] = [await atStripe(), await atStripe(), await atStripe()];
  await lapsing.order.lapse();
  await eventually(() => lapsing.session.status, "expired");
  await shop.checkout.kill();
  await cancelled.order.call("seckill_cancel");
  await shop.checkout.start();
  await eventually(() => cancelled.session.status, "expired");
  assert.equal(await sessionFor(live.order.link), live.session);
  assert.equal(live.session.status, "open");
});

test("a buyer is charged twice; the second charge goes back, and the order stays paid", async () => {
  const { order, session } = await atStripe();
  const first = stripe.pay(session);
  await shop.checkout.kill();
  await shop.checkout.start();
  const again = await sessionFor(order.link);
  await post(first, stripe.pay(again));
  await eventually(order.refunds, ["19.9|rejected|done"]);
  await post(...stripe.notices.slice(-3).reverse());
  assert.deepEqual([refunded(session.payment_intent), refunded(again.payment_intent)], [[], ["1990 succeeded"]]);
  assert.equal(await order.state(), "confirmed");
});

test("a bank transfer completes after the hold: the goods if they are there, or else a refund", async () => {
  for (const isTaken of [false, true]) {
    const { order, session } = await atStripe(KETTLES.replace("stock => 5", "stock => 1"));
    const begun = stripe.pay(session, { byTransfer: true });
    const failure = stripe.endTransfer(session, { hasFailed: true });
    await post(begun);
    assert.equal(await order.state(), "held");
    await order.lapse();
    await eventually(order.state, "expired");
    if (isTaken) await shop.buy(order.saleId, "bob");

    // Old notices come after the success.
    await post(stripe.endTransfer(session), failure, begun);
    await eventually(order.refunds, isTaken ? ["19.9|rejected|done"] : []);
    assert.deepEqual([await order.state(), refunded(session.payment_intent)], isTaken ? ["expired", ["1990 succeeded"]] : ["confirmed", []]);
  }
});

test("a notice that comes before its order has committed is asked for again", async () => {
  const { order: other, session } = await atStripe();
  const client = await shop.pool.connect();
  await client.query("BEGIN");
  const order = await shop.order(other.saleId, (await client.query("SELECT order_id FROM seckill_execute($1, 'bob')", [other.saleId])).rows[0].order_id);
  session.metadata.seckill_order = `sk_${order.saleId}_${order.orderId}_${order.link.slice(-32, -24)}`;
  const notice = stripe.pay(session);
  const status = await stripe.post(notice);
  await client.query("COMMIT").finally(() => client.release());
  assert.equal(status, 503);
  await post(notice);
  assert.equal(await order.state(), "confirmed");
});

test("a bank transfer completes after its sale was dropped, and staff are asked to refund it", async () => {
  for (const isIdUsedAgain of [false, true]) {
    const { order, session } = await atStripe();
    await post(stripe.pay(session, { byTransfer: true }));
    await order.lapse();
    await shop.sql("SELECT seckill_drop_sale($1)", order.saleId);
    if (isIdUsedAgain) await shop.newSale(KETTLES, "Another", order.saleId);
    const notice = stripe.endTransfer(session);
    await post(notice, notice);
    await afterRound();
    assert.deepEqual([await order.refunds(), refunded(session.payment_intent)], [["19.9|no_order|due"], []]);
    assert.deepEqual(await shop.sql("SELECT problem FROM seckill_health() WHERE sale_id = $1", order.saleId), ["stray_payment"]);

    stripe.refund(session.payment_intent, 1990);
    await post(stripe.notices.at(-1));
    assert.deepEqual(await order.refunds(), ["19.9|no_order|done"]);
  }
});

test("a refund that fails after its sale was dropped is due again, and one that failed before is not", async () => {
  const { order, ref } = await paid(2);
  for (const [n, parcel] of ["a", "b"].entries()) {
    await order.call("seckill_return", `, 1, '${parcel}'`);
    await eventually(async () => (await order.refunds())[n], "19.9|returned|done");
  }
  const [early, late] = stripe.refundsOf(ref);
  await post(stripe.failRefund(early));
  await shop.sql("SELECT seckill_refunded(refund_id, 'in cash') FROM seckill.refunds WHERE payment_ref = $1 AND state = 'due'", ref);
  await shop.sql("SELECT seckill_drop_sale($1)", order.saleId);
  const notice = stripe.failRefund(late);
  await post(notice, notice);
  assert.deepEqual(await shop.sql("SELECT payment_ref, trim_scale(amount), reason, state FROM seckill.refunds WHERE sale_id = $1", order.saleId), [`${late.id}|19.9|no_order|due`]);
});

test("a basket is paid and its first sale dropped; an old notice changes nothing, and a whole refund ends the rest", async () => {
  const saleIds = [await shop.newSale(KETTLES), await shop.newSale(KETTLES)];
  const orderIds = await shop.sql("SELECT order_id FROM seckill_checkout('ann', $1::bigint[])", saleIds);
  const rest = await shop.order(saleIds[1], orderIds[1]);
  const session = await sessionFor(rest.link);
  const notice = stripe.pay(session);
  await post(notice);
  await shop.sql("SELECT seckill_drop_sale($1, if_sold => 1)", saleIds[0]);
  await post(notice);
  stripe.refund(session.payment_intent, 3980);
  await post(stripe.notices.at(-1), notice);
  assert.equal(await rest.state(), "cancelled");
  assert.deepEqual(await shop.sql("SELECT trim_scale(amount), state FROM seckill.refunds WHERE payment_ref = $1", session.payment_intent), ["39.8|done"]);
});

test("returns and a cancellation are each paid out once", async () => {
  const { order, ref } = await paid(3);
  await order.call("seckill_return", ", 1, 'a'");
  await order.call("seckill_cancel");
  await eventually(order.refunds, ["19.9|returned|done", "39.8|cancelled|done"]);
  await post(...stripe.notices.slice(-2));
  assert.deepEqual(refunded(ref), ["1990 succeeded", "3980 succeeded"]);
  assert.deepEqual(await shop.sql("SELECT refund_ref FROM seckill.refunds WHERE payment_ref = $1 ORDER BY refund_id", ref), stripe.refundsOf(ref).map(({ id }) => id));
});

test("refunds made in Stripe's dashboard count once each, in any order, and even before the payment's notice", async () => {
  const { order, session } = await atStripe(KETTLES, 2);
  stripe.pay(session);
  stripe.refund(session.payment_intent, 500);
  stripe.refund(session.payment_intent, 300);
  const [payment, first, second] = stripe.notices.slice(-3);
  await post(first, second, first, payment);
  assert.deepEqual([await order.state(), await order.refunds()], ["confirmed", ["5|provider|done", "3|provider|done"]]);

  await order.call("seckill_cancel");
  await eventually(() => refunded(session.payment_intent), ["500 succeeded", "300 succeeded", "3180 succeeded"]);
});

test("a refund that staff have just made by hand, and of which no notice has come, is not made again", async () => {
  const { order, ref } = await paid(2);
  stripe.refund(ref, 1990);
  await order.call("seckill_return", ", 1, 'a'");
  await eventually(order.refunds, ["19.9|returned|done"]);
  assert.deepEqual(refunded(ref), ["1990 succeeded"]);
});

test("a refund that the shop made long ago for an earlier return does not stand in for the next", async () => {
  const { order, ref } = await paid(3);
  await order.call("seckill_return", ", 1, 'a', refund => false");
  stripe.refund(ref, 1990).created -= 86_400;
  await order.call("seckill_return", ", 1, 'b'");
  await eventually(order.refunds, ["19.9|returned|done", "19.9|provider|done"]);
  assert.deepEqual(refunded(ref), ["1990 succeeded", "1990 succeeded"]);
});

test("staff refund a part while the checkout is paying out the whole, and the ledger agrees with Stripe", async () => {
  const { order, ref } = await paid(3);
  stripe.before = async (call) => {
    if (call !== "POST /v1/refunds") return;
    stripe.refund(ref, 500);
    await post(stripe.notices.at(-1));
  };
  await order.call("seckill_return", ", 1, 'a'");
  await eventually(() => shop.sql("SELECT trim_scale(sum(amount)), min(state), max(state) FROM seckill.refunds WHERE payment_ref = $1", ref), ["24.9|done|done"]);
  assert.deepEqual(refunded(ref), ["500 succeeded", "1990 succeeded"]);
});

test("a refund that Stripe accepts and later fails is due again, and the operator is told", async () => {
  const { order, ref } = await paid();
  await order.call("seckill_cancel");
  await eventually(order.refunds, ["19.9|cancelled|done"]);
  const created = stripe.notices.at(-1);
  const failed = stripe.failRefund(stripe.refundsOf(ref)[0]);
  await post(failed, created, failed);
  await afterRound();
  assert.deepEqual(await shop.sql("SELECT state, failures FROM seckill.refunds WHERE payment_ref = $1", ref), ["due|1"]);
  assert.deepEqual(refunded(ref), ["1990 failed"]);
  assert.deepEqual(await shop.sql("SELECT problem FROM seckill_health() WHERE sale_id = $1", order.saleId), ["refund_failed"]);

  stripe.refund(ref, 1990);
  await post(stripe.notices.at(-1));
  assert.deepEqual(await order.refunds(), ["19.9|cancelled|done"]);
});

test("the checkout dies before it has written a refund down, and comes back two days later", async () => {
  const { order, ref } = await paid(3);
  await new Promise((resolve) => {
    stripe.after = (call) => call === "POST /v1/refunds" && shop.checkout.kill().then(resolve);
    order.call("seckill_return", ", 1, 'a'");
  });
  assert.deepEqual([await order.refunds(), refunded(ref)], [["19.9|returned|due"], ["1990 succeeded"]]);
  stripe.after = () => {};
  stripe.keys.clear();
  await shop.checkout.start();
  await eventually(order.refunds, ["19.9|returned|done"]);
  assert.deepEqual(refunded(ref), ["1990 succeeded"]);
});

test("two checkouts that pay out one refund at the same moment make one", async (t) => {
  const { order, ref } = await paid(3);
  const twin = await Checkout.before();
  t.after(() => twin.kill());
  await twin.start({ ...shop.checkout.settings, CHECKOUT_LISTEN: twin.settings.CHECKOUT_LISTEN });
  const waiting = [];
  let answered = 0;
  stripe.before = (call) => call === "POST /v1/refunds" && new Promise((go) => waiting.push(go) >= 2 && waiting.forEach((each) => each()));
  stripe.after = (call) => (answered += call === "POST /v1/refunds");
  await order.call("seckill_return", ", 1, 'a'");
  await eventually(async () => [answered, await order.refunds()], [2, ["19.9|returned|done"]]);
  assert.deepEqual(refunded(ref), ["1990 succeeded"]);
});

test("a refund that Stripe refuses holds up no other, and goes out when it can", async () => {
  const { order, ref } = await paid();
  const intent = stripe.intents.find(({ id }) => id === ref);
  intent.amount_received = 0;
  await order.call("seckill_cancel");
  await afterRound();
  assert.deepEqual(await order.refunds(), ["19.9|cancelled|due"]);
  intent.amount_received = 1990;
  await eventually(order.refunds, ["19.9|cancelled|done"]);
});

test("a buyer whom Stripe turns away three times is told to wait, and their hold grows by the wait", async () => {
  const order = await shop.buy(await shop.newSale(KETTLES), "ann");
  const endsAt = await order.endsAt();
  let tries = 0;
  stripe.before = (call) => demand(call !== "POST /v1/checkout/sessions" || ++tries > 3, "rate_limit", 429);
  const first = await fetch(order.link, { redirect: "manual", headers: { "accept-language": "zh-CN" } });
  assert.match(`${first.status} ${await first.text()}`, /^202 .*订单会为您保留/s);
  await sessionFor(order.link);
  assert.equal(tries, 4);
  assert.ok(await order.endsAt() - endsAt > 2000);
});

// WINNERS=1000 makes the queue longer than the hold.
test("a crowd of winners presses Pay at once, and each reaches Stripe with a live hold", async () => {
  const winners = Number(process.env.WINNERS ?? 60);
  const saleId = await shop.newSale(`stock => ${winners}, hold => '1 hour', price => 5, currency => 'USD'`);
  const orders = await Promise.all(Array.from({ length: winners }, (_, n) => shop.buy(saleId, `fan ${n}`)));
  await shop.sql("SELECT seckill_extend(sale_id, order_id, now() + '30 s') FROM seckill.orders WHERE sale_id = $1", saleId);
  const sessions = await Promise.all(orders.map(async (order) => {
    const session = await sessionFor(order.link);
    assert.ok(await order.endsAt() > Date.now());
    await post(stripe.pay(session));
    return session;
  }));
  assert.equal(new Set(sessions).size, winners);
  assert.deepEqual(await shop.sql("SELECT sold FROM seckill.sales WHERE sale_id = $1", saleId), [`${winners}`]);
});

test("a wrong setting is named, and the checkout does not start", async () => {
  for (const [name, value] of [["STRIPE_WEBHOOK_SECRET", ""], ["CHECKOUT_SHOP_URL", "shop.example"], ["CHECKOUT_LISTEN", "8082"], ["CHECKOUT_DATABASE", "dbname=shop"]]) {
    await assert.rejects((await Checkout.before()).start({ ...shop.checkout.settings, [name]: value }), new RegExp(`status 2: .*${name}`));
  }
});

test("it is installed with the packages that it is tested with", () => {
  const [own, tested] = ["deploy/checkout/package.json", "package.json"].map((path) => JSON.parse(readFileSync(path, "utf8")));
  assert.deepEqual({ ...tested.devDependencies, ...own.dependencies }, tested.devDependencies);
  assert.deepEqual(own.overrides, tested.overrides);
});
