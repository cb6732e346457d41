// A buyer in a line is told what is so, on every page, and is offered no button that cannot work.

import assert from "node:assert/strict";
import { answer, assertAccessible, assertFitsScreen, button, openShop, PHONE, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { goTo, inBothLanguages, soonSees, stopsSeeing } from "./lib/storefront.js";

const { shop, newPage } = openShop("--checkout-url", "/shop/pay/{order_id}");

const LIST = "allocation => 'waitlist', hold => '1 hour'";

async function visit(t, { n, locale }, address, device = {}) {
  const page = await newPage(t, { buyer: `buyer ${n}`, locale, ...device });
  await page.goto(`/#/${address}`);
  return page;
}

const enterCrowd = (saleId, count, name = "fan") => shop.sql(`SELECT seckill_enter(${saleId}, '${name} ' || i) FROM generate_series(1, ${count}) i`);
const restock = (saleId, count) => shop.sql(`SELECT seckill_restock(${saleId}, ${count}); SELECT seckill_sweep()`);
const fact = (page, label) => page.locator(".standing dl > div").filter({ hasText: label }).locator("dd");
const liveButtons = (page) => page.locator(".buy button:not([aria-disabled=true])").filter({ visible: true }).allTextContents();
const redNotices = (page) => page.locator(".notice.bad:not(:empty)").allTextContents();

inBothLanguages("an invited buyer can enter a code that starts earlier", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createSale(n, "Kettle", "stock => 5, starts_at => now() + '2 days'");
  shop.sql(`SELECT seckill_invite(${n}, '{buyer ${n}}', now() + '1 day'), seckill_add_codes(${n}, '{EARLY}')`);
  const page = await visit(t, story, `sales/${n}`);
  await sees(page, say("You are invited", "您已获邀请"));
  await button(page, say("I have a presale code", "我有邀请码")).click();
  await answer(page, { [say("Code", "邀请码")]: "early" }, say("Use the code", "使用邀请码"));
  await press(page, "buy");
  await sees(page, label("won"));
});

inBothLanguages("a turn in a room ends with the purchase", async (t, story) => {
  const { n, say, press } = story;
  shop.createSale(n, "Pass", "stock => 5, per_buyer => 2, allocation => 'room', pace => 6000, hold => '1 hour'");
  const page = await visit(t, story, `sales/${n}`);
  await button(page, say("Enter the waiting room", "进入等候室")).click();
  await soonSees(page, say("It is your turn", "轮到您了"));
  await press(page, "buy");
  await page.locator(".order").waitFor();
  shop.sql(`SELECT seckill_confirm(${n}, ${shop.orders(n, "order_id")}, 'paid ${n}')`);
  await soonSees(page, say(/^Paid$/, /^已付款$/));
  await stopsSeeing(page, say("It is your turn", "轮到您了"));
  await eventually(() => page.title(), say("Pass · Flash sales", "Pass · 限时秒杀"));
  assert.equal(await page.locator(".standing").isVisible(), false);
});

inBothLanguages("those who wait for another size, or have left, are not counted as ahead", async (t, story) => {
  const { n, say, press } = story;
  shop.createGroup(n, "Runner", LIST, [["41", "stock => 0"], ["42", "stock => 0"]]);
  enterCrowd(n + 1, 30);
  const page = await visit(t, story, `sales/${n + 2}`);
  const ahead = fact(page, say("Ahead of you", "前方"));
  await press(page, "join");
  assert.equal(await ahead.textContent(), "0");
  await sees(page, say("You are in line for any that come back", "您正在排队，如有商品退回"));
  assert.deepEqual(await redNotices(page), []);

  await press(page, "leave");
  await answer(page, {}, story.label("leave"));
  await page.getByRole("radio", { name: "41" }).check();
  await press(page, "join");
  await soonSees(page, ahead.filter({ hasText: /^30$/ }));
  shop.sql(`SELECT seckill_leave(${n}, 'fan ' || i) FROM generate_series(1, 30) i`);
  await soonSees(page, ahead.filter({ hasText: /^0$/ }));
});

inBothLanguages("whoever loses a draw hears that they were not drawn", async (t, story) => {
  const { n, say, press } = story;
  shop.createSale(n, "Console", "stock => 1, allocation => 'draw', hold => '1 hour', starts_at => now() + '1 day'");
  const page = await visit(t, story, `sales/${n}`);
  await press(page, "enterDraw");
  await page.locator(".standing").waitFor();
  shop.sql(`SELECT seckill_invite(${n}, '{vip}'); SELECT seckill_execute(${n}, 'vip', token) FROM seckill_expose(${n}, 'vip')`);
  shop.openDraw(n);
  await soonSees(page, say("You were not drawn. You are still in line", "您未中签。您仍在队列中"));
  assert.deepEqual(await redNotices(page), []);
  assert.deepEqual(await liveButtons(page), []);
});

