// A buyer's journey in Firefox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openShopInFirefox, press, sees, type } from "./launch.js";

const { shop, newPage } = openShopInFirefox("--accounts");

async function register(page, login) {
  await press(page, "Sign in");
  await press(page, "New here? Create an account");
  await sees(page, "At least 8 characters");
  await type(page, "Phone or e-mail", login);
  await type(page, "Password", "correct horse battery\n");
  await sees(page, "My orders");
}

test("a visitor registers, passes the captcha, buys, and sees the payment arrive", async (t) => {
  shop.createSale(1, "Kettle", `stock => 5, gate => 'captcha', hold => '10 minutes', price => 4.40, currency => 'USD', details => '{"list_price": 5.50}'`);
  const page = await newPage(t, shop.url);
  await sees(page, "−20%");
  await register(page, "ada@example.com");
  await press(page, "Kettle");
  await press(page, "Buy now");
  await sees(page, "One quick sum");
  await type(page, "Answer", `${shop.captchaAnswer()}\n`);
  await sees(page, "left to pay");

  await press(page, "My orders");
  await sees(page, "Total $4.40");
  shop.sql(`SELECT seckill_confirm(1, ${shop.orders(1, "order_id")}, 'payment-1')`);
  await sees(page, "Paid");
  assert.deepEqual(shop.orders(1, "quantity, state"), ["1|confirmed"]);
});

test("a buyer checks a draw, joins its line, and buys two sizes in a basket", async (t) => {
  shop.sql(`SELECT seckill_create_sale(2, 'Record', 1, allocation => 'draw', hold => '10 minutes', starts_at => now() + '1 day');
            SELECT seckill_enter(2, 'fan ' || n) FROM generate_series(1, 3) n;
            SELECT seckill_create_group(10, 'Runner', per_buyer => 2);
            SELECT seckill_create_sale(n, 'Size ' || n, 5, group_id => 10) FROM generate_series(41, 42) n`);
  shop.openDraw(2);
  const page = await newPage(t, `${shop.url}/#/sales/2`);
  await register(page, "eve@example.com");
  await press(page, "Join the waiting list");
  await sees(page, "Your place");
  await press(page, "Check the draw");
  await press(page, "Repeat the draw");
  await sees(page, "The secret matches its fingerprint");
  await sees(page, "The list matches its fingerprint");

  await press(page, "All sales");
  await press(page, "Size 41");
  await press(page, "Add to basket");
  await press(page, "Size 42");
  await press(page, "Add to basket");
  await press(page, "1 in your basket");
  await press(page, "Buy all");
  await sees(page, "Runner · Size 42");
  await sees(page, "Confirmed");
  assert.deepEqual([...shop.orders(41, "state"), ...shop.orders(42, "state")], ["confirmed", "confirmed"]);
});
