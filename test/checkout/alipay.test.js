// The checkout with Alipay's SDK, against a pretend Alipay, and with a router in front of two shards.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../browser/lib/shop.js";
import { PretendAlipay } from "./lib/alipay.js";
import { Checkout } from "./lib/checkout.js";
import { openShop } from "./lib/shop.js";

const TEA = "stock => 5, hold => '10 minutes', price => 88.8, currency => 'CNY'";
const alipay = new PretendAlipay();
const shop = openShop(alipay, { isSharded: true });

const post = async (...notices) => {
  for (const notice of notices) assert.equal(await alipay.post(notice), 200);
};

async function atAlipay(quantity = 1, settings = TEA, ...more) {
  const order = await shop.buy(await shop.newSale(settings, ...more), "ann", quantity);
  return { order, trade: alipay.tradeAt(await shop.press(order.link)) };
}

test("a buyer pays in yuan, whatever the sale's name and id", async () => {
  const { order, trade } = await atAlipay(2, TEA, "龙井 100% + 茶/杯 &", "-9223372036854775807");
  assert.deepEqual([trade.total_amount, trade.subject], ["177.60", "龙井 100% + 茶 杯  "]);
  const notice = alipay.pay(trade);
  await post(notice, notice);
  assert.deepEqual([await order.state(), await order.payments()], ["confirmed", ["177.6|CNY|confirmed"]]);
});

test("the trade ends with the hold, within Alipay's bounds, and is closed if the order is cancelled", async () => {
  for (const hold of ["50 seconds", "20 days"]) await atAlipay(1, TEA.replace("10 minutes", hold));
  const { order, trade } = await atAlipay();
  assert.ok(Math.abs(trade.endsAt - await order.endsAt()) < 60_000);
  await order.call("seckill_cancel");
  await eventually(() => trade.status, "TRADE_CLOSED");
  await post(alipay.notices.at(-1));
  assert.deepEqual(await order.payments(), []);
});

test("a forged notice, or another merchant's, changes nothing", async () => {
  const { order, trade } = await atAlipay();
  const notice = alipay.pay(trade);
  for (const change of [{ forged: { total_amount: "99.00" } }, { forged: { sign: "" } }, { forged: { sign_type: "MD5" } }, { signed: { app_id: "2021000000000002" } }]) {
    assert.equal(await alipay.post(notice, change), 400);
  }
  assert.deepEqual([await order.state(), await order.payments()], ["held", []]);
});

test("another currency is not sent to Alipay", async () => {
  assert.equal(await shop.press((await shop.buy(await shop.newSale(TEA.replace("CNY", "USD")), "ann")).link), 503);
  await eventually(() => shop.checkout.hasLogged(/no provider takes USD/), true);
});

test("the notice of the first partial refund comes again after the second, and each counts once", async () => {
  const { order, trade } = await atAlipay();
  const [payment, first, second] = [alipay.pay(trade), alipay.refund(trade, "A1", "10.00"), alipay.refund(trade, "A2", "20.50")];
  await post(second, first, payment, first);
  assert.deepEqual([await order.state(), await order.refunds()], ["confirmed", ["20.5|provider|done", "10|provider|done"]]);
  await post(alipay.refund(trade, "A3", "58.30"), payment);
  assert.equal(await order.state(), "cancelled");
  assert.equal(trade.refunds.size, 3);
});

test("a payment that comes too late for the goods goes back", async () => {
  const { order, trade } = await atAlipay(5);
  const notice = alipay.pay(trade);
  await order.lapse();
  await eventually(order.state, "expired");
  await shop.buy(order.saleId, "bob");
  await post(notice);
  await eventually(order.refunds, ["444|rejected|done"]);
  await post(alipay.notices.findLast(({ fields }) => fields.out_biz_no), notice);
  assert.deepEqual([[...trade.refunds.values()], await order.refunds()], [["444.00"], ["444|rejected|done"]]);
});

test("the checkout dies before it has written a refund down, and there is still only one", async () => {
  const { order, trade } = await atAlipay(3);
  await post(alipay.pay(trade));
  await new Promise((resolve) => {
    alipay.after = (call) => call === "refund" && shop.checkout.kill().then(resolve);
    order.call("seckill_return", ", 1, 'a'");
  });
  assert.deepEqual(await order.refunds(), ["88.8|returned|due"]);
  alipay.after = () => {};
  await shop.checkout.start();
  await eventually(order.refunds, ["88.8|returned|done"]);
  assert.deepEqual([...trade.refunds.values()], ["88.80"]);
});

test("a key that is none is named, and the checkout does not start", async () => {
  await assert.rejects((await Checkout.before()).start({ ...shop.checkout.settings, ALIPAY_PRIVATE_KEY: "/etc/app.pem" }), /status 2: .*ALIPAY_PRIVATE_KEY/);
});
