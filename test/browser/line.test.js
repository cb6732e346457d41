// Draws, waiting lists, waiting rooms and presales, as a buyer meets them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, openShop, PHONE, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { payLink, saleVisitor, soonSees } from "./lib/storefront.js";

const site = openShop("--checkout-url", "/shop/pay/{sale_id}/{order_id}");
const { shop, newPage } = site;
const visitSale = saleVisitor(site);

/** What a screen reader announces by itself. */
const announced = (page, text) => page.getByRole("status").filter({ hasText: text });
const fact = (page, label) => page.locator(".standing dl > div").filter({ hasText: label }).locator("dd");

const enterCrowd = (saleId, count) => shop.sql(`SELECT seckill_enter(${saleId}, 'fan ' || n) FROM generate_series(1, ${count}) n`);
const entryOf = (saleId, column) => shop.sql(`SELECT ${column} FROM seckill_entry(${saleId}, 'ada')`);

test("before a draw the page gives the rules and a ticket, and lets the buyer leave", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 2, allocation => 'draw', hold => '10 minutes', starts_at => now() + '1 day'", undefined, PHONE);
  await sees(page, "Coming early gains nothing");
  await sees(page, "reserved for you for 10 minutes");
  await activate(button(page, "Enter the draw"));
  await sees(page.locator(":focus"), "You are in");
  assert.equal(await fact(page, "Ticket").textContent(), entryOf(saleId, "ticket"));
  await activate(page.getByText("Check the draw"));
  await sees(page, shop.sql(`SELECT commitment FROM seckill.draws WHERE sale_id = ${saleId}`));
  await assertAccessible(page);
  await assertFitsScreen(page);

  await page.reload();
  await button(page, "Leave the line").click();
  await assertAccessible(page);
  await answer(page, {}, "Leave the line");
  await button(page, "Enter the draw").waitFor();
  assert.notEqual(entryOf(saleId, "state"), "waiting");
});

test("a draw with a beacon gives a place and an offer, and the browser repeats it", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 50, allocation => 'draw', hold => '10 minutes', beacon => 'drand round 7', starts_at => now() + '1 day'");
  enterCrowd(saleId, 40);
  await button(page, "Enter the draw").click();
  await announced(page, "You are in").waitFor();
  shop.openDraw(saleId);
  await soonSees(page, announced(page, "waiting for its public random value"));
  shop.sql(`SELECT seckill_draw(${saleId}, 'ünïcode 42')`);
  await soonSees(page, announced(page, "It is your turn! Your order is reserved until"));
  await payLink(page).waitFor();
  await sees(page, "left to pay");
  assert.match(await page.title(), /^Your turn! · Kettle/);
  const place = entryOf(saleId, "place");
  assert.equal(await fact(page, "Your place").textContent(), place);

  await page.getByText("Check the draw").click();
  await soonSees(page, button(page, "Repeat the draw"));
  await button(page, "Repeat the draw").click();
  await announced(page, `place ${place}, as you were told`).waitFor();
  assert.equal(await page.locator(".findings .good").count(), 4);
  await assertAccessible(page);

  const [ticket, otherPlace] = shop.sql(`SELECT ticket, place FROM seckill_entry(${saleId}, 'fan 1')`).split("|");
  await page.getByLabel("Ticket").fill(` ${ticket.toUpperCase()} `);
  await button(page, "Repeat the draw").click();
  await sees(page, `gives this ticket place ${otherPlace}.`);
});

