// After the rush: payments, refunds, webhooks, health and the report.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, HOSTILE_NAME, PHONE, sees } from "./lib/browser.js";
import { act, assertInSight, cellsOf, dialogCloses, download, figuresOf, loseAnswer, openBackOffice, rowsOf } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const refused = new Set();
const received = [];
const receiver = createServer(async (request, response) => {
  const { type, data } = await json(request);
  if (!refused.has(data.buyer_id)) received.push(`${data.buyer_id} ${type}`);
  response.writeHead(refused.has(data.buyer_id) ? 500 : 204).end();
}).listen(0, "127.0.0.1");
await once(receiver, "listening");
after(() => {
  receiver.close();
  receiver.closeAllConnections();
});

process.env.SECKILL_WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, "s").toString("base64")}`;
const { shop, openDashboard } = openBackOffice("--webhook-url", `http://127.0.0.1:${receiver.address().port}/`);

const buy = (saleId, buyer, quantity = 1) => shop.sql(`SELECT order_id FROM seckill_execute(${saleId}, '${buyer}', quantity => ${quantity})`);
const figures = (page) => page.locator(".figures div").evaluateAll((all) => Object.fromEntries(all.map((each) => [...each.children].map((part) => part.textContent))));

test("a payment's reference leads to its basket, and a return's refund is recorded once", async (t) => {
  shop.createSale(1, "Tent", "stock => 5, per_buyer => 2, hold => '1 hour', price => 100, currency => 'EUR'");
  shop.createSale(2, "Pegs", "stock => 5, hold => '1 hour', price => 10, currency => 'EUR'");
  shop.sql("SELECT seckill_checkout('ada', '{1, 2}', '{2, 1}')");
  const order = shop.sql("SELECT order_id FROM seckill.orders WHERE sale_id = 1");
  shop.sql(`SELECT seckill_confirm(1, ${order}, 'pi_77', 210, 'EUR')`);
  const page = await openDashboard(t, 2);
  const found = () => rowsOf(page, "Orders with this number or payment").locator("td:first-child").allTextContents();
  for (const [sought, sales] of [[`#${order}`, ["Tent"]], ["pi_77 ", ["Tent", "Pegs"]]]) {
    await page.getByRole("searchbox", { name: "Find a customer" }).fill(sought);
    await button(page, "Search").click();
    await eventually(found, sales);
  }
  await assertAccessible(page);

  await page.getByRole("link", { name: order, exact: true }).click();
  await sees(rowsOf(page, "Payments"), "€210.00");
  await act(page, "Return", {}, "Record the return");
  await sees(page, `The return for order ${order} is recorded. Refund due: €100.00.`);
  await eventually(() => figures(page), { Total: "€210.00", "To pay": "€0.00", Paid: "€210.00", Refunded: "€0.00", "Refund due": "€100.00" });
  await assertAccessible(page);

  await page.getByRole("link", { name: "Refunds", exact: true }).click();
  await loseAnswer(page, "**/done");
  await act(page, "Record as paid", { "Refund reference": "bank-9" });
  await sees(page, "it counts only once");
  await answer(page, {}, "Record as paid");
  await sees(page, "No refunds.");
  await page.getByRole("combobox", { name: "State" }).selectOption("Paid back");
  await act(page, "Record as failed");
  await sees(page, "is due again");
  assert.equal(shop.sql("SELECT amount, state, failures FROM seckill.refunds"), "100|due|1");
});

test("on a phone, in Chinese and by keyboard, too little is rejected, and a colleague's refund is not recorded twice", async (t) => {
  shop.createSale(3, HOSTILE_NAME, "stock => 5, hold => '1 hour', price => 50, currency => 'CNY'");
  buy(3, "bob");
  const page = await openDashboard(t, 3, { ...PHONE, locale: "zh-CN" });
  await activate(button(page, "确认"));
  await sees(page, "应付合计 ¥50.00");
  await page.keyboard.type("ali-1");
  await page.keyboard.press("Tab");
  await page.keyboard.type("20\n");
  await sees(page, "待退款 ¥20.00");
  await page.getByRole("link", { name: "收款" }).click();
  await sees(rowsOf(page, "收款"), "已拒收");
  await assertInSight(page.getByRole("navigation", { name: "栏目" }));
  await assertFitsScreen(page);
  await assertAccessible(page);

  await activate(button(page, "登记为已退"));
  await page.getByLabel("退款单号").waitFor();
  shop.sql("SELECT seckill_refunded(refund_id, 'theirs') FROM seckill.refunds WHERE sale_id = 3");
  await page.keyboard.type("mine\n");
  await sees(page.getByRole("alert"), "请核实是否重复退款");
  assert.equal(shop.sql("SELECT refund_ref FROM seckill.refunds WHERE sale_id = 3"), "theirs");
});

