// Seats and vouchers on the dashboard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, PHONE, sees, tabTo } from "./lib/browser.js";
import { act, dialogCloses, download, loseAnswer, openBackOffice } from "./lib/dashboard.js";

const { shop, openDashboard, saleRow } = openBackOffice();
const seat = (scope, name) => scope.getByRole("grid").getByRole("button", { name, exact: true });
const freeIn = (saleId) => shop.sql(`SELECT string_agg(label, ' ' ORDER BY label) FROM seckill.units WHERE sale_id = ${saleId} AND order_id IS NULL`);

/** Chooses a file in the open dialog, waits for its preview, and presses the button. */
async function upload(page, text, lastSeen, action) {
  await page.locator("[type=file]").setInputFiles({ name: "sheet.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await sees(page.getByRole("dialog").getByRole("table"), lastSeen);
  await button(page.getByRole("dialog"), action).click();
}

test("a plan is previewed, refused by its row, and then loaded", async (t) => {
  shop.createSale(1, "Concert", "0");
  const page = await openDashboard(t, "1/units");
  await button(page, "Load a seat plan").click();
  await upload(page, "Hall plan\r\nSeat;Row;Position\r\nA-1;A;1\r\n\r\nA-2;A;1\r\n", "A-2", "Add");
  await sees(page, "Row 5: Seat A-1 is in that place. Nothing was changed.");
  await upload(page, "Seat,Row,Position\nA-1,A,1\nA-3,A,third\n", "third", "Add");
  await sees(page, "Row 3: A position is a whole number from 0 to 999999. Nothing was changed.");
  assert.equal(saleRow(1, "stock"), "0");

  await upload(page, "Seat,Row,Position\nA-1,A,1\nA-4,A,2\n", "A-4", "Add");
  await sees(page, "2 of 2 were new");
  await seat(page, "A-4").click();
  await sees(page, "A-4 is free.");
  assert.equal(await button(page, "Restock").count(), 0);
});

test("on a phone, a hall is made, a buyer is found and moved, and one seat comes back", async (t) => {
  shop.createSale(2, "Play", "0, per_buyer => 4");
  const page = await openDashboard(t, "2/units", PHONE);
  await act(page, "Make a hall", { Rows: "2", "Seats in a row": "4", "An aisle after seat": "1" }, "Add");
  await sees(page, "8 in all, of which 8 are free.");
  shop.sql("SELECT seckill_execute(2, 'ann', quantity => 2)");
  await seat(page, "A-2, taken").click();
  await sees(page, "ann");
  await assertFitsScreen(page);
  await assertAccessible(page);

  await button(page, "Move").click();
  const dialog = page.getByRole("dialog");
  await seat(dialog, "B-3").click();
  await seat(dialog, "B-4").click();
  await assertAccessible(page);
  await loseAnswer(page, "**/orders/*/seats");
  await button(dialog, "Move").click();
  await dialog.getByRole("alert").filter({ hasText: /\S/ }).waitFor();
  await button(dialog, "Move").click();
  await sees(page, "now has B-3, B-4");
  await sees(page, "A-2 is free.");

  await seat(page, "B-3, taken").click();
  await button(page, "Return").click();
  await dialog.getByLabel("B-3").check();
  await dialog.locator(".primary").click();
  await dialogCloses(page);
  assert.equal(freeIn(2), "A-1 A-2 A-3 A-4 B-1 B-2 B-3");
  assert.match(await download(page), /B-4.*confirmed.*ann/);
});

test("in Chinese and by keyboard, vouchers are loaded, found and removed", async (t) => {
  shop.createSale(3, "优惠券", "0");
  const page = await openDashboard(t, "3/units", { locale: "zh-CN" });
  await activate(button(page, "导入兑换券"));
  await upload(page, "K-1\nK-2\nK-1\nK-3\n", "K-2", "添加");
  await sees(page, "4 个中有 3 个是新的");
  shop.sql("SELECT seckill_execute(3, 'ann')");

  await tabTo(page.getByRole("searchbox", { name: "座位或兑换券" }));
  await page.keyboard.type("K-1\n");
  await sees(page, "ann");
  await activate(button(page, "移除部分"));
  await upload(page, "K-2\nK-1\n", "K-1", "移除");
  await sees(page, "第 2 行：已被订单占用");
  await upload(page, "K-3\nK-9\n", "K-9", "移除");
  await sees(page, "2 个中找到并移除了 1 个");
  assert.equal(freeIn(3), "K-2");
});

test("a hall that is too large adds nothing, and a stocked sale says why it can have none", async (t) => {
  shop.createSale(4, "Stadium", "0");
  shop.createSale(5, "Kettle", "5");
  const page = await openDashboard(t, "4/units");
  await button(page, "Make a hall").click();
  await answer(page, { Rows: "1001", "Seats in a row": "100" }, "Add");
  await sees(page, "A sale may have at most 100,000.");
  assert.equal(saleRow(4, "stock"), "0");
  await sees(await openDashboard(t, "5/units"), "created with a stock of 0");
});
