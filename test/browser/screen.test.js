// What is bought is what is on the screen, and what is on the screen is true now.

import assert from "node:assert/strict";
import { answer, assertAccessible, assertFitsScreen, button, doubleTap, openShop, PHONE, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { fillBasket, freezeSale, goTo, inBothLanguages, interceptPurchases, latch, PASSWORD, soonSees, stopsSeeing } from "./lib/storefront.js";

const { shop, newPage } = openShop("--accounts", "--checkout-url", "/shop/pay/{order_id}");

const PRICED = "hold => '1 hour', price => 10, currency => 'USD'";

async function visit(t, { n, locale }, address, prepare = () => {}, device = {}) {
  const page = await newPage(t, { buyer: `buyer ${n}`, locale, ...device });
  await prepare(page);
  await page.goto(`/#/${address}`);
  return page;
}

const createShoe = (n) => shop.createGroup(n, "Runner", "per_buyer => 1, hold => '1 hour', currency => 'USD'", [["42", "stock => 1, price => 90"], ["43", "stock => 1, price => 90"]]);
const till = (page) => page.locator(".buy-panel");
const isInSight = (locator) => locator.evaluate((element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
});

inBothLanguages("at the limit, another size says so, and which size is being paid for", async (t, story) => {
  const { n, say, press, label } = story;
  createShoe(n);
  const page = await visit(t, story, `sales/${n + 2}`, undefined, PHONE);
  await press(page, "buy");
  await sees(page.locator(".order"), "Runner · 43");
  await page.getByRole("radio", { name: "42" }).check();
  await sees(till(page), say("You have reached the limit of 1 per buyer for Runner. The order that awaits payment is for 43.",
    "您已达到“Runner”每人 1 件的限购数量。 待付款订单的规格是“43”。"));
  await assertAccessible(page);

  await press(page, "cancel");
  await answer(page, {}, label("cancel"));
  await button(page, label("buy")).waitFor();
  assert.equal(await till(page).getByRole("status").textContent(), "");
});

inBothLanguages("a typed quantity is bought, or refused, and never changed", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createSale(n, "Kettle", "stock => 9, per_buyer => 5");
  const page = await visit(t, story, `sales/${n}`);
  const field = page.getByLabel(label("quantity"));
  async function assertRefused(typed, complaint) {
    await soonSees(page, complaint);
    await field.press("Enter");
    await button(page, label("addToBasket")).click({ force: true });
    assert.equal(await field.inputValue(), typed);
  }
  for (const [typed, complaint] of [["12", say("You can have 5 at most", "最多可购买 5 件")], ["2.5", say("whole number", "整数")], ["", say("whole number", "整数")]]) {
    await field.fill(typed);
    await assertRefused(typed, complaint);
  }
  await field.fill("4");
  shop.sql(`SELECT seckill_restock(${n}, -8)`);
  await assertRefused("4", say("only 1", "仅剩 1 件"));
  await assertAccessible(page);
  assert.deepEqual(shop.orders(n), []);
  assert.equal(await page.locator(".basket").isVisible(), false);

  shop.sql(`SELECT seckill_restock(${n}, 8)`);
  await stopsSeeing(page, say("only 1", "仅剩 1 件"));
  await press(page, "addToBasket");
  await goTo(page, "#/basket");
  await page.locator(".basket-item input").fill("");
  await button(page, say("Not all of it can be bought now", "部分商品暂时无法购买")).click({ force: true });
  await field.fill("3");
  await press(page, "buyAll");
  await eventually(() => shop.orders(n, "quantity"), ["3"]);
});

inBothLanguages("word of the limit goes with the order that caused it", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createSale(n, "Kettle", `stock => 9, ${PRICED}`);
  let ordersRead;
  const page = await visit(t, story, `sales/${n}`, (fresh) => void (ordersRead = fresh.waitForResponse(`**/sales/${n}/orders`)));
  await ordersRead;
  shop.sql(`SELECT seckill_execute(${n}, 'buyer ${n}')`);
  await press(page, "buy");
  await press(page, "cancel");
  await sees(till(page), say("limit", "限购"));
  await answer(page, {}, label("cancel"));
  await button(page, label("buy")).waitFor();
  assert.equal(await till(page).getByRole("status").textContent(), "");
});

inBothLanguages("the answer for one size is not shown under another", async (t, story) => {
  const { n, say, press, label } = story;
  createShoe(n);
  const page = await visit(t, story, `sales/${n + 1}`);
  const { open, opened } = latch();
  await interceptPurchases(page, (route) => opened.then(() => route.continue()));
  await press(page, "buy");
  await page.getByRole("radio", { name: "43" }).check();
  shop.sql(`SELECT seckill_execute(${n + 1}, 'bob')`);
  open();
  await sees(page.locator("#news"), say("1 × Runner · 42: Sorry, the last one has just gone.", "1 × Runner · 42：很遗憾，刚刚被抢完了。"));
  assert.equal(await till(page).getByRole("status").textContent(), "");
  await press(page, "buy");
  await sees(page, label("won"));
  await eventually(() => page.locator("#news").textContent(), "");
});

