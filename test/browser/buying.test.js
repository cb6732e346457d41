// The buy button on a bad day: impatient fingers, lost replies, wrong clocks and gates.
// The buyers here are the shop's own, with its JWT in the cookie.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, button, openShop, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { blockLooks, freezeSale, interceptPurchases, loseReply, saleVisitor, soonSees } from "./lib/storefront.js";

const site = openShop("--sign-in-url", "/shop/sign-in");
const { shop } = site;
const visitSale = saleVisitor(site);

test("clicks before and after the answer buy once, even with no limit per buyer", async (t) => {
  const { saleId, page, keys } = await visitSale(t, "stock => 10, per_buyer => NULL");
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await interceptPurchases(page, (route) => released.then(() => route.continue()));
  const { x, y, width } = await button(page, "Buy now").boundingBox();
  const click = () => page.mouse.dblclick(x + width / 2, y + 10);

  await click();
  await page.keyboard.press("Enter");
  await button(page, "Buying…").waitFor();
  release();
  await sees(page, "You got it!");
  await click();
  await page.keyboard.press("Enter");
  assert.deepEqual(shop.orders(saleId), ["ada|1|confirmed"]);

  await button(page, "Buy more").click();
  await page.getByLabel("Quantity").fill("3");
  await button(page, "Buy now").click();
  await sees(page, "Quantity 3");
  assert.deepEqual(shop.orders(saleId), ["ada|1|confirmed", "ada|3|confirmed"]);
  assert.deepEqual(shop.orders(saleId, "request_id"), keys);
});

test("the reply for the last unit is lost, and the retry finds the same order", async (t) => {
  const { saleId, page, keys } = await visitSale(t, "stock => 1, per_buyer => NULL");
  await interceptPurchases(page, (route, attempt) => (attempt === 1 ? loseReply(route) : route.continue()));
  await button(page, "Buy now").click();
  await sees(page, /^Your purchase went through/);
  assert.deepEqual(keys, [keys[0], keys[0]]);
  assert.deepEqual(shop.orders(saleId, "request_id"), [keys[0]]);
});

test("with every reply lost, the key outlasts a reload and the end of a gated sale", async (t) => {
  const { saleId, page, keys } = await visitSale(t, "stock => 10, per_buyer => NULL, gate => 'token'", blockLooks);
  await interceptPurchases(page, loseReply);
  await button(page, "Buy now").click();
  await sees(page, "We could not tell whether your purchase went through");

  shop.sql(`SELECT seckill_close(${saleId})`);
  await page.reload();
  await soonSees(page, "Ended");
  await button(page, "Check my purchase").waitFor();
  await page.unrouteAll();
  await soonSees(page, /^Your purchase went through/);
  assert.deepEqual(shop.orders(saleId, "request_id"), [...new Set(keys)]);
});

test("overload after a lost reply is never reported as nothing bought", async (t) => {
  const overloaded = (route) => route.fulfill({ status: 503, contentType: "application/problem+json", json: { result: "overloaded" } });
  const { saleId, page } = await visitSale(t, "stock => 10", blockLooks);
  await interceptPurchases(page, (route, attempt) => (attempt === 5 ? loseReply(route) : overloaded(route)));
  await button(page, "Buy now").click();
  await sees(page, "The shop is very busy, and nothing was bought");
  assert.deepEqual(shop.orders(saleId), []);

  await button(page, "Buy now").click();
  await sees(page, "We could not tell");
  assert.deepEqual(shop.orders(saleId), ["ada|1|confirmed"]);
});

test("a purchase that the database rejects leaves nothing in doubt", async (t) => {
  const { saleId, page, keys } = await visitSale(t, "stock => 1", freezeSale);
  shop.sql("SELECT seckill_revoke('gateway', 'sell')");
  t.after(() => shop.sql("SELECT seckill_grant('gateway', 'sell')"));
  await button(page, "Buy now").click();
  await sees(page, "That did not work");
  await button(page, "Buy now").waitFor();
  assert.equal(keys.length, 1);
  assert.deepEqual(shop.orders(saleId), []);
});

for (const [direction, errorMs] of [["fast", 86_400_000], ["slow", -86_400_000]]) {
  test(`a device whose clock is a day ${direction} counts down to the server's time`, async (t) => {
    const setClock = (page) => page.clock.setSystemTime(Date.now() + errorMs);
    const { saleId, page, keys } = await visitSale(t, "stock => 1, starts_at => now() + '30 minutes'", setClock);
    assert.ok(Math.abs((await page.evaluate(() => Date.now())) - Date.now()) > 80_000_000);
    assert.match(await page.getByRole("timer").innerText(), /^Opens in\s*00h\s*(2\d|30)m\s*\d\ds$/);
    await button(page, "Not open yet").click({ force: true });
    assert.deepEqual(keys, []);
    assert.deepEqual(shop.orders(saleId), []);
  });
}

