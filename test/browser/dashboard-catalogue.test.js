// An operator keeps a catalogue: groups, imports, searches, returns and erasure.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, button, HOSTILE_NAME, sees } from "./lib/browser.js";
import { act, cellsOf, dialogCloses, download, loseAnswer, openBackOffice, orderRow, rowsOf, seesBeside } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const { shop, openDashboard, saleRow } = openBackOffice();

test("a concert is made as a group, and its cap shows beside its members", async (t) => {
  const page = await openDashboard(t);
  await act(page, "New group", { Name: "Concert", "Group id": "100", Cap: "5", "Units per buyer": "4" }, "Create group");
  await sees(page, "Shared cap: 5 of 5 left");
  for (const [id, Name, Stock] of [["101", "Adult", "5"], ["102", HOSTILE_NAME, "4"]]) {
    await act(page, "Add a member", { Name, "Sale id": id, Stock, Price: "20.50", "Units per buyer": "" }, "Create member");
    await dialogCloses(page);
  }
  assert.equal(shop.sql("SELECT result FROM seckill_execute(101, 'ada', quantity => 3)"), "ok");
  await sees(page, "Shared cap: 2 of 5 left");
  await eventually(() => cellsOf(rowsOf(page, "Members")), ["Adult|On sale|20.50|5|3|0|2|2", `${HOSTILE_NAME}|On sale|20.50|4|0|0|4|2, by the cap`]);
  await assertAccessible(page);

  await act(page, "Change the cap", { "Units to add": "-1" });
  await sees(page, "Shared cap: 1 of 4 left");
  await rowsOf(page, "Members").getByRole("link", { name: "Adult" }).click();
  await sees(page, "the group's cap leaves 1");
  await orderRow(page, "ada").waitFor();
  await button(page, "Edit").click();
  assert.equal(await page.getByLabel("Gate", { exact: true }).count(), 0);
  await answer(page, { Price: "22" }, "Save");
  await dialogCloses(page);
  await page.getByRole("link", { name: "In group “Concert”" }).click();
  await act(page, "Close group");
  await dialogCloses(page);
  assert.equal(saleRow(101, "state, price"), "ended|22");

  await button(page, "Delete group").click();
  await sees(page, "Sold units whose orders will be lost: 3");
  await answer(page, {}, "Delete group");
  await dialogCloses(page);
  assert.equal(saleRow(101, "state"), "");
});

test("a member that waits for its group says when that opens, and that it is paused", async (t) => {
  shop.sql(`SELECT seckill_create_group(500, 'Boot', starts_at => '2099-01-01Z', ends_at => '2099-02-01Z'),
    seckill_create_sale(501, '42', 1, group_id => 500)`);
  t.after(() => shop.sql("SELECT seckill_drop_sale(500)"));
  const page = await openDashboard(t, 501, { timezoneId: "UTC" });
  await sees(page, /opens Jan 1, 2099.* ends Feb 1, 2099/);
  shop.sql("SELECT seckill_pause(500)");
  await sees(page, "its group is paused");
  await assertAccessible(page);
});

test("the list has what is current, and a search finds members and ended sales too", async (t) => {
  shop.sql(`SELECT seckill_create_sale(1, 'Old shoe horn', 1), seckill_close(1), seckill_create_sale(2, 'Kettle', 1),
    seckill_create_group(200, 'Trail shoe'), seckill_create_sale(201, 'Size 42', 1, group_id => 200)`);
  const page = await openDashboard(t);
  const listed = () => page.locator("#sales li strong").allTextContents();
  await eventually(listed, ["Trail shoe", "Kettle"]);
  await page.getByLabel("Which sales").selectOption("Ended");
  await eventually(listed, ["Old shoe horn"]);
  for (const [sought, found] of [[" SHOE ", ["Trail shoe", "Size 42", "Old shoe horn"]], ["100%", []], ["201", ["Size 42"]]]) {
    await page.getByLabel("Search sales").fill(sought);
    await page.keyboard.press("Enter");
    await eventually(listed, found);
    assert.equal(await page.locator("#sales").getByText("No sales.").isVisible(), found.length === 0);
  }
  await page.getByRole("link", { name: /^Trail shoe\s*Size 42/ }).waitFor();
});