test("an event that the receiver refuses is seen, skipped or retried", async (t) => {
  shop.createSale(4, "Lamp", "stock => 5, hold => '1 hour'");
  refused.add("cy");
  shop.sql(`SELECT seckill_confirm(4, ${buy(4, "cy")})`);
  const page = await openDashboard(t, 4);
  await page.getByRole("link", { name: "Webhooks" }).click();
  const rows = rowsOf(page, "Events that do not get through");
  await eventually(() => rows.locator(".badge").allTextContents(), ["Failing", "Behind another"]);
  await sees(rows.first(), "500");
  await assertAccessible(page);
  await button(rows.first(), "Skip").click();
  await sees(page, "“Order placed” is then never sent");
  await answer(page, {}, "Skip the event");
  await dialogCloses(page);

  const phone = await openDashboard(t, 4, { ...PHONE, locale: "zh-CN" });
  await phone.getByRole("link", { name: "事件推送" }).click();
  await sees(rowsOf(phone, "未能送达的事件").filter({ hasText: "订单确认" }), "推送失败");
  await assertFitsScreen(phone);
  refused.clear();
  await button(phone, "全部重试").click();
  await sees(phone, "没有待推送的事件");
  assert.deepEqual(received.filter((each) => each.startsWith("cy")), ["cy confirmed"]);
});

test("every page shows health, opens it for a new error, and has a name for each problem", async (t) => {
  shop.createSale(5, "Shoe", "stock => 1, hold => '1 hour', price => 5");
  const order = buy(5, "dan");
  const page = await openDashboard(t, 5, { locale: "zh-CN" });
  const health = page.getByRole("region", { name: "运行状况" });
  const problems = health.getByRole("listitem");
  await sees(problems, "崩溃可能导致订单丢失");
  await health.locator("summary").click();
  await problems.first().waitFor({ state: "hidden" });

  shop.sql(`SELECT seckill_confirm(5, ${order}, 'p', 1); SELECT seckill_refund_failed(refund_id, 'r') FROM seckill.refunds WHERE sale_id = 5`);
  await page.getByRole("link", { name: "事件推送", exact: true }).click();
  await sees(problems.filter({ hasText: "活动 5" }), shop.sql("SELECT remedy FROM seckill_health() WHERE sale_id = 5"));
  await assertAccessible(page);
  assert.deepEqual((await problems.locator("strong").allTextContents()).filter((name) => /^[a-z_]+$/.test(name)), []);

  await page.route("**/health", (route) => route.abort());
  await sees(health.locator("summary"), "无法读取");
});

test("a group's report has its totals and its members, plots offers, and is downloaded", async (t) => {
  shop.sql(`SELECT seckill_create_group(10, 'Gig', per_buyer => 4, hold => '1 hour', allocation => 'waitlist', price => 20.50, currency => 'EUR'),
    seckill_create_sale(11, 'Adult', 3, group_id => 10), seckill_create_sale(12, 'Child', 1, group_id => 10)`);
  const [paid, dropped] = [buy(11, "eve", 3), buy(12, "fay")];
  shop.sql(`SELECT seckill_confirm(11, ${paid}, 'pi_1'); SELECT seckill_enter(12, 'gus'); SELECT seckill_cancel(12, ${dropped})`);
  await eventually(() => shop.orders(12, "buyer_id"), ["fay", "gus"]);

  const page = await openDashboard(t, "10/report");
  await eventually(() => figuresOf(page, "Sales over time"), ["3", "5", "1"]);
  const { Supplied, Sold, Held, Paid } = await figures(page);
  assert.deepEqual([Supplied, Sold, Held, Paid], ["4", "3", "1", "€61.50"]);
  assert.deepEqual((await cellsOf(rowsOf(page, "Members"))).map((row) => row.split("|", 4).join()), ["Adult,3,0,3", "Child,1,0,0"]);
  const drawn = await page.getByRole("img", { name: "Sales over time" }).evaluate((canvas) =>
    window.Chart.getChart(canvas).data.datasets.map(({ data }) => data.reduce((sum, { y }) => sum + y, 0)));
  assert.deepEqual(drawn, [3, 5, 1]);
  await assertAccessible(page);
  assert.match(await download(page), /^10,.*,61\.50,/m);

  const phone = await openDashboard(t, "10/report", { ...PHONE, locale: "zh-CN" });
  await eventually(() => figuresOf(phone, "销售走势"), ["3", "5", "1"]);
  await assertFitsScreen(phone);
});