inBothLanguages("signing out leaves no basket, place or message for the next person", async (t, { n, locale, say, press }) => {
  shop.createSale(n, "Kettle", "stock => 0, allocation => 'waitlist', hold => '1 hour'");
  shop.createSale(n + 1, "Mug", "stock => 5");
  const page = await newPage(t, { locale });
  await fillBasket(page, [n + 1]);
  await page.request.post("/v1/accounts", { data: { login: `ada${n}@example.com`, password: PASSWORD } });
  await page.goto(`/#/sales/${n}`);
  await press(page, "join");
  await page.locator(".standing").waitFor();
  await page.locator(".basket").waitFor();
  await button(page, say("Account", "账户")).click();
  await answer(page, {}, say("Sign out", "退出登录"));
  await button(page, say("Sign in to enter", "登录后加入")).waitFor();
  assert.equal(await page.locator(".standing, .basket, .notice:not(:empty)").filter({ visible: true }).count(), 0);
});

inBothLanguages("on a phone, a basket's refused last item is brought into view, with its old price", async (t, story) => {
  const { n, say, press, label } = story;
  const ids = [0, 1, 2, 3, 4, 5].map((i) => n + i);
  shop.sql(`SELECT seckill_create_sale(id, 'Lot ' || id, 5, ${PRICED}) FROM generate_series(${n}, ${n + 5}) id`);
  const page = await visit(t, story, `sales/${n + 5}`, (fresh) => Promise.all([freezeSale(fresh), fillBasket(fresh, ids.slice(0, -1))]), PHONE);
  await press(page, "addToBasket");
  await goTo(page, "#/basket");
  const mark = page.locator(".basket-item").nth(5).locator(".notice");
  await button(page, label("buyAll")).waitFor();
  shop.sql(`SELECT seckill_alter_sale(${n + 5}, price => 12)`);
  await button(page, label("buyAll")).tap();
  await sees(mark, say("The price has gone up", "价格已上涨"));
  assert.equal(await isInSight(mark), true);
  await page.unrouteAll({ behavior: "wait" });
  await soonSees(page, mark.filter({ hasText: say("from $10.00 to $12.00", "从 US$10.00 上涨至 US$12.00") }));
  await assertFitsScreen(page);

  await button(page, say("Go on at the new price", "按新价格继续")).press("Enter");
  await button(page, label("buyAll")).press("Enter");
  await sees(page.locator(".order"), "$62.00");
});

inBothLanguages("a price in another currency must be accepted, and a basket has only one", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createSale(n, "Kettle", "stock => 5, price => 100");
  shop.createSale(n + 1, "Mug", "stock => 5, price => 10, currency => 'EUR'");
  const page = await visit(t, story, `sales/${n}`, (fresh) => fillBasket(fresh, [n, n + 1]));
  await button(page, label("buy")).waitFor();
  shop.sql(`SELECT seckill_alter_sale(${n}, price => 95, currency => 'GBP')`);
  await soonSees(page, say("from 100 to £95.00", "从 100 变为 £95.00"));
  assert.equal(await button(page, label("buy")).count(), 0);
  await button(page, say("Go on at the new price", "按新价格继续")).click();
  await press(page, "buy");
  await sees(page.locator(".order"), "£95.00");

  await goTo(page, "#/basket");
  await sees(page.locator(".basket-item").nth(1), say("A basket is paid in one currency", "只能使用一种货币"));
  assert.equal(await button(page, label("buyAll")).count(), 0);
});

inBothLanguages("a second tap 650 ms after the first does nothing", async (t, story) => {
  const { n, label } = story;
  shop.createSale(n, "Kettle", `stock => 9, per_buyer => 3, ${PRICED}`);
  const page = await visit(t, story, `sales/${n}`, undefined, PHONE);
  const pay = page.getByRole("link", { name: label("pay") });
  const { y, height } = await button(page, label("buy")).boundingBox();
  await page.evaluate(() => addEventListener("click", (click) => (window.clicks ??= []).push(click), { capture: true }));
  await doubleTap(button(page, label("buy")), async () => {
    await pay.evaluate((link, top) => Object.assign(link.style, { position: "fixed", inset: `${top}px 0 auto` }), y + height / 2 - 20);
  }, 650);
  await page.waitForFunction(() => window.clicks.length === 2);
  const second = await page.evaluate(() => {
    const [first, { target, timeStamp, detail, defaultPrevented }] = window.clicks;
    return { on: target.textContent, gapMs: Math.round(timeStamp - first.timeStamp), detail, defaultPrevented };
  });
  assert.deepEqual(second, { on: label("pay"), gapMs: 650, detail: 1, defaultPrevented: true });
  assert.deepEqual(shop.orders(n, "quantity, state"), ["1|held"]);
});

