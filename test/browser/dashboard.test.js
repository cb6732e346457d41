// An operator runs a sale from the dashboard. Each action is checked in the database.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, HOSTILE_NAME, LARGE_ID, PHONE, sees } from "./lib/browser.js";
import { act, figuresOf, historyOf, openBackOffice, orderRow } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const { shop, newPage, openDashboard, saleRow } = openBackOffice();

/** Every value of a plot's line, as Chart.js holds it. */
const lineOf = (page, plot) =>
  page.getByRole("img", { name: `${plot} over` }).evaluate((canvas) => window.Chart.getChart(canvas).data.datasets[0].data);

test("nothing shows without the token, and signing out forgets it", async (t) => {
  const page = await newPage(t);
  await page.goto(shop.adminUrl);
  await page.getByLabel("Admin token").fill("a guess");
  await button(page, "Sign in").click();
  await sees(page, "That is not the admin token");
  await assertAccessible(page);
  await page.getByLabel("Admin token").fill(` ${shop.adminToken} `);
  await button(page, "Sign in").click();
  await sees(page, "Choose a sale, or create a new one");
  await assertAccessible(page);
  await page.reload();
  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("Admin token").waitFor();
  assert.equal(await button(page, "New sale").count(), 0);
});

test("a sale created for midnight in Berlin opens then, under its whole id and name", async (t) => {
  const page = await openDashboard(t, null, { timezoneId: "Europe/Berlin" });
  assert.ok(!page.url().includes("token"));
  await button(page, "New sale").click();
  await page.getByLabel("Gate", { exact: true }).selectOption("Captcha");
  await answer(page, {
    Name: HOSTILE_NAME, "Sale id": LARGE_ID, Stock: "500", Opens: "2099-07-01T00:00", Ends: "2099-06-01T00:00",
    Price: "19.90", "List price": "49", Currency: "eur", "Units per buyer": "", "Time to pay (seconds)": "600", "Attempts per buyer": "5",
  }, "Create sale");
  await sees(page.getByRole("alert"), "must be later than");
  await answer(page, { Ends: "" }, "Create sale");

  await page.getByRole("heading", { name: HOSTILE_NAME }).waitFor();
  assert.equal(
    saleRow(LARGE_ID, "name, stock, starts_at, ends_at, price, currency, per_buyer, hold, gate, max_attempts, details"),
    `${HOSTILE_NAME}|500|2099-06-30 22:00:00+00|infinity|19.90|EUR||00:10:00|captcha|5|{"list_price": "49"}`);
  await button(page, "Edit").click();
  assert.equal(await page.getByLabel("Opens").inputValue(), "2099-07-01T00:00");
});

test("an edit from a form opened before the rush changes only what was typed", async (t) => {
  shop.createSale(2, "Kettle", `stock => 10, hold => '1 hour', details => '{"sku": ${LARGE_ID}, "list_price": "30"}'`);
  const page = await openDashboard(t, 2);
  await button(page, "Edit").click();
  shop.sql("SELECT seckill_execute(2, n) FROM generate_series(1, 4) n");
  await answer(page, { Name: "Red kettle", "Time to pay (seconds)": "", Description: "Boils.", "List price": "" }, "Save");
  await page.getByRole("heading", { name: "Red kettle" }).waitFor();
  assert.equal(saleRow(2, "available, per_buyer, hold, details"), `6|1||{"sku": ${LARGE_ID}, "description": "Boils."}`);
  for (const edit of ["Name: Kettle → Red kettle", "Time to pay: 01:00:00 → none", "List price: 30 → none"]) {
    await sees(page.getByRole("group", { name: "History" }), edit);
  }
});

