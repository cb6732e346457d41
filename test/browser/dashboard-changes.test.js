// Things change under the dashboard: a colleague acts, a buyer pays, the database stops.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, button, doubleClick, doubleTap, PHONE, sees } from "./lib/browser.js";
import { act, assertInSight, dialogCloses, figuresOf, historyOf, LAPTOP, loseAnswer, openBackOffice, orderRow, rowsOf, seesBeside } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const { shop, newPage, openDashboard, saleRow } = openBackOffice();

const PIXEL = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='4' height='3'/%3E";

test("a stopped database gets a steady notice, though the gateway still answers", async (t) => {
  shop.createSale(1, "Kettle", "stock => 5");
  await shop.restartGateway("--request-timeout-ms", "2000");
  const page = await openDashboard(t, 1);
  await eventually(() => figuresOf(page, "Orders"), ["0"]);
  t.after(() => shop.startDatabase().then(() => shop.restartGateway()));
  shop.stopDatabase();
  const notice = page.locator("#connection");
  await sees(notice, /database is not answering.* What you see is from \d/);
  await notice.evaluate((line) => new MutationObserver(() => (window.hasFlickered = true)).observe(line, { childList: true }));
  await eventually(() => figuresOf(page, "Orders"), ["–"]);
  await assertAccessible(page);
  for (let polls = 0; polls < 2; polls++) assert.ok((await page.waitForResponse("**/v1/admin/gateway")).ok());
  assert.equal(await page.evaluate(() => window.hasFlickered), undefined);

  for (const [locale, list, view, none] of [["en-US", "The list of sales cannot be read", "This cannot be read", "No sales."], ["zh-CN", "无法读取活动列表", "无法读取。", "没有活动"]]) {
    const late = await openDashboard(t, null, { locale });
    await late.evaluate(() => (location.hash = "#/sales/1"));
    await Promise.all([sees(late.locator("#sales"), list), sees(late.getByRole("main"), view)]);
    assert.equal(await late.getByText(none).count(), 0);
  }

  await shop.startDatabase();
  await eventually(() => notice.textContent(), "");
  await eventually(() => figuresOf(page, "Orders"), ["0"]);
});

test("a database that hangs is announced before any request times out", async (t) => {
  shop.createSale(2, "Lamp", "stock => 5");
  const page = await openDashboard(t, 2);
  await eventually(() => figuresOf(page, "Stock"), ["0", "0", "5"]);
  const thaw = shop.hangDatabase();
  t.after(thaw);
  await sees(page, /slow to answer.* What you see is from \d/);
  await eventually(() => figuresOf(page, "Stock"), ["–", "–", "–"]);
  thaw();
  shop.sql("SELECT seckill_execute(2, 'ada')");
  await eventually(() => figuresOf(page, "Stock"), ["1", "0", "4"]);
  await eventually(() => page.locator("#connection").textContent(), "");
});

test("an export that is cut midway saves no file, and says so", async (t) => {
  shop.createSale(3, "Mug", "stock => 1500");
  shop.sql(`SELECT count(*) FROM seckill_execute_batch(3, ARRAY(SELECT generate_series(1, 1500)::text));
    ALTER FUNCTION seckill_http.admin_export_orders RENAME TO whole_export;
    CREATE FUNCTION seckill_http.admin_export_orders(request jsonb, body text) RETURNS seckill_http.answer LANGUAGE sql AS $$
      SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60) WHERE request->'query' ? 'after';
      SELECT seckill_http.whole_export(request, body)
    $$`);
  const page = await openDashboard(t, 3);
  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  const [started] = await Promise.all([page.waitForResponse("**/orders.csv*"), button(page, "Download CSV").click()]);
  assert.equal(started.status(), 200);
  await sees(page, "The export did not finish, so no file was saved");
  assert.deepEqual(downloads, []);
});

test("an edit does not reopen a sale that a colleague has closed, unless it is repeated", async (t) => {
  shop.createSale(4, "Vase", "stock => 5");
  const page = await openDashboard(t, 4);
  await button(page, "Edit").click();
  shop.sql("SELECT seckill_close(4)");
  await answer(page, { Ends: "2099-01-01T00:00" }, "Save");
  await sees(page.getByRole("alert"), /nothing was done.*State: On sale → Ended\s+Ends: none → /s);
  await assertInSight(page.getByRole("alert"));
  await sees(page, "A later end opens it again");
  await assertAccessible(page);
  assert.equal(saleRow(4, "state"), "ended");
  await answer(page, {}, "Save");
  await sees(page, "the sale is no longer ended");
  assert.equal(saleRow(4, "state"), "open");
});