test("a buyer enters a shoe's draw for two sizes with one ticket, and is offered the one that is left", async (t) => {
  shop.sql(`SELECT seckill_create_group(200, 'Boot', allocation => 'draw', hold => '10 minutes', starts_at => now() + '1 day');
            SELECT seckill_create_sale(200 + n, 'Size ' || n, 1, group_id => 200) FROM generate_series(1, 2) n`);
  const page = await newPage(t, { buyer: "ada" });
  await page.goto("/#/groups/200");
  for (const size of ["Size 1", "Size 2"]) {
    await page.getByRole("radio", { name: size }).check();
    await button(page, "Enter the draw").click();
    await sees(fact(page, "Waiting for"), size);
  }
  assert.equal(await fact(page, "Waiting for").textContent(), "1 × Size 1, 1 × Size 2");
  assert.equal(await fact(page, "Ticket").textContent(), entryOf(200, "DISTINCT ticket"));

  shop.sql("SELECT seckill_restock(201, -1)");
  shop.openDraw(200);
  await soonSees(page, announced(page, "It is your turn!"));
  await sees(page.locator(".order"), "Size 2");
  shop.sql(`SELECT seckill_confirm(202, ${shop.orders(202, "order_id")}, 'paid')`);
  await soonSees(page, /^Paid$/);
  await soonSees(page, announced(page, "It is your turn!"), "hidden");
  assert.equal(await button(page, "Leave the line").count(), 0);
});

test("a buyer whose offer lapsed joins again, at the back", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 0, allocation => 'waitlist', hold => '10 minutes'");
  await button(page, "Join the waiting list").click();
  await fact(page, "Your place").waitFor();
  enterCrowd(saleId, 2);
  shop.sql(`SELECT seckill_restock(${saleId}, 1); SELECT seckill_sweep()`);
  await soonSees(page, payLink(page));
  shop.sql(`SELECT seckill_extend(${saleId}, ${entryOf(saleId, "order_id")}, now() + '0.1 seconds')`);
  await soonSees(page, announced(page, "Your offer lapsed"));
  await soonSees(page, button(page, "Join the waiting list"));
  await button(page, "Join the waiting list").click();
  await sees(fact(page, "Your place"), /^4$/);
  await announced(page, "You are in line").waitFor();
});

test("far back in a room, a buyer is told at once that the stock is gone", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, allocation => 'room', pace => 1");
  enterCrowd(saleId, 30);
  await button(page, "Enter the waiting room").click();
  await announced(page, "You are in line").waitFor();
  shop.sql(`SELECT seckill_sweep(); SELECT seckill_execute(${saleId}, 'fan 1', token) FROM seckill_expose(${saleId}, 'fan 1')`);
  await soonSees(page, announced(page, "The stock is gone"));
});

test("far back in a waiting list the page asks nothing private, and at the front it finds the offer", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, allocation => 'waitlist', hold => '10 minutes'");
  await button(page, "Buy now").waitFor();
  shop.sql(`SELECT seckill_execute(${saleId}, 'first')`);
  enterCrowd(saleId, 30);
  await soonSees(page, button(page, "Join the waiting list"));
  await button(page, "Join the waiting list").click();
  await announced(page, "what is not paid for comes to the line").waitFor();
  await soonSees(page, fact(page, "Ahead of you").filter({ hasText: /^30$/ }));
  assert.equal(await fact(page, "Your place").textContent(), "31");
  await assertAccessible(page);

  const asked = new Set();
  page.on("request", (request) => asked.add(new URL(request.url()).pathname));
  shop.sql(`SELECT seckill_restock(${saleId}, 10)`);
  await soonSees(page, fact(page, "Ahead of you").filter({ hasText: /^20$/ }));
  assert.deepEqual([...asked].filter((path) => path.startsWith(`/v1/sales/${saleId}/`) || path === "/v1/entries"), []);

  shop.sql(`SELECT seckill_restock(${saleId}, 21)`);
  await soonSees(page, announced(page, "It is your turn!"));
  shop.sql(`SELECT seckill_extend(${saleId}, ${entryOf(saleId, "order_id")}, now() + '0.1 seconds')`);
  await soonSees(page, announced(page, "Your offer lapsed"));
  await soonSees(page, button(page, "Buy now"));
});

test("a hidden tab tells of the buyer's turn in its title", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 0, allocation => 'waitlist', hold => '1 day'", (fresh) => fresh.clock.install());
  await button(page, "Join the waiting list").click();
  await fact(page, "Your place").waitFor();
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  shop.sql(`SELECT seckill_restock(${saleId}, 1); SELECT seckill_sweep()`);
  await eventually(() => page.clock.fastForward(1000).then(() => page.title()), "Your turn! · Kettle · Flash sales");
});