test("a sale is restocked, paused, resumed, closed and deleted, and the history says so", async (t) => {
  shop.createSale(3, "Lamp", "stock => 10, hold => '1 hour'");
  const orderId = shop.sql("SELECT order_id FROM seckill_execute(3, 'ada')");
  const page = await openDashboard(t, 3);
  await act(page, "Restock", { "Units to add": "5" });
  await sees(page, "Stock raised by 5");
  await act(page, "Restock", { "Units to add": "-15" });
  await sees(page.getByRole("alert"), "Fewer units than that are available");
  await answer(page, { "Units to add": "-2" }, "Restock");
  await sees(page, "Stock lowered by 2");
  assert.equal(saleRow(3, "stock, available"), "13|12");

  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  assert.equal(saleRow(3, "state"), "paused");
  await button(page, "Resume").click();
  await button(page, "Pause").waitFor();
  await button(page, "Close sale").click();
  await assertAccessible(page);
  await answer(page, {}, "Back");
  assert.equal(saleRow(3, "state"), "open");
  await act(page, "Close sale");
  await sees(page, "The sale is closed");
  assert.equal(saleRow(3, "state"), "ended");
  await eventually(() => historyOf(page), ["Closed", "Resumed", "Paused", "Withdrawn", "Restocked", "Created"]);

  await act(page, "Delete sale");
  await sees(page.getByRole("alert"), "Some orders still await payment");
  shop.sql(`SELECT seckill_cancel(3, ${orderId})`);
  await answer(page, {}, "Delete sale");
  await page.getByRole("link", { name: "Lamp" }).waitFor({ state: "detached" });
  assert.equal(saleRow(3, "state"), "");
});

test("orders are confirmed, cancelled and written off, and a late payment asks for a refund", async (t) => {
  shop.createSale(4, "Teapot", "stock => 4, hold => '1 hour'");
  for (const buyer of ["ada", "bob", HOSTILE_NAME, "dan"]) shop.sql("SELECT seckill_execute(4, :'buyer'::text)", { buyer });
  const page = await openDashboard(t, 4);

  await button(orderRow(page, "ada"), "Confirm").click();
  await assertAccessible(page);
  await answer(page, { "Payment reference": "bank-17" }, "Confirm order");
  await sees(orderRow(page, "bank-17"), "Confirmed");
  await button(orderRow(page, "bob"), "Cancel").click();
  await answer(page, {}, "Cancel order");
  await button(orderRow(page, HOSTILE_NAME), "Cancel").click();
  await page.getByLabel("Put the units back on sale").uncheck();
  await answer(page, {}, "Cancel order");
  await sees(orderRow(page, HOSTILE_NAME), "Written off");
  await sees(orderRow(page, "bob"), "Cancelled");
  await assertAccessible(page);
  assert.equal(saleRow(4, "stock, available, held, sold"), "3|1|1|1");

  await button(orderRow(page, "dan"), "Confirm").click();
  shop.sql("SELECT seckill_cancel(4, order_id) FROM seckill.orders WHERE sale_id = 4 AND buyer_id = 'dan'");
  await answer(page, { "Payment reference": "bank-18" }, "Confirm order");
  await sees(page, "this payment is to be refunded");
  assert.deepEqual(shop.orders(4, "state"), ["confirmed", "cancelled", "cancelled", "cancelled"]);
});

