// An operator's day in Firefox.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { openShopInFirefox, press, sees, type } from "./launch.js";

const { shop, newPage } = openShopInFirefox();

const openDashboard = (t) => newPage(t, `${shop.adminUrl}/#token=${shop.adminToken}`);

test("an operator creates a sale, sees an order on the plot, confirms it, and meets a colleague's edit", async (t) => {
  const page = await openDashboard(t);
  await press(page, "New sale");
  for (const [label, text] of [["Name", "Kettle"], ["Sale id", "1"], ["Stock", "5"], ["Time to pay (seconds)", "600"], ["Price", "19.90\n"]]) {
    await type(page, label, text);
  }
  await sees(page, "Sale 1 · 19.90");

  shop.sql("SELECT seckill_execute(1, 'ada')");
  await page.waitForFunction(() => window.Chart.getChart(document.querySelector('[aria-label="Stock"] canvas')).data.datasets[1].data.at(-1)?.y === 1);
  await press(page, "Confirm");
  await type(page, "Payment reference", "bank-1\n");
  await sees(page, "is confirmed");
  assert.deepEqual(shop.orders(1, "state, payment_ref"), ["confirmed|bank-1"]);

  await press(page, "Edit");
  shop.sql("SELECT seckill_alter_sale(1, price => 18.50)");
  await type(page, "Currency", "EUR\n");
  await sees(page, "nothing was done");
  await press(page, "Save");
  await sees(page, "Sale 1 · €18.50");
});

test("an operator imports a group from a spreadsheet", async (t) => {
  const file = join(tmpdir(), "shoes.csv");
  writeFileSync(file, "group_id,sale_id,name,stock\n10,,Runner,\n10,11,Size 41,30\n");
  const page = await openDashboard(t);
  await press(page, "Import");
  await (await page.waitForSelector("[type=file]")).uploadFile(file);
  await sees(page, "Rows: 2.");
  await press(page, "Check the file");
  await sees(page, "Nothing is created yet");
  await press(page, "Create them all");
  await sees(page, "Sales and groups created: 2");
  assert.equal(shop.sql("SELECT group_id, stock FROM seckill.sales WHERE sale_id = 11"), "10|30");
});
