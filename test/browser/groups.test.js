// Sizes, baskets, prices that change, and a catalogue that has run for a while.

import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, HOSTILE_NAME, openShop, PHONE, sees } from "./lib/browser.js";
import { freezeSale, interceptPurchases, loseReply, payLink, soonSees } from "./lib/storefront.js";

const { shop, newPage } = openShop("--checkout-url", "/shop/pay/{sale_id}/{order_id}");

function createConcert(id) {
  shop.createGroup(id, "Concert", "stock => 3, per_buyer => 4, hold => '10 minutes', gate => 'token', currency => 'USD'",
    [["Adult", "stock => 10, per_buyer => 4, price => 40"], ["Child", "stock => 10, per_buyer => 4, price => 15.50"]]);
  shop.createSale(id + 3, "Parking", "stock => 5, price => 5, currency => 'USD', hold => '10 minutes'");
}

async function addToBasket(page, saleId, quantity = 1) {
  await page.goto(`/#/sales/${saleId}`);
  if (quantity > 1) await page.getByLabel("Quantity").fill(`${quantity}`);
  await button(page, "Add to basket").click();
  await sees(page, `${quantity} in your basket`);
}

const openBasket = (page) => page.getByRole("link", { name: /^Basket: / }).click();
const basketItem = (page, name) => page.getByRole("listitem").filter({ hasText: name });
const ordersOf = (buyer) => shop.sql(`SELECT sale_id, quantity, state FROM seckill_orders_of('${buyer}') ORDER BY 1`).split("\n").filter(Boolean);

test("a shoe is one card with its sizes, and one pair is all that a buyer gets", async (t) => {
  shop.createGroup(10, "Runner", "per_buyer => 1, hold => '10 minutes', currency => 'USD'", [["41", "stock => 1, price => 90"], ["42", "stock => 5, price => 90"], [HOSTILE_NAME, "stock => 5, price => 95"]]);
  shop.sql("SELECT seckill_confirm(11, order_id, 'paid') FROM seckill_execute(11, 'bob')");
  const page = await newPage(t, { buyer: "ada", ...PHONE });
  await page.goto("/");
  await sees(page, "10 of 11 left");
  assert.deepEqual(await page.getByRole("heading", { level: 2 }).allTextContents(), ["Runner"]);
  assert.deepEqual(await page.locator(".option").allTextContents(), ["41 Sold out", "42 $90.00", `${HOSTILE_NAME} $95.00`]);
  assert.deepEqual(await page.locator(".price > *").allTextContents(), ["from", "$90.00"]);
  await assertAccessible(page);
  await assertFitsScreen(page);

  await page.getByRole("link", { name: "Runner" }).click();
  const choices = await page.getByRole("group", { name: "Choose one" }).boundingBox();
  assert.ok((await button(page, "Choose one first").boundingBox()).y >= choices.y + choices.height, "the button covers no size");
  await page.getByRole("radio", { name: "41 Sold out" }).check();
  await button(page, "Sold out").waitFor();
  await page.keyboard.press("ArrowRight");
  await sees(page, "5 of 5 left");
  await assertAccessible(page);
  await assertFitsScreen(page);
  await page.reload();
  await activate(button(page, "Buy now"));
  await sees(page.locator(".order"), "42");
  assert.deepEqual(ordersOf("ada"), ["12|1|held"]);

  await page.getByRole("radio", { name: HOSTILE_NAME }).check();
  await sees(page.locator(".price"), "$95.00");
  assert.equal(await button(page, "Buy now").count(), 0);
});

test("a basket is filled in two tabs, bought as one although its answer is lost, and cancelled as one", async (t) => {
  createConcert(20);
  const page = await newPage(t, { buyer: "eve" });
  await addToBasket(page, 21, 2);
  await addToBasket(page, 22);
  const otherTab = await page.context().newPage();
  await addToBasket(otherTab, 23);
  await otherTab.close();
  await page.getByRole("link", { name: "Basket: 4" }).click();
  await sees(page, "Total $100.50");
  await assertAccessible(page);

  await interceptPurchases(page, loseReply);
  await button(page, "Buy all").click();
  await soonSees(page, payLink(page));
  assert.deepEqual(ordersOf("eve"), ["21|2|held", "22|1|held", "23|1|held"]);
  assert.deepEqual((await page.locator(".order p a").allTextContents()).sort(), ["Concert · Adult", "Concert · Child", "Parking"]);
  await sees(page.locator(".order"), "Total $100.50");
  assert.equal(await page.getByRole("link", { name: /^Basket: / }).count(), 0);
  await assertAccessible(page);

  await page.getByRole("link", { name: "Parking" }).click();
  await page.getByRole("link", { name: "See the whole basket" }).waitFor();
  assert.doesNotMatch(await page.locator(".order").innerText(), /Total/, "$5.00 is not what Pay now would charge");
  await button(page, "Cancel order").click();
  await sees(page, "Everything in its basket goes back on sale");
  await answer(page, {}, "Cancel order");
  await sees(page, "Cancelled");
  assert.deepEqual(ordersOf("eve"), ["21|2|cancelled", "22|1|cancelled", "23|1|cancelled"]);
});