test("orders are paged, searched, and downloaded with no formula left live", async (t) => {
  shop.createSale(5, "Mug", "stock => 20");
  shop.sql("SELECT seckill_execute(5, '=1+1 & co'); SELECT seckill_execute(5, 'buyer-' || n) FROM generate_series(1, 12) n");
  const page = await openDashboard(t, 5);
  const count = () => orderRow(page, "Confirmed").count();
  await eventually(count, 10);
  await button(page, "Next").click();
  await eventually(count, 3);
  await button(page, "Previous").click();
  await eventually(count, 10);
  await page.getByRole("searchbox", { name: "Buyer, order or payment" }).fill("=1+1 & co");
  await button(page, "Find").click();
  await eventually(count, 1);
  await page.getByRole("combobox", { name: "State" }).selectOption("Expired");
  await sees(page, "No orders.");

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
  const lines = (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
  assert.equal(download.suggestedFilename(), "sale-5-orders.csv");
  assert.equal(lines.length, 1 + 13);
  assert.match(lines[1], /,"?'=1\+1 & co"?,/);
});

test("new orders appear by themselves, but not under the operator's pointer", async (t) => {
  shop.createSale(9, "Jug", "stock => 5");
  const page = await openDashboard(t, 9);
  await sees(page, "No orders.");
  shop.sql("SELECT seckill_execute(9, 'ada')");
  await orderRow(page, "ada").hover();

  shop.sql("SELECT seckill_execute(9, 'bob')");
  for (let polls = 0; polls < 2; polls++) await page.waitForResponse("**/v1/admin/sales/9");
  assert.equal(await orderRow(page, "bob").count(), 0);
  await page.mouse.move(0, 0);
  await orderRow(page, "bob").waitFor();
});

test("the check passes a sound sale, and names the damage in another", async (t) => {
  shop.createSale(6, "Vase", "stock => 5");
  shop.sql("SELECT seckill_execute(6, 'ada')");
  const page = await openDashboard(t, 6);
  await button(page, "Run the check").click();
  await sees(page, "All is well");
  shop.sql("DELETE FROM seckill.orders WHERE sale_id = 6");
  await button(page, "Run the check").click();
  await sees(page, "Problems found");
  await sees(page, shop.sql("SELECT detail FROM seckill_check(6) LIMIT 1"));
});

test("the plots follow a rush through the gateway", async (t) => {
  shop.createSale(7, "Clock", "stock => 30, hold => '1 hour'");
  const page = await openDashboard(t, 7);
  await eventually(() => figuresOf(page, "Orders"), ["0"]);
  await eventually(async () => (await lineOf(page, "Gateway latency")).length > 0, true);
  assert.deepEqual(await figuresOf(page, "Stock"), ["0", "0", "30"]);

  const buy = (n) => fetch(`${shop.url}/v1/sales/7/orders`, { method: "POST", headers: { Authorization: `Bearer ${shop.jwt(`buyer-${n}`)}` } });
  await Promise.all(Array.from({ length: 100 }, (_, n) => buy(n)));
  shop.sql("SELECT seckill_confirm(7, order_id) FROM (SELECT order_id FROM seckill.orders WHERE sale_id = 7 LIMIT 12) paid");

  // The area under a line of rates is the number of calls.
  const areaOf = async (plot) => Math.round((await lineOf(page, plot)).reduce((sum, { x, y }, i, line) => sum + (i && y * (x - line[i - 1].x)), 0));
  await eventually(() => figuresOf(page, "Stock"), ["12", "18", "0"]);
  await eventually(() => Promise.all([areaOf("Orders"), areaOf("Refusals")]), [30, 70]);
  await eventually(async () => (await lineOf(page, "Gateway latency")).some(({ y }) => y > 0), true);
  await eventually(() => figuresOf(page, "Gateway queue"), ["0"]);
  assert.deepEqual(await page.getByRole("region", { name: "Answers so far" }).getByRole("listitem").allTextContents(), ["Sold out 70", "Bought 30"]);
});

test("rates survive a restart, and percentiles count only the latest purchases", async (t) => {
  const page = await openDashboard(t);
  const computed = await page.evaluate(async () => {
    const { callRates, latencyMs } = await import("/rates.js");
    const histogram = (...counts) => ({ bounds_s: [0.01, 0.02], counts });
    return [
      callRates({ now: "2030-01-01T00:00:00Z", calls: { ok: 500 } }, { now: "2030-01-01T00:00:02Z", calls: { ok: 8, replayed: 6, paused: 4 } }),
      latencyMs(histogram(900, 0, 0), histogram(900, 10, 0), 0.5),
      latencyMs(histogram(0, 0, 0), histogram(1, 0, 9), 0.99),
      latencyMs(histogram(5, 5, 5), histogram(5, 5, 5), 0.5),
    ];
  });
  assert.deepEqual(computed, [{ orders: 4, refusals: 2 }, 15, 20, null]);
});

test("on a phone, in Chinese, the keyboard alone restocks a sale", async (t) => {
  shop.createSale(8, HOSTILE_NAME, "stock => 1");
  shop.sql("SELECT seckill_execute(8, repeat('x', 128))");
  const page = await openDashboard(t, 8, { ...PHONE, locale: "zh-CN" });
  await sees(page, "已确认");
  await assertFitsScreen(page);
  await assertAccessible(page);
  await activate(button(page, "调整库存"));
  await page.getByLabel("增加数量").waitFor();
  await assertAccessible(page);
  await page.keyboard.type("4\n");
  await sees(page, "库存已增加 4 件");
  assert.equal(saleRow(8, "available"), "4");
});
