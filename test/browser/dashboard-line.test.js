// An operator makes a sale fair: a draw, a room and a presale.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, assertFitsScreen, button, PHONE, sees } from "./lib/browser.js";
import { act, dialogCloses, figuresOf, openBackOffice, rowsOf, seesBeside } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const { shop, openDashboard } = openBackOffice();

const enter = (saleId, buyers) => shop.sql(`SELECT seckill_enter_batch(${saleId}, ARRAY(SELECT 'buyer-' || generate_series(1, ${buyers})))`);

test("a draw is set up, keeps its terms once entered, and is made with the beacon's value", async (t) => {
  const page = await openDashboard(t);
  await button(page, "New sale").click();
  assert.ok(await page.getByLabel("Beacon").isHidden());
  await page.getByLabel("Allocation").selectOption("Draw");
  await answer(page, { Name: "Shoe", "Sale id": "1", Stock: "2", Opens: "2099-01-01T00:00", Beacon: "drand round 7" }, "Create sale");
  await seesBeside(page, "Time for an offer (seconds)", "Offers need a time");
  await assertAccessible(page);
  await answer(page, { "Time for an offer (seconds)": "600" }, "Create sale");
  await dialogCloses(page);
  await sees(page, shop.sql("SELECT commitment FROM seckill.draws WHERE sale_id = 1"));

  enter(1, 5);
  await eventually(() => figuresOf(page, "Line"), ["5", "0"]);
  await act(page, "Edit", { Beacon: "drand round 8" }, "Save");
  await seesBeside(page, "Beacon", "can no longer change");
  await page.keyboard.press("Escape");

  shop.openDraw(1);
  await button(page, "Give the beacon's value").click();
  await sees(page, /“drand round 7” decides every place.* Entries: 5/);
  await assertAccessible(page);
  await answer(page, { "The beacon's value": " 8f3a \n" }, "Make the draw");
  await sees(page, "Drawn on");
  const [value, secret] = shop.sql("SELECT beacon_value, secret FROM seckill.draws WHERE sale_id = 1").split("|");
  assert.equal(value, "8f3a");
  await sees(page, secret);
  await eventually(() => figuresOf(page, "Line"), ["3", "2"]);
  await page.getByRole("region", { name: "Entries" }).getByLabel("State").selectOption("Offered");
  await eventually(async () => (await rowsOf(page, "Entries").locator("td:nth-child(2)").allTextContents()).sort(), ["1", "2"]);
  await assertAccessible(page);
});

test("on a phone, a group becomes a room, which needs a pace, and the pace changes while it runs", async (t) => {
  shop.sql("SELECT seckill_create_group(20, 'Concert'), seckill_create_sale(21, 'Adult', 50, group_id => 20)");
  const page = await openDashboard(t, 20, PHONE);
  await button(page, "Edit").click();
  await page.getByLabel("Allocation").selectOption("Waiting room");
  await answer(page, {}, "Save");
  await seesBeside(page, "Pace", "A room must have one");
  await answer(page, { Pace: "1" }, "Save");
  await sees(page, "Buyers served a minute: 1.");
  enter(20, 30);
  await eventually(async () => Number((await figuresOf(page, "Line"))[0]) > 20, true);

  await act(page, "Change the pace", { Pace: "6000" }, "Save");
  await eventually(() => figuresOf(page, "Line"), ["0", "30"]);
  await assertFitsScreen(page);
});