test("those who wait are told when the stock is gone, and when the sale ends", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 1, allocation => 'waitlist', hold => '10 minutes'");
  const orderId = shop.sql(`SELECT order_id FROM seckill_execute(${saleId}, 'first')`);
  await soonSees(page, button(page, "Join the waiting list"));
  await button(page, "Join the waiting list").click();
  await announced(page, "You are in line").waitFor();
  shop.sql(`SELECT seckill_confirm(${saleId}, ${orderId}, 'paid')`);
  await soonSees(page, announced(page, "You are in line for any that come back"));
  shop.sql(`SELECT seckill_close(${saleId})`);
  await soonSees(page, announced(page, "The sale ended before your turn came"));
});

test("a room asks its captcha once, admits in turn, and then sells any size", async (t) => {
  shop.sql(`SELECT seckill_create_group(100, 'Runner', allocation => 'room', pace => 1, gate => 'captcha', per_buyer => 2);
            SELECT seckill_create_sale(100 + n, 'Size ' || n, 5, group_id => 100) FROM generate_series(1, 2) n;
            SELECT seckill_enter(100, 'fan ' || n, (
              SELECT token FROM seckill_challenge(100, 'fan ' || n) c, seckill_expose(100, 'fan ' || n, c.challenge,
                (xpath('//answer/text()', query_to_xml('SELECT ' || c.question || ' AS answer', false, true, '')))[1]::text)))
            FROM generate_series(1, 8) n`);
  const page = await newPage(t, { buyer: "ada" });
  await page.goto("/#/groups/100");
  await button(page, "Enter the waiting room").click();
  await page.getByLabel("Answer").waitFor();
  await answer(page, { Answer: shop.captchaAnswer() }, "Enter");
  await soonSees(page, fact(page, "Wait, about").filter({ hasText: /^\d minutes$/ }));
  assert.equal(await button(page, "Buy now").count(), 0);
  await assertAccessible(page);

  shop.sql("SELECT seckill_alter_sale(100, pace => 6000)");
  await soonSees(page, announced(page, "It is your turn. You can buy now"));
  await page.reload();
  for (const size of ["Size 1", "Size 2"]) {
    await page.getByRole("radio", { name: size }).check();
    await button(page, "Add to basket").click();
  }
  await page.getByRole("link", { name: "Basket: 2" }).click();
  await button(page, "Buy all").click();
  await sees(page, "Confirmed");
  assert.deepEqual([...shop.orders(101), ...shop.orders(102)], ["ada|1|confirmed", "ada|1|confirmed"]);
});

test("a code opens a presale, however it is typed", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 5, starts_at => now() + '1 day'");
  shop.sql(`SELECT seckill_add_codes(${saleId}, '{FANS-2030, SPENT}'), seckill_redeem(${saleId}, 'bob', 'SPENT')`);
  await button(page, "I have a presale code").click();
  for (const [code, complaint] of [["guess", "not valid for this sale"], ["spent", "has been used up"]]) {
    await answer(page, { Code: code }, "Use the code");
    await sees(page.getByRole("alert"), complaint);
  }
  await assertAccessible(page);
  await answer(page, { Code: " fans 2030 " }, "Use the code");
  await announced(page, "You are invited").waitFor();
  await activate(button(page, "Buy now"));
  await sees(page, "You got it!");
  assert.deepEqual(shop.orders(saleId), ["ada|1|confirmed"]);
});

test("a sale by invitation says so, and counts down to the buyer's own opening", async (t) => {
  const { saleId, page } = await visitSale(t, "stock => 5, invite_only => true");
  await button(page, "By invitation only").waitFor();
  shop.sql(`SELECT seckill_invite(${saleId}, '{ada}', now() + '30 minutes')`);
  await page.reload();
  await button(page, "Not open yet").waitFor();
  assert.match(await page.getByRole("timer").innerText(), /^Opens in\s*00h\s*(2\d|30)m/);
  shop.sql(`SELECT seckill_invite(${saleId}, '{ada}', now())`);
  await page.reload();
  await button(page, "Add to basket").click();
  await page.getByRole("link", { name: "Basket: 1" }).click();
  await button(page, "Buy all").click();
  await sees(page, "Confirmed");
});
