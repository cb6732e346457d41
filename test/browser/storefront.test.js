// A visitor's journey through the storefront, with built-in accounts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, answer, assertAccessible, assertFitsScreen, button, HOSTILE_NAME, LARGE_ID, openShop, PHONE, sees, tabTo } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { PASSWORD, register, soonSees } from "./lib/storefront.js";

const { shop, newPage } = openShop("--accounts", "--checkout-url", "https://shop.example/pay/{sale_id}?order={order_id}");

const PICTURE = `data:image/svg+xml,${encodeURIComponent('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>')}`;

test("a shop without sales says so, and so does a link to a sale that is gone", async (t) => {
  const page = await newPage(t);
  await page.goto("/");
  await sees(page, "There is no sale at the moment");
  await assertAccessible(page);
  await page.goto("/#/sales/404");
  await sees(page, "There is no such sale");
  await assertAccessible(page);
});

test("a visitor finds a sale named in markup, registers, buys, and is sent to pay", async (t) => {
  const details = JSON.stringify({ description: HOSTILE_NAME, picture: PICTURE, list_price: "200" });
  shop.createSale(LARGE_ID, HOSTILE_NAME, "stock => 10, hold => '10 minutes', price => 79.90, currency => 'USD'");
  shop.sql(`SELECT seckill_alter_sale(${LARGE_ID}, details => :'details')`, { details });
  const page = await newPage(t);
  await page.goto("/");
  await page.getByRole("link", { name: HOSTILE_NAME }).waitFor();
  await assertAccessible(page);
  await page.getByRole("link", { name: HOSTILE_NAME }).click();

  await sees(page, "Reserved for 10 minutes");
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), HOSTILE_NAME);
  assert.equal(await page.locator(".description").textContent(), HOSTILE_NAME);
  await eventually(() => page.title(), `${HOSTILE_NAME} · Flash sales`);
  assert.deepEqual(await page.locator(".price > *").allTextContents(), ["$79.90", "$200.00", "−60%"]);
  await eventually(() => page.locator("main img").evaluate((image) => image.naturalWidth), 40);

  await button(page, "Sign in to buy").click();
  await register(page, "ada@example.com");
  await button(page, "Buy now").click();
  await sees(page, "You got it!");
  await soonSees(page, "9 of 10 left");
  await assertAccessible(page);
  const [orderId] = shop.orders(LARGE_ID, "order_id");
  assert.equal(await page.getByRole("link", { name: "Pay now" }).getAttribute("href"), `https://shop.example/pay/${LARGE_ID}?order=${orderId}`);

  await page.getByRole("link", { name: "My orders" }).click();
  await page.locator(".order").getByRole("link", { name: HOSTILE_NAME }).waitFor();
  await sees(page, /^(10:00|0\d:\d\d) left to pay$/);
  shop.sql(`SELECT seckill_confirm(${LARGE_ID}, ${orderId}, 'payment-1')`);
  await soonSees(page, /^Paid$/);
  assert.equal(await page.getByRole("link", { name: "Pay now" }).count(), 0);
});

test("a buyer changes password, signs out, and needs the new one to come back", async (t) => {
  const page = await newPage(t);
  await page.goto("/#/orders");
  await button(page.getByRole("main"), "Sign in").click();
  await register(page, "+1 555 010 0199");
  await sees(page, "You have no orders yet");

  await button(page, "Account").click();
  await button(page, "Change password").click();
  await answer(page, { "Current password": "not the password", "New password": "a newer password" }, "Change password");
  await sees(page, "The current password is wrong");
  await assertAccessible(page);
  await answer(page, { "Current password": PASSWORD }, "Change password");
  await answer(page, {}, "Done");
  await button(page, "Account").click();
  await assertAccessible(page);
  await answer(page, {}, "Sign out");
  await sees(page, "Sign in to see your orders");
  assert.equal(await page.getByText("You have been signed out").count(), 0);
  await assertAccessible(page);

  await button(page.getByRole("main"), "Sign in").click();
  await answer(page, { "Phone or e-mail": "+15550100199", Password: PASSWORD }, "Sign in");
  await sees(page, "The login or the password is wrong");
  await answer(page, { Password: "a newer password" }, "Sign in");
  await sees(page, "You have no orders yet");
});

test("registering says what is wrong with a login or a password", async (t) => {
  const page = await newPage(t);
  await page.request.post("/v1/accounts", { data: { login: "taken@example.com", password: PASSWORD } });
  await page.context().clearCookies();
  await page.goto("/");
  await button(page, "Sign in").click();
  await button(page, "New here? Create an account").click();
  for (const [login, password, complaint] of [
    ["nobody", PASSWORD, "Enter a phone number or an e-mail address"],
    ["new@example.com", "short", "Choose a password of at least 8"],
    ["new@example.com", "长".repeat(86), "That password is too long"],
    [" Taken@Example.com ", PASSWORD, "already has an account"],
  ]) {
    await answer(page, { "Phone or e-mail": login, Password: password }, "Create account");
    await sees(page.getByRole("alert"), complaint);
  }
  await assertAccessible(page);
});