inBothLanguages("a winner whose offer has yet to be read never hears that they were not drawn", async (t, story) => {
  const { n, say, press } = story;
  shop.createSale(n, "Console", "stock => 1, allocation => 'draw', hold => '1 hour', starts_at => now() + '1 day'");
  const page = await visit(t, story, `sales/${n}`);
  await press(page, "enterDraw");
  await page.locator(".standing").waitFor();
  shop.sql(`SELECT seckill_pause(${n})`);
  shop.openDraw(n);
  await soonSees(page, say("The shop has paused the line", "排队已暂停"));
  await page.route("**/entry", () => {});
  shop.sql(`SELECT seckill_resume(${n}); SELECT seckill_sweep()`);
  await soonSees(page, say("0 of 1 left", "剩余 0 件，共 1 件"));
  assert.equal(await page.getByText(say("not drawn", "未中签")).count(), 0);
});

inBothLanguages("a paced list, a presale that is all held and a live offer have no button that cannot work", async (t, story) => {
  const { n, say, press, label } = story;
  shop.createSale(n, "Paced", `stock => 0, pace => 1, ${LIST}`);
  enterCrowd(n, 9);
  restock(n, 5);
  const page = await visit(t, story, `sales/${n}`);
  await page.locator(".buy button").waitFor();
  assert.deepEqual(await liveButtons(page), [label("join")]);

  shop.createSale(n + 1, "Presale", `stock => 1, starts_at => now() + '1 day', ${LIST}`);
  shop.sql(`SELECT seckill_invite(${n + 1}, '{vip,buyer ${n}}'); SELECT seckill_execute(${n + 1}, 'vip', token) FROM seckill_expose(${n + 1}, 'vip')`);
  await goTo(page, `#/sales/${n + 1}`);
  await button(page, say("All reserved: unpaid ones come back", "已被订完，未付款的将重新开售")).waitFor();
  assert.deepEqual(await liveButtons(page), []);

  shop.createSale(n + 2, "Offered", `stock => 0, per_buyer => 3, ${LIST}`);
  await goTo(page, `#/sales/${n + 2}`);
  await press(page, "join");
  await page.locator(".standing").waitFor();
  restock(n + 2, 1);
  await soonSees(page, say("Your order is reserved until", "订单将保留至"));
  await soonSees(page, say("0 of 1 left", "剩余 0 件，共 1 件"));
  assert.deepEqual(await liveButtons(page), []);
});

inBothLanguages("My orders shows a line, every page announces its offer, and a lapse takes it down", async (t, story) => {
  const { n, say, label } = story;
  shop.createSale(n, "Kettle", `stock => 0, ${LIST}`);
  shop.createSale(n + 1, "Mug", "stock => 5");
  enterCrowd(n, 1);
  shop.sql(`SELECT seckill_enter(${n}, 'buyer ${n}')`);
  const page = await visit(t, story, "orders", PHONE);
  await sees(page.locator(".in-line").filter({ hasText: "Kettle" }), say("Place 2", "排位第 2 位"));
  await assertAccessible(page);

  const turn = say("It is your turn for Kettle!", "“Kettle”轮到您了！");
  await goTo(page, `#/sales/${n + 1}`);
  restock(n, 2);
  await soonSees(page, turn);
  assert.match(await page.title(), say(/^Your turn! · Mug/, /^轮到您了！ · Mug/));
  await assertAccessible(page);
  await assertFitsScreen(page);
  await page.goto("/#/basket");
  await page.reload();
  await page.getByRole("link", { name: say("Go there", "前往查看") }).click();
  await page.getByRole("link", { name: label("pay") }).waitFor();

  shop.sql(`SELECT seckill_extend(${n}, order_id, now() + '0.1 seconds') FROM seckill_result(${n}, 'buyer ${n}')`);
  await soonSees(page, say("Your offer lapsed", "因未付款已失效"));
  assert.equal(await page.locator(".standing").isVisible(), false);
  await goTo(page, "#/");
  await page.getByRole("search").waitFor();
  assert.equal(await page.locator("#news").textContent(), "");
});

inBothLanguages("a buyer waits for any size, and is offered the one that comes back", async (t, story) => {
  const { n, say, press } = story;
  shop.createGroup(n, "Runner", LIST, [["41", "stock => 0"], ["42", "stock => 0"]]);
  const page = await visit(t, story, `groups/${n}`, PHONE);
  await page.getByRole("radio", { name: say("Any", "任意规格") }).check();
  await press(page, "join");
  await sees(fact(page, say("Waiting for", "等待的商品")), say("1 × Any", "1 × 任意规格"));
  await assertFitsScreen(page);
  restock(n + 2, 1);
  await soonSees(page, page.locator(".order").getByText("Runner · 42"));
});

inBothLanguages("a buyer who is passed in one wave hears it, and enters for a later one", async (t, story) => {
  const { n, say, press } = story;
  shop.createGroup(n, "Festival", LIST, [["Wave 1", "stock => 0"], ["Wave 2", "stock => 1, starts_at => now() + '1 day'"]]);
  const page = await visit(t, story, `sales/${n + 1}`);
  await press(page, "join");
  await page.locator(".standing").waitFor();
  shop.sql(`SELECT seckill_close(${n + 1})`);
  await soonSees(page, say("Wave 1 ended before your turn came", "“Wave 1”已结束"));

  await page.getByRole("radio", { name: "Wave 2" }).check();
  await press(page, "join");
  await sees(page, say("What you want has not opened yet", "您想要的商品尚未开售"));
  shop.sql(`SELECT seckill_alter_sale(${n + 2}, starts_at => now()); SELECT seckill_sweep()`);
  await soonSees(page, page.locator(".order").getByText("Festival · Wave 2"));
});