inBothLanguages("the catalogue is searched, and Back returns to the same place in it", async (t, story) => {
  const { n, say } = story;
  shop.sql(`SELECT seckill_create_sale(${n} + i, 'Item ${n}/' || i, 1) FROM generate_series(1, 210) i`);
  t.after(() => shop.sql(`SELECT seckill_close(${n} + i) FROM generate_series(1, 210) i`));
  const page = await visit(t, story, "", undefined, PHONE);
  const item = page.locator(".offer h2 a").filter({ hasText: `Item ${n}/200` });
  await soonSees(page, `Item ${n}/1`);
  while (!(await item.count())) {
    const count = await page.locator(".offer").count();
    await page.locator("button.more").press("Enter");
    await page.locator(".offer").nth(count).waitFor();
  }
  await item.scrollIntoViewIfNeeded();
  const topOf = async () => Math.round((await item.boundingBox()).y);
  const top = await topOf();
  await item.press("Enter");
  await page.locator(".product").waitFor();
  await page.goBack();
  await eventually(topOf, top);
  assert.equal(await page.locator(":focus").textContent(), `Item ${n}/200`);

  const search = page.locator("input[type=search]");
  await search.fill(` item ${n}/20 `);
  await search.press("Enter");
  await eventually(() => page.locator(".offer").count(), 11);
  await assertFitsScreen(page);
  await search.fill("100% & <b>");
  await search.press("Enter");
  await sees(page, say("No current sale has “100% & <b>” in its name.", "没有名称含“100% & <b>”的活动。"));
  await assertAccessible(page);
});

inBothLanguages("an unpaid basket is whole and first, behind any number of later orders", async (t, story) => {
  const { n, label } = story;
  shop.sql(`SELECT seckill_create_sale(${n} + i, 'Part ' || i, 1, ${PRICED}) FROM generate_series(1, 3) i;
            SELECT seckill_create_sale(${n}, 'Sticker', 200, per_buyer => NULL);
            SELECT seckill_checkout('buyer ${n}', ARRAY[${n + 1}, ${n + 2}, ${n + 3}]::bigint[]);
            SELECT seckill_execute(${n}, 'buyer ${n}') FROM generate_series(1, 98)`);
  const page = await visit(t, story, "orders");
  const first = page.locator(".order").first();
  await first.getByRole("link", { name: label("pay") }).waitFor();
  await sees(first, "$30.00");
  assert.deepEqual((await first.locator("p a").allTextContents()).sort(), ["Part 1", "Part 2", "Part 3"]);
});

inBothLanguages("an order says what was paid, returned and refunded", async (t, story) => {
  const { n, say } = story;
  shop.createSale(n, "Mugs", `stock => 5, per_buyer => 3, ${PRICED}`);
  const order = `${n}, ${shop.sql(`SELECT order_id FROM seckill_execute(${n}, 'buyer ${n}', quantity => 3)`)}`;
  shop.sql(`SELECT seckill_confirm(${order}, 'payment ${n}'); SELECT seckill_return(${order}, 1, 'first')`);
  const page = await visit(t, story, "orders", undefined, PHONE);
  const money = () => page.locator(".money span").allTextContents();
  await sees(page, say("Total $20.00", "合计 US$20.00"));
  assert.deepEqual(await money(), say(["You paid $30.00", "Refund on its way $10.00"], ["实付 US$30.00", "退款中 US$10.00"]));

  shop.sql(`SELECT seckill_return(${order}, 2, 'rest'); SELECT seckill_refunded(refund_id, 'r' || refund_id) FROM seckill.refunds WHERE sale_id = ${n}`);
  await soonSees(page, say("Refunded $30.00", "已退款 US$30.00"));
  assert.deepEqual(await money(), say(["You paid $30.00", "Refunded $30.00"], ["实付 US$30.00", "已退款 US$30.00"]));
  assert.deepEqual(await page.locator(".order .badge").allTextContents(), [say("Returned", "已退货")]);
  assert.doesNotMatch(await page.locator(".order").innerText(), /Total|合计/);
  await assertAccessible(page);
  await assertFitsScreen(page);
});

inBothLanguages("a free ticket is had with no pay page, and a free offer with one press", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createGroup(n, "Concert", "per_buyer => 3, hold => '1 hour', currency => 'USD'", [["Adult", "stock => 5, price => 40"], ["Child", "stock => 5, price => 0"]]);
  shop.createSale(n + 3, "Sample", "stock => 0, allocation => 'waitlist', offer_hold => '1 hour', price => 0");
  const page = await visit(t, story, `sales/${n + 2}`);
  await press(page, "buy");
  await sees(page.locator(".order"), say("Confirmed", "已确认"));
  assert.deepEqual(shop.orders(n + 2, "state"), ["confirmed"]);

  shop.sql(`SELECT seckill_enter(${n + 3}, 'buyer ${n}'); SELECT seckill_restock(${n + 3}, 1); SELECT seckill_sweep()`);
  await goTo(page, "#/orders");
  await button(page, say("Take it for free", "免费领取")).waitFor();
  assert.equal(await page.getByRole("link", { name: label("pay") }).count(), 0);
  await button(page, say("Take it for free", "免费领取")).click();
  await eventually(() => shop.orders(n + 3, "state"), ["confirmed"]);
});