test("a return counts once even if its answer is lost, and takes no more than was bought", async (t) => {
  shop.createSale(4, "Mug", "stock => 5, per_buyer => 3");
  shop.sql("SELECT seckill_execute(4, 'ada', quantity => 3)");
  const page = await openDashboard(t, 4);
  await loseAnswer(page, "**/return");
  await act(page, "Return", {}, "Record the return");
  await sees(page, "it counts only once");
  await answer(page, {}, "Record the return");
  await dialogCloses(page);
  await sees(orderRow(page, "ada"), "1 returned");

  await act(page, "Return", { "Units returned": "3" }, "Record the return");
  await seesBeside(page, "Units returned", "fewer units than that left to return");
  await assertAccessible(page);
  await page.getByLabel("Put the units back on sale").uncheck();
  await answer(page, { "Units returned": "1", "Return reference": "rma-7" }, "Record the return");
  await sees(orderRow(page, "ada"), "2 returned");
  assert.equal(saleRow(4, "stock, available, sold"), "4|3|1");
});

test("a group has a price, and its page has its members' orders and their export", async (t) => {
  const page = await openDashboard(t);
  await act(page, "New group", { Name: "Boot", "Group id": "600", Price: "130", Currency: "EUR", "Units per buyer": "6" }, "Create group");
  await sees(page, "Group 600 · €130.00");
  await button(page, "Add a member").click();
  assert.equal(await page.getByLabel("Units per buyer").inputValue(), "6");
  await answer(page, { Name: "Size 44", "Sale id": "601", Stock: "9" }, "Create member");
  await dialogCloses(page);
  shop.sql("SELECT seckill_execute(601, 'ada', quantity => 2)");
  await sees(orderRow(page, "ada"), "Size 44");
  await sees(orderRow(page, "ada"), "€130.00");
  assert.match(await download(page), /^601,\d+,ada,,2,130,EUR,confirmed,/m);
  await act(page, "Edit", { Currency: "GBP" }, "Save");
  await seesBeside(page, "Currency", "A currency cannot change once it is set");
});

test("codes and invitations are listed, found and removed", async (t) => {
  shop.createSale(7, "Vinyl", "stock => 5, invite_only => true");
  shop.sql("SELECT seckill_add_codes(7, '{FAN-1, FAN-2, LEAK}', uses => 50), seckill_invite(7, '{ada, bob}'), seckill_redeem(7, 'cy', 'leak')");
  const page = await openDashboard(t, "7/presale");
  await sees(page, "Invited buyers: 3. Codes: 3. Uses taken: 1 of 150.");
  await page.getByRole("searchbox", { name: "Code" }).fill("lea");
  await page.keyboard.press("Enter");
  await eventually(() => rowsOf(page, "Codes").locator("td:nth-child(2)").allTextContents(), ["1 / 50"]);
  await assertAccessible(page);
  await button(rowsOf(page, "Codes"), "Remove").click();
  await answer(page, {}, "Remove");
  await sees(page, "No codes.");
  assert.equal(shop.sql("SELECT seckill_redeem(7, 'dan', 'leak')"), "bad_code");

  await act(page, "Add codes", { "Or paste its rows": "FAN-1\nFAN-3" }, "Add");
  await sees(page, "Codes read: 2. New or changed: 1.");
  await act(page, "Remove codes", { "Or paste its rows": "fan 2\nfan 9" }, "Remove");
  await sees(page, "Codes read: 2. Removed: 1.");
  assert.equal(shop.sql("SELECT uses FROM seckill.codes WHERE sale_id = 7 ORDER BY code"), "50\n1");

  await button(rowsOf(page, "Invitations").filter({ hasText: "bob" }), "Withdraw").click();
  shop.sql("SELECT seckill_uninvite(7, '{bob}')");
  await answer(page, {}, "Withdraw");
  await sees(page, "“bob” was gone already");
  await eventually(() => rowsOf(page, "Invitations").locator("td:first-child").allTextContents(), ["ada", "cy"]);
});

test("in Chinese, a group's price, orders and export are there, and its codes can be removed", async (t) => {
  shop.sql(`SELECT seckill_create_group(800, '鞋', price => 499, currency => 'CNY'), seckill_create_sale(801, '42 码', 5, group_id => 800),
    seckill_execute(801, '张三'), seckill_add_codes(800, '{VIP}')`);
  const page = await openDashboard(t, 800, { locale: "zh-CN" });
  await sees(page, "分组 800 · ¥499.00");
  await sees(rowsOf(page, "订单列表").filter({ hasText: "42 码" }), "张三");
  assert.match(await download(page, "下载 CSV"), /^801,\d+,张三,/m);
  await page.getByRole("link", { name: "预售" }).click();
  await act(page, "删除");
  await sees(page, "“VIP”已删除");
  await sees(page, "没有兑换码");
});