test("a basket that cannot be had buys nothing and marks the item in the way", async (t) => {
  createConcert(30);
  const page = await newPage(t, { buyer: "max", ...PHONE });
  await addToBasket(page, 33);
  await addToBasket(page, 31, 2);
  await addToBasket(page, 32, 2);
  await openBasket(page);
  await button(page, "Buy all").click();
  await sees(page, "Nothing was bought. Concert");
  await sees(basketItem(page, "Concert"), "There are not that many left");
  assert.equal(await basketItem(page, "Parking").locator(".notice").textContent(), "");
  assert.deepEqual(ordersOf("max"), []);
  await assertAccessible(page);
  await assertFitsScreen(page);

  shop.sql("SELECT seckill_drop_sale(33)");
  await soonSees(page, "Not all of it can be bought now");
  await activate(button(page, "Remove: No longer on sale"));
  await basketItem(page, "Child").getByLabel("Quantity").fill("1");
  await sees(page, "Total $95.50");
  await activate(button(page, "Buy all"));
  await payLink(page).waitFor();
  assert.deepEqual(ordersOf("max"), ["31|2|held", "32|1|held"]);
  await page.goto("/#/basket");
  await sees(page, "Your basket is empty");
  await assertAccessible(page);
});

test("the page shows 10, the operator sets 100, and the press buys nothing", async (t) => {
  shop.createSale(40, "Kettle", "stock => 5, price => 10, currency => 'USD'");
  const page = await newPage(t, { buyer: "kim" });
  await freezeSale(page);
  await page.goto("/#/sales/40");
  await sees(page, "$10.00");
  shop.sql("SELECT seckill_alter_sale(40, price => 100)");
  await button(page, "Buy now").click();
  await sees(page, "The price has gone up");
  await page.unrouteAll({ behavior: "wait" });
  await soonSees(page, "from $10.00 to $100.00");
  assert.equal(await button(page, "Buy now").count(), 0);
  assert.deepEqual(ordersOf("kim"), []);

  await button(page, "Go on at the new price").click();
  shop.sql("SELECT seckill_alter_sale(40, price => 110)");
  await soonSees(page, "$110.00");
  assert.equal(await button(page, "Buy now").count(), 0, "a rise that the page sees takes the button from under the finger");
  await button(page, "Go on at the new price").click();
  await button(page, "Buy now").click();
  await sees(page, "Total $110.00");
});

test("a sale that showed no price is not bought at one", async (t) => {
  shop.createSale(41, "Sample", "stock => 5");
  const page = await newPage(t, { buyer: "sam" });
  await freezeSale(page);
  await page.goto("/#/sales/41");
  await button(page, "Buy now").waitFor();
  shop.sql("SELECT seckill_alter_sale(41, price => 1)");
  await button(page, "Buy now").click();
  await sees(page, "The price has gone up");
  assert.deepEqual(ordersOf("sam"), []);
});

test("a basket with an item too many says so", async (t) => {
  shop.createGroup(400, "Stickers", "per_buyer => NULL", []);
  shop.sql("SELECT seckill_create_sale(n, 'No. ' || n, 1, group_id => 400) FROM generate_series(401, 451) n");
  t.after(() => shop.sql("SELECT seckill_close(400)"));
  const page = await newPage(t, { buyer: "collector" });
  const items = Array.from({ length: 51 }, (_, i) => ({ sale_id: `${401 + i}`, group_id: "400", quantity: 1 }));
  await page.addInitScript((text) => localStorage.setItem("seckill.basket", text), JSON.stringify(items));
  await page.goto("/#/basket");
  await button(page, "Buy all").click();
  await sees(page, "too many different things");
  assert.deepEqual(ordersOf("collector"), []);
});

test("my orders is one request, with the unpaid first, and shows what was returned", async (t) => {
  shop.sql(`SELECT seckill_create_sale(50, 'Unpaid', 5, hold => '1 hour'), seckill_create_sale(51, 'Mugs', 5, per_buyer => 3);
            SELECT seckill_execute(50, 'lee');
            SELECT seckill_return(51, order_id, 1, 'return-1') FROM seckill_execute(51, 'lee', quantity => 3)`);
  const page = await newPage(t, { buyer: "lee" });
  const paths = new Set();
  page.on("request", (request) => paths.add(new URL(request.url()).pathname));
  await page.goto("/#/orders");
  await sees(page, "Quantity 3 · 1 returned");
  assert.deepEqual(await page.locator(".order p a").allTextContents(), ["Unpaid", "Mugs"]);
  assert.deepEqual([...paths].filter((path) => /orders$|sales/.test(path)), ["/v1/orders"]);

  await page.getByRole("link", { name: "Mugs" }).click();
  await sees(page, "1 returned");
  await button(page, "Buy now").click();
  await sees(page, "You got it!");
});

test("old sales do not bury those that are open or coming", async (t) => {
  shop.sql(`SELECT seckill_create_sale(n, 'Ended', 1, starts_at => now() - interval '9 days', ends_at => now() - interval '7 days') FROM generate_series(100, 159) n;
            SELECT seckill_create_sale(n, 'Gone ' || n, 0, starts_at => now() - interval '9 days') FROM generate_series(200, 259) n;
            SELECT seckill_create_sale(300, 'Coming', 1, starts_at => now() + interval '1 day'), seckill_create_sale(301, 'Open', 1)`);
  const page = await newPage(t);
  await page.goto("/");
  await soonSees(page, "Gone 200");
  await page.reload();
  await sees(page, "Gone 200");
  const names = await page.getByRole("heading", { level: 2 }).allTextContents();
  assert.deepEqual(names.filter((name) => /^(Open|Coming|Gone 200|Gone 259|Ended)$/.test(name)), ["Open", "Coming", "Gone 200"]);
  await button(page, "Show more sales").click();
  await sees(page, "Gone 259");
});
