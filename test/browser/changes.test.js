// The storefront tells the truth when the session, the network, the database or the shop changes
// something under it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, button, openShop, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { freezeSale, interceptPurchases, payLink, saleVisitor, soonSees } from "./lib/storefront.js";

const site = openShop("--sign-in-url", "/shop/sign-in?from=sale", "--checkout-url", "/shop/pay/{order_id}");
const { shop } = site;
const visitSale = saleVisitor(site);

const HELD = "stock => 10, hold => '10 minutes', price => 19.90, currency => 'USD'";

test("a session that ends under a hold is announced, keeps the way to pay, and has a way back in", async (t) => {
  const { saleId, page } = await visitSale(t, HELD);
  await button(page, "Buy now").click();
  await payLink(page).waitFor();
  await page.getByRole("link", { name: "My orders" }).click();
  await page.getByRole("heading", { name: "My orders" }).waitFor();
  await payLink(page).waitFor();
  await page.context().clearCookies();
  await soonSees(page, "You have been signed out");
  await button(page, "Cancel order").waitFor({ state: "detached" });
  assert.equal(await payLink(page).count(), 1);
  assert.doesNotMatch(await page.getByRole("main").innerText(), /no orders/);
  await assertAccessible(page);

  await page.goto(`/#/sales/${saleId}`);
  const here = page.url();
  await page.route("**/shop/sign-in?*", (route) => route.fulfill({ contentType: "text/html", body: "The shop's sign-in" }));
  await button(page, "Sign in again").click();
  await page.waitForURL("**/shop/sign-in?*");
  assert.deepEqual([...new URL(page.url()).searchParams], [["from", "sale"], ["return_to", here]]);
});

test("a session that has ended is found in the last minute before the opening", async (t) => {
  const askEarliest = (page) => page.addInitScript(() => (Math.random = () => 0.999));
  const { saleId, page } = await visitSale(t, "stock => 1, starts_at => now() + '1 day'", askEarliest);
  await page.context().clearCookies();
  shop.sql(`SELECT seckill_alter_sale(${saleId}, starts_at => now() + '59 seconds')`);
  await soonSees(page, "You have been signed out");
});

test("a purchase made offline is only looked for when the network returns, and buying again is a choice", async (t) => {
  const { saleId, page, keys } = await visitSale(t, HELD);
  await page.context().setOffline(true);
  await button(page, "Buy now").click();
  await button(page, "Check my purchase").click();
  await assertAccessible(page);
  const sent = keys.length;
  shop.sql(`SELECT seckill_alter_sale(${saleId}, price => 100)`);
  await page.context().setOffline(false);
  await sees(page, "We checked, and found no order");
  await soonSees(page, "$100.00");
  assert.equal(await button(page, "Buy now").count(), 0);
  assert.equal(keys.length, sent);
  assert.deepEqual(shop.orders(saleId), []);

  await button(page, "Start again").click();
  await button(page, "Go on at the new price").click();
  await button(page, "Buy now").click();
  await sees(page, "You got it!");
  assert.deepEqual(shop.orders(saleId, "request_id, price"), [`${keys[0]}|100`]);
});

test("a purchase that arrives after the page has found no order is found after all", async (t) => {
  const { saleId, page, keys } = await visitSale(t, HELD);
  await interceptPurchases(page, (route) => route.abort());
  await button(page, "Buy now").click();
  await soonSees(page, "found no order");
  shop.sql(`SELECT seckill_execute(${saleId}, 'ada', request_id => :'key')`, { key: keys[0] });
  await soonSees(page, /^Your purchase went through/);
});

test("a late payment and the shop's cancellation both reach the page", async (t) => {
  const { saleId, page } = await visitSale(t, `${HELD}, per_buyer => 3`);
  await page.getByLabel("Quantity").fill("3");
  await button(page, "Buy now").click();
  await sees(page, "Total $59.70");
  const order = `${saleId}, ${shop.orders(saleId, "order_id")}`;
  shop.sql(`SELECT seckill_extend(${order}, now() + '0.1 seconds')`);
  await eventually(() => shop.orders(saleId, "state"), ["expired"]);
  await soonSees(page, "Expired");
  await soonSees(page, "10 of 10 left");

  shop.sql(`SELECT seckill_confirm(${order}, 'late')`);
  await soonSees(page, /^Paid$/);
  await button(page, "Buy now").waitFor({ state: "hidden" });
  shop.sql(`SELECT seckill_cancel(${order})`);
  await soonSees(page, "Cancelled");
  await button(page, "Buy now").waitFor();
});

test("cancelling an order that was paid meanwhile says so", async (t) => {
  const { saleId, page } = await visitSale(t, HELD);
  await button(page, "Buy now").click();
  await button(page, "Cancel order").click();
  await assertAccessible(page);
  shop.sql(`SELECT seckill_confirm(${saleId}, ${shop.orders(saleId, "order_id")}, 'just in time')`);
  await answer(page, {}, "Cancel order");
  await sees(page, "This order has been paid");
});

test("a sale that is paused before its start still says when it opens", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, starts_at => now() + '30 minutes', ends_at => now() + '9 days'");
  shop.sql(`SELECT seckill_pause(${saleId})`);
  await soonSees(page, "Paused for a moment");
  assert.match(await page.getByRole("timer").innerText(), /^Opens in\s*00h/);
  await sees(page.locator(".terms"), /^Opens /);
});

test("word of a pause that the page never saw does not outlive it", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1", freezeSale);
  shop.sql(`SELECT seckill_pause(${saleId})`);
  await button(page, "Buy now").click();
  await sees(page, "has paused this sale");
  shop.sql(`SELECT seckill_resume(${saleId})`);
  await page.getByText("has paused this sale").waitFor({ state: "detached" });
});

test("4.40 is 20% off 5.50", async (t) => {
  const { page } = await visitSale(t, `stock => 1, price => 4.40, currency => 'USD', details => '{"list_price": "5.50"}'`);
  assert.deepEqual(await page.locator(".price > *").allTextContents(), ["$4.40", "$5.50", "−20%"]);
});

test("while the database hangs the page says so, and afterwards it has one order", async (t) => {
  await shop.restartGateway("--request-timeout-ms", "1500");
  const { saleId, page } = await visitSale(t, `${HELD}, per_buyer => NULL`);
  const thaw = shop.hangDatabase();
  t.after(thaw);
  await button(page, "Buy now").click();
  await sees(page, "The database is not answering");
  await sees(page, "We could not tell");
  thaw();
  await soonSees(page, /^Your purchase went through/);
  await soonSees(page, page.getByText("The database is not answering"), "detached");
  assert.deepEqual(shop.orders(saleId), ["ada|1|held"]);
});
