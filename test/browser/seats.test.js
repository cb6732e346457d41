// Seats and vouchers on the storefront.

import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, assertAccessible, assertFitsScreen, button, openShop, PHONE, sees, tabTo } from "./lib/browser.js";
import { blockLooks, loseReply, saleVisitor, soonSees } from "./lib/storefront.js";

const { shop, newPage } = openShop();
const visit = saleVisitor({ shop, newPage });
const seat = (scope, name) => scope.getByRole("grid").getByRole("button", { name, exact: true });
const latestSale = "(SELECT max(sale_id) FROM seckill.sales)";

/** Rows A to C of the stalls and D of the balcony, each of 12 seats with an aisle in the middle. */
const addHall = () => shop.sql(`
  SELECT seckill_add_seats(${latestSale}, jsonb_agg(jsonb_build_object('label', r || p, 'row', r, 'position', p + p / 7, 'rank', ascii(r),
                                                    'section', CASE r WHEN 'D' THEN 'Balcony' ELSE 'Stalls' END)))
  FROM unnest('{A,B,C,D}'::text[]) r, generate_series(1, 12) p`);
const visitHall = (t, device, prepare = () => {}) =>
  visit(t, "0, per_buyer => 4, hold => '1 hour', price => 30, currency => 'EUR'", (page) => (addHall(), prepare(page)), device);
const takeForBob = (saleId, label) => shop.sql(`SELECT seckill_book('bob', '{${saleId}}', '{${label}}')`);

/** The page sees the map only as it was at first, until the returned function is called. */
async function freezeMap(page) {
  let first;
  await page.route("**/seats/free", async (route) => route.fulfill({ json: await (first ??= route.fetch().then((response) => response.json())) }));
  return () => page.unroute("**/seats/free");
}

test("the best seats come first, and need no map", async (t) => {
  const asked = [];
  const { saleId, page } = await visitHall(t, {}, (each) => each.on("request", (request) => /v1.*seats/.test(request.url()) && asked.push(request.url())));
  await page.getByLabel("Quantity").fill("2");
  await button(page, "Buy the best seats").click();
  await sees(page, "Seats: A1, A2");
  assert.deepEqual([shop.orders(saleId, "units"), asked], [["{A1,A2}"], []]);
});

test("on a phone, a seat that has just gone is named, and no fewer are bought", async (t) => {
  let thaw;
  const { saleId, page } = await visitHall(t, PHONE, async (each) => (thaw = await freezeMap(each)));
  await page.getByLabel("Choose on the map").tap();
  for (const name of ["B3", "B4"]) await seat(page, name).tap();
  await sees(page, "Chosen: B3, B4");
  await sees(page, "More seats to the side");
  await assertFitsScreen(page);
  await assertAccessible(page);

  takeForBob(saleId, "B4");
  await button(page, "Buy these seats").tap();
  await sees(page, "Someone else has just taken one of these seats");
  await thaw();
  await soonSees(page, "Someone else has just taken B4");
  assert.equal(await button(page, "Buy these seats").getAttribute("aria-disabled"), "true");

  await seat(page, "B2").tap();
  await seat(page, "B4, taken").waitFor();
  await button(page, "Buy these seats").tap();
  await sees(page, "Seats: B2, B3");
  assert.deepEqual(shop.orders(saleId, "buyer_id, units"), ["bob|{B4}", "ada|{B2,B3}"]);
});

test("by keyboard, a seat is chosen in another section, and the hold is moved", async (t) => {
  const { saleId, page } = await visitHall(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await tabTo(page.getByRole("radio", { name: "Best available" }));
  await press("ArrowRight");
  await tabTo(page.getByLabel("Section"));
  await press("ArrowDown", "Tab", "End", "ArrowLeft", "Space");
  await sees(page, "Chosen: D11");
  await activate(button(page, "Buy these seats"));
  await sees(page, "Seats: D11");

  await activate(button(page, "Change seats"));
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Section").selectOption({ index: 0 });
  await tabTo(seat(dialog, "A1"));
  await press("ArrowDown", "ArrowDown", "ArrowRight", "Enter");
  await assertAccessible(page);
  await page.route("**/orders/*/seats", loseReply, { times: 1 });
  await activate(button(dialog, "Change seats"));
  await sees(page, "Seats: C2");
  assert.deepEqual(shop.orders(saleId, "units"), ["{C2}"]);
});

test("a booking whose answers are slow or lost is made once", async (t) => {
  const { saleId, page } = await visitHall(t, {}, blockLooks);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/bookings", (route) => released.then(() => loseReply(route)));
  await page.getByLabel("Choose on the map").click();
  await seat(page, "C7").click();
  await button(page, "Buy these seats").click();
  await seat(page, "C8").click();
  release();
  await button(page, "Check my purchase").waitFor();
  await page.unroute("**/requests/*");
  await soonSees(page, "Seats: C7");
  assert.deepEqual(shop.orders(saleId, "units"), ["{C7}"]);
  await sees(page, "No seat is chosen yet");
});

test("in Chinese, the map follows a plan that grows, and a hall of thousands comes in parts", async (t) => {
  const { saleId, page } = await visitHall(t, { locale: "zh-CN", ...PHONE });
  await page.getByLabel("自己选座").tap();
  await seat(page, "A1").tap();
  await sees(page, "已选：A1");
  shop.sql(`SELECT seckill_add_seats(${saleId}, jsonb_agg(jsonb_build_object('label', 'T' || n, 'section', '看台', 'row', n / 50, 'position', n)))
            FROM generate_series(0, 1999) n`);
  await soonSees(page, page.getByRole("option", { name: "看台, T1500 – T1999（余 500）" }), "attached");
  await button(page, "购买所选座位").tap();
  await sees(page, "座位：A1");
});

test("a voucher appears once its order is paid", async (t) => {
  const { saleId, page } = await visit(t, "0, hold => '1 hour'", () => shop.sql(`SELECT seckill_add_vouchers(${latestSale}, '{<b>K7-2MQ9}')`));
  await button(page, "Buy now").click();
  await sees(page, "The voucher appears here once the order is confirmed");
  assert.doesNotMatch(await page.content(), /K7-2MQ9/);
  shop.sql(`SELECT seckill_confirm(sale_id, order_id) FROM seckill_result(${saleId}, 'ada')`);
  await soonSees(page, "<b>K7-2MQ9");
});