test("two operators edit the details at once, and both edits last", async (t) => {
  shop.createSale(5, "Jug", `stock => 5, price => 19.90, details => '{"list_price": 29.90}'`);
  const page = await openDashboard(t, 5);
  await sees(page, "· 19.90 ·");
  await button(page, "Edit").click();
  assert.equal(await page.getByLabel("List price").inputValue(), "29.90");
  shop.sql(`SELECT seckill_alter_sale(5, price => 18.50, details => '{"list_price": 39.90}')`);
  await answer(page, { Description: "Pours." }, "Save");
  await sees(page.getByRole("alert"), "List price: 29.90 → 39.90");
  assert.equal(await page.getByLabel("List price").inputValue(), "39.90");
  await answer(page, {}, "Save");
  await dialogCloses(page);
  assert.equal(saleRow(5, "details"), `{"list_price": 39.90, "description": "Pours."}`);
  await sees(rowsOf(page, "History"), "Price: 19.90 → 18.50");
});

test("a sale that has sold since Delete was opened is not deleted", async (t) => {
  shop.createSale(6, "Clock", "stock => 5, starts_at => clock_timestamp() + '1 hour'");
  const page = await openDashboard(t, 6);
  await button(page, "Delete sale").click();
  await sees(page, "No unit is sold");
  // The settings, and with them the ETag, end up as they were.
  shop.sql(`SELECT starts_at FROM seckill.sales WHERE sale_id = 6 \\gset
    SELECT seckill_alter_sale(6, starts_at => now());
    SELECT seckill_execute(6, 'ada');
    SELECT seckill_alter_sale(6, starts_at => :'starts_at')`);
  await answer(page, {}, "Delete sale");
  await sees(page, "Sold units whose orders will be lost: 1");
  await assertAccessible(page);

  shop.sql("SELECT seckill_alter_sale(6, starts_at => now())");
  await answer(page, {}, "Delete sale");
  await sees(page.getByRole("alert"), "State: Opens soon → On sale");
  await answer(page, {}, "Delete sale");
  await sees(page.getByRole("alert"), "Close it before you delete it");
  assert.deepEqual(shop.orders(6), ["ada|1|confirmed"]);
});

test("an order that was paid since the list was drawn is cancelled only after a warning", async (t) => {
  shop.createSale(7, "Teapot", "stock => 5, hold => '1 hour'");
  const orderId = shop.sql("SELECT order_id FROM seckill_execute(7, 'ada')");
  const page = await openDashboard(t, 7);
  await button(orderRow(page, "ada"), "Cancel").click();
  await sees(page, "It is not paid");
  shop.sql(`SELECT seckill_confirm(7, ${orderId}, 'bank-1')`);
  await answer(page, {}, "Cancel order");
  await sees(page.getByRole("alert"), "has been paid since");
  await sees(page, "Refund what was paid for them");
  await assertAccessible(page);
  assert.deepEqual(shop.orders(7, "state"), ["confirmed"]);
  await answer(page, {}, "Cancel order");
  await sees(orderRow(page, "ada"), "Cancelled");
});

for (const [name, saleId, press, options] of [["click", 8, doubleClick, {}], ["tap", 9, doubleTap, PHONE]]) {
  test(`a double ${name} on Pause only pauses`, async (t) => {
    shop.createSale(saleId, "Fan", "stock => 1");
    const page = await openDashboard(t, saleId, options);
    const sent = [];
    page.on("request", (request) => request.method() === "POST" && sent.push(request.url().split("/").at(-1)));
    await press(button(page, "Pause"), () => page.locator("button:not([aria-busy])", { hasText: "Resume" }).waitFor());
    await page.waitForResponse("**/v1/admin/gateway");
    assert.deepEqual(sent, ["pause"]);
  });
}

test("a refusal stands beside its field, in sight and in the page's language", async (t) => {
  shop.createSale(10, "Tray", "stock => 1");
  const page = await openDashboard(t);
  await act(page, "New sale", { Name: "Again", "Sale id": "10", Stock: "1" }, "Create sale");
  await seesBeside(page, "Sale id", "A sale or group already has that id");

  const phone = await openDashboard(t, null, { ...PHONE, locale: "zh-CN" });
  await act(phone, "新建活动", { 名称: "再来", 活动编号: "10" }, "创建活动");
  await seesBeside(phone, "库存", "此项必填");
  await answer(phone, { 库存: "１" }, "创建活动");
  await seesBeside(phone, "活动编号", "该编号已被其他活动或分组使用");
  await answer(phone, { 活动编号: "110", 每人尝试次数: "0" }, "创建活动");
  await seesBeside(phone, "每人尝试次数", "不能小于 1");
  await assertAccessible(phone);
});