test("the button opens at zero without waiting for a poll, and not before the sale does", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, gate => 'token', starts_at => now() + '1 day'");
  const stale = await (await page.request.get(`/v1/sales/${saleId}`)).json();
  shop.sql(`SELECT seckill_alter_sale(${saleId}, starts_at => now() + '4 seconds')`);
  stale.starts_at = JSON.parse(shop.sql(`SELECT to_json(starts_at) FROM seckill.sales WHERE sale_id = ${saleId}`));
  await page.route(`**/v1/sales/${saleId}`, (route) => route.fulfill({ json: stale }));
  await button(page, "Buy now").click();
  await sees(page, "You got it!");
});

test("a wrong answer or an expired question brings a new one, and the right one buys", async (t) => {
  const { saleId, page, keys } = await visitSale(t, "stock => 5, gate => 'captcha'");
  const picture = page.getByRole("img", { name: "An arithmetic question" });
  await button(page, "Buy now").click();
  await picture.waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Buy now").click();
  await eventually(() => picture.evaluate((image) => image.naturalWidth > 0), true);

  await answer(page, { Answer: "99999" }, "Buy now");
  await sees(page, "That was not right");
  await assertAccessible(page);
  shop.sql("UPDATE seckill.challenges SET expires_at = now()");
  await answer(page, { Answer: shop.captchaAnswer() }, "Buy now");
  await sees(page, "That question had expired");
  const second = await picture.getAttribute("src");
  await button(page, "Show another question").click();
  await eventually(async () => (await picture.getAttribute("src")) !== second, true);
  assert.deepEqual(keys, []);

  const fullWidth = shop.captchaAnswer().replace(/\d/g, (digit) => "０１２３４５６７８９"[digit]);
  await answer(page, { Answer: ` ${fullWidth} ` }, "Buy now");
  await sees(page, "You got it!");
  assert.deepEqual(shop.orders(saleId), ["ada|1|confirmed"]);
});

for (const [meanwhile, words] of [
  ["seckill_execute(:id, 'bob', quantity => 2)", "the last one has just gone"],
  ["seckill_execute(:id, 'bob')", "There are not that many left"],
  ["seckill_execute(:id, 'ada')", "past the limit per buyer"],
  ["seckill_pause(:id)", "has paused this sale"],
  ["seckill_close(:id)", "the sale has ended"],
  ["seckill_alter_sale(:id, starts_at => now() + '1 day')", "has not opened yet"],
  ["seckill_alter_sale(:id, gate => 'token')", "nothing was bought. Please try again"],
  ["seckill_alter_sale(:id, max_attempts => 1, attempt_window => '1 hour'), seckill_execute(:id, 'ada', quantity => 3)", "Too many tries"],
  ["seckill_drop_sale(:id)", "There is no such sale"],
]) {
  test(`a refusal in plain words: ${words}`, async (t) => {
    const { saleId, page } = await visitSale(t, "stock => 2, per_buyer => 2", freezeSale);
    await page.getByLabel("Quantity").fill("2");
    shop.sql(`SELECT ${meanwhile}`, { id: saleId });
    await page.locator(".buy button").click();
    await sees(page.getByRole("status"), words);
  });
}

test("a refusal is taken down when the sale opens again", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1", freezeSale);
  shop.sql(`SELECT seckill_pause(${saleId})`);
  await button(page, "Buy now").click();
  await sees(page, "has paused this sale");
  await page.unrouteAll({ behavior: "wait" });
  await soonSees(page, "Paused for a moment");
  shop.sql(`SELECT seckill_resume(${saleId})`);
  await soonSees(page, "Buy now");
  assert.equal(await page.getByText("has paused this sale").count(), 0);
});

test("a hold that lapses is shown as expired, and the buyer may try again", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, hold => '2 seconds'");
  await button(page, "Buy now").click();
  await sees(page, "Expired");
  await eventually(() => shop.orders(saleId), ["ada|1|expired"]);
  await button(page, "Buy now").waitFor();
});

test("a sale whose every unit is held says that some may come back, and they do", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, hold => '1 hour'");
  const orderId = shop.sql(`SELECT order_id FROM seckill_execute(${saleId}, 'bob')`);
  await soonSees(page, "All reserved: unpaid ones come back");
  shop.sql(`SELECT seckill_cancel(${saleId}, ${orderId})`);
  await soonSees(page, "Buy now");
});

test("a lost connection is announced, and the page catches up when it is back", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1");
  await page.context().setOffline(true);
  await sees(page, "The connection is lost");
  shop.sql(`SELECT seckill_execute(${saleId}, 'bob')`);
  await page.context().setOffline(false);
  await button(page, "Sold out").waitFor();
  await page.getByText("The connection is lost").waitFor({ state: "detached" });
});

test("a buyer whose session has lapsed is sent to the shop's own sign-in", async (t) => {
  const { page } = await visitSale(t, "stock => 1");
  assert.equal(await button(page, "Account").count(), 0);
  await page.context().clearCookies();
  await button(page, "Buy now").click();
  await sees(page, "You have been signed out");
  await page.route("**/shop/sign-in?*", (route) => route.fulfill({ contentType: "text/html", body: "The shop's sign-in" }));
  await button(page, "Sign in to buy").click();
  await page.waitForURL("**/shop/sign-in?return_to=*");
});