test("a lock-out says how long it lasts", async (t) => {
  const page = await newPage(t);
  const data = { login: "forgetful@example.com", password: "not the password" };
  await eventually(async () => (await page.request.post("/v1/sessions", { data })).status(), 429);
  await page.goto("/");
  await button(page, "Sign in").click();
  await answer(page, { "Phone or e-mail": data.login, Password: data.password }, "Sign in");
  await sees(page, /Try again in 1[45] minutes/);
  await assertAccessible(page);
});

test("the keyboard alone registers, passes the captcha, buys and cancels", async (t) => {
  shop.createSale(2, "Camera", "stock => 5, gate => 'captcha', hold => '10 minutes'");
  const page = await newPage(t);
  await page.goto("/");
  await activate(page.getByRole("link", { name: "Camera" }));
  await activate(button(page, "Sign in to buy"));
  await activate(button(page, "New here? Create an account"));
  await button(page, "Create account").waitFor();
  await page.keyboard.type("keys@example.com");
  await tabTo(page.getByLabel("Password"));
  await page.keyboard.type(`${PASSWORD}\n`);

  await activate(button(page, "Buy now"));
  await page.getByLabel("Answer").waitFor();
  await page.keyboard.type(`${shop.captchaAnswer()}\n`);
  await sees(page.locator(":focus"), "You got it!");

  await activate(button(page, "Cancel order"));
  await activate(button(page.getByRole("dialog"), "Cancel order"));
  await sees(page.locator(":focus"), "Cancelled");
  await tabTo(button(page, "Buy now"));
  assert.deepEqual(shop.orders(2, "state"), ["cancelled"]);
});

test("a Chinese phone gets Chinese, fits its screen, and can switch to English for good", async (t) => {
  shop.createSale(3, `降噪耳机 ${"W".repeat(60)}`, "stock => 5, per_buyer => 3, price => 199, currency => 'CNY', hold => '5 minutes', ends_at => now() + '400 days'");
  const page = await newPage(t, { ...PHONE, locale: "zh-CN", buyer: "li" });
  await page.goto("/");
  await sees(page, "降噪耳机");
  await assertFitsScreen(page);
  await page.getByRole("link", { name: "降噪耳机" }).tap();
  const { y, height } = await button(page, "立即抢购").boundingBox();
  assert.ok(y + height <= PHONE.viewport.height, "the button is in sight without scrolling");
  await button(page, "立即抢购").tap();
  await sees(page, "抢到了");
  await sees(page, "1 × ¥199.00");
  await assertFitsScreen(page);
  assert.equal(await page.locator("html").getAttribute("lang"), "zh-Hans");

  await button(page, "English").tap();
  await sees(page, "Awaiting payment");
  await page.reload();
  await sees(page, "Awaiting payment");
  await assertFitsScreen(page);
});

test("the browser's back button leaves no dialog behind", async (t) => {
  shop.createSale(4, "Tripod", "stock => 1");
  const page = await newPage(t);
  await page.goto("/");
  await page.getByRole("link", { name: "Tripod" }).click();
  await button(page, "Sign in to buy").click();
  await page.getByRole("dialog").waitFor();
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("the page follows the device's light or dark scheme", async (t) => {
  const page = await newPage(t, { colorScheme: "dark" });
  await page.goto("/");
  const redOf = (property) => page.evaluate((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name])), property);
  assert.ok((await redOf("backgroundColor")) < 40 && (await redOf("color")) > 215);
  await page.emulateMedia({ colorScheme: "light" });
  assert.ok((await redOf("backgroundColor")) > 215 && (await redOf("color")) < 40);
});

test("a long list comes in pages, and so do my orders", async (t) => {
  shop.sql(`SELECT seckill_create_sale(n, 'Lot ' || n, 2, details => '{"description": {"not": "text"}, "picture": 7, "list_price": "dear"}', price => 1)
            FROM generate_series(101, 201) n;
            SELECT seckill_execute(n, 'collector') FROM generate_series(101, 201) n`);
  const page = await newPage(t, { buyer: "collector" });
  await page.goto("/");
  await sees(page, "Lot 101");
  assert.equal(await page.getByText("Lot 160").count(), 0);
  await button(page, "Show more sales").click();
  await sees(page, "Lot 160");
  assert.doesNotMatch(await page.getByRole("main").textContent(), /object|NaN|dear/);

  await page.getByRole("link", { name: "My orders" }).click();
  await button(page, "Show older orders").waitFor();
  assert.equal(await page.locator(".order").count(), 100);
  await button(page, "Show older orders").click();
  await eventually(() => page.locator(".order").count(), 101);
});