test("the history follows a colleague, and a restock whose answer was lost counts once", async (t) => {
  shop.createSale(11, "Bowl", "stock => 10");
  const page = await openDashboard(t, 11);
  await eventually(() => historyOf(page), ["Created"]);
  shop.sql("SELECT seckill_restock(11, -1)");
  await eventually(() => historyOf(page), ["Withdrawn", "Created"]);

  await loseAnswer(page, "**/restock");
  await act(page, "Restock", { "Units to add": "5" });
  await sees(page.getByRole("alert"), "it counts only once");
  assert.ok(await page.getByLabel("Units to add").isDisabled());
  await answer(page, {}, "Restock");
  await sees(page, "Stock raised by 5");
  assert.equal(saleRow(11, "stock"), "14");
});

test("the newest order comes first whatever its id, is found as pasted, and keeps its buttons in sight", async (t) => {
  const uuid = "3f2b8c1e-9a4d-4e6f-8b7a-5c1d2e3f4a5b";
  shop.createSale(12, "Pan", "stock => 20, hold => '1 hour', price => 1999.90, currency => 'EUR'");
  const orderId = shop.sql(`SELECT order_id FROM seckill_execute(12, '${uuid}'::text)`);
  shop.sql(`SELECT seckill_execute(12, 'buyer-' || n) FROM generate_series(1, 12) n;
    SELECT seckill_confirm(12, max(order_id), 'pi_3MtwBwLkdIwHu7ix28a3tqPa') FROM seckill.orders WHERE sale_id = 12;
    UPDATE seckill.order_data SET created_at = clock_timestamp() WHERE sale_id = 12 AND order_id = ${orderId}`);
  const page = await openDashboard(t, 12);
  const rows = rowsOf(page, "Order list");
  await sees(rows.first(), uuid);
  for (const { viewport } of [PHONE, LAPTOP]) {
    await page.setViewportSize(viewport);
    await rows.first().evaluate((row) => scrollBy(0, row.getBoundingClientRect().top - 200));
    await assertInSight(button(rows.first(), "Cancel"));
  }

  for (const [sought, buyer] of [[`${uuid} `, uuid], ["buyer-3", "buyer-3"], [orderId, uuid]]) {
    await page.getByRole("searchbox", { name: "Buyer, order or payment" }).fill(sought);
    await button(page, "Find").click();
    await eventually(() => rows.locator("td:nth-child(2)").allTextContents(), [buyer]);
  }
});

test("a picture is previewed or refused, and a time that the clocks skip is refused", async (t) => {
  shop.createSale(13, "Frame", "stock => 1");
  const page = await openDashboard(t, 13, { timezoneId: "Europe/Berlin" });
  await button(page, "Edit").click();
  for (const Picture of ["http://127.0.0.1/plain.png", "data:image/png;base64,AAAA"]) {
    await answer(page, { Picture }, "Save");
    await seesBeside(page, "Picture", "Buyers would see no picture");
  }
  await answer(page, { Picture: PIXEL, Ends: "2030-03-31T02:30" }, "Save");
  await seesBeside(page, "Ends", "There is no such time in Europe/Berlin");
  await page.getByRole("img", { name: "Preview" }).waitFor();
  await page.getByLabel("Ends").fill("2030-10-27T02:30");
  await sees(page, "this time comes twice");
  await answer(page, {}, "Save");
  await dialogCloses(page);
  assert.equal(saleRow(13, "ends_at, details->>'picture'"), `2030-10-27 00:30:00+00|${PIXEL}`);
});

test("a wrong link, a stray character and a changed token are each named", async (t) => {
  const page = await newPage(t);
  await page.goto(`${shop.adminUrl}/#token=wrong`);
  await sees(page, "The link did not sign you in. That is not the admin token.");
  async function signIn(token) {
    await page.getByLabel("Admin token").fill(token);
    await button(page, "Sign in").click();
  }
  await signIn(`${shop.adminToken}。`);
  await seesBeside(page, "Admin token", "A token cannot have “。” in it");
  await signIn(`\u200b${shop.adminToken}`);
  await button(page, "Sign out").waitFor();

  shop.adminToken = `new-${shop.adminToken}`;
  await shop.restartGateway("--admin-listen", new URL(shop.adminUrl).host);
  await sees(page, "The admin token has changed");
  await signIn(shop.adminToken);
  await button(page, "Sign out").waitFor();
  assert.equal(await page.getByText("The admin token has changed").count(), 0);
});
