// A purchase, an entry or a new account whose answer is slow or lost belongs to the buyer, whichever
// view or tab they go to.

import assert from "node:assert/strict";
import { answer, assertAccessible, assertFitsScreen, button, openShop, PHONE, sees } from "./lib/browser.js";
import { blockLooks, fillBasket, goTo, inBothLanguages, interceptPurchases, latch, loseReply, PASSWORD, soonSees, stopsSeeing } from "./lib/storefront.js";

const { shop, newPage } = openShop("--accounts", "--checkout-url", "/shop/pay/{order_id}");

/** Three sales with no limit per buyer, of which the first two are in the basket on the screen. */
async function openBasket(t, { n, locale }, device) {
  ["Kettle", "Mug", "Tray"].forEach((name, i) => shop.createSale(n + i, name, "stock => 9, per_buyer => NULL, hold => '1 hour', price => 10, currency => 'USD'"));
  const page = await newPage(t, { buyer: `buyer ${n}`, locale, ...device });
  await fillBasket(page, [n, n + 1]);
  await page.goto("/#/basket");
  return page;
}

const boughtBy = (n) => shop.sql(`SELECT string_agg((sale_id - ${n})::text, ' ' ORDER BY sale_id) FROM seckill_orders_of('buyer ${n}')`);

inBothLanguages("leaving the basket before the answer neither forgets the purchase nor allows another", async (t, story) => {
  const { n, say, press, label } = story;
  const page = await openBasket(t, story, PHONE);
  const { open, opened } = latch();
  await interceptPurchases(page, async (route) => route.fulfill({ response: await route.fetch().then((response) => opened.then(() => response)) }));
  await press(page, "buyAll");

  await goTo(page, `#/sales/${n + 2}`);
  await sees(page.locator("#news"), say("1 × Kettle, 1 × Mug: Buying…", "1 × Kettle, 1 × Mug：抢购中…"));
  await page.getByRole("heading", { name: "Tray" }).waitFor();
  assert.equal(await button(page, label("buy")).count(), 0);
  await goTo(page, "#/basket");
  await sees(page, "Mug");
  await button(page, say("Buying…", "抢购中…")).click();
  assert.equal(await page.getByText(say("Nothing is reserved yet", "商品尚未预留")).count(), 0);

  await goTo(page, "#/");
  await page.getByRole("search").waitFor();
  open();
  await sees(page.locator("#news"), say(": Your purchase went through", "抢购已成功"));
  await assertFitsScreen(page);
  await page.getByRole("link", { name: say("See the order", "查看订单") }).click();
  await page.getByRole("link", { name: label("pay") }).waitFor();
  await goTo(page, "#/basket");
  await sees(page, say("Your basket is empty", "购物车是空的"));
  assert.equal(boughtBy(n), "0 1");
});

inBothLanguages("a new tab settles a basket whose answer was lost, before anything else is bought", async (t, story) => {
  const { n, say, press, label } = story;
  const page = await openBasket(t, story);
  const { open, opened } = latch();
  await interceptPurchases(page, (route) => route.fetch().then(open));
  await press(page, "buyAll");
  await opened;
  const tab = await page.context().newPage();
  await page.close();
  await blockLooks(tab);

  await tab.goto(`/#/sales/${n + 2}`);
  await button(tab, label("check")).waitFor();
  await sees(tab.locator("#news"), say("We could not tell whether", "暂时无法确认抢购结果"));
  await assertAccessible(tab);
  await goTo(tab, "#/basket");
  await sees(tab.getByRole("main"), say("We could not tell whether", "暂时无法确认抢购结果"));
  assert.equal(await button(tab, label("buyAll")).count(), 0);
  await tab.unrouteAll();
  await soonSees(tab, tab.getByRole("link", { name: label("pay") }));
  assert.equal(boughtBy(n), "0 1");
});

inBothLanguages("a basket that is bought again in a second tab, while the first is only slow, is bought once", async (t, story) => {
  const { n, say, press, label } = story;
  const page = await openBasket(t, story);
  const [sent, released, answered] = [latch(), latch(), latch()];
  await interceptPurchases(page, async (route) => {
    sent.open();
    await released.opened;
    await route.fulfill({ response: await route.fetch() });
    answered.open();
  });
  await press(page, "buyAll");
  await sent.opened;

  const tab = await page.context().newPage();
  await tab.goto("/#/basket");
  await button(tab, say("Start again", "重新购买")).click();
  await press(tab, "buyAll");
  await tab.getByRole("link", { name: label("pay") }).waitFor();
  released.open();
  await answered.opened;
  await page.getByRole("link", { name: label("pay") }).waitFor();
  assert.equal(boughtBy(n), "0 1");
});

inBothLanguages("a purchase that is still at the gate, while another tab buys the same, is bought once", async (t, { n, locale, say, press, label }) => {
  shop.createSale(n, "Kettle", "stock => 9, per_buyer => NULL, gate => 'token'");
  const page = await newPage(t, { buyer: `buyer ${n}`, locale });
  const [knocked, admitted] = [latch(), latch()];
  await page.route("**/token", async (route) => {
    knocked.open();
    await admitted.opened;
    await route.continue();
  });
  await page.goto(`/#/sales/${n}`);
  await press(page, "buy");
  await knocked.opened;

  const tab = await page.context().newPage();
  await tab.goto(`/#/sales/${n}`);
  await press(tab, "buy");
  await sees(tab, label("won"));
  const answered = page.waitForResponse((response) => response.request().method() === "POST" && response.url().endsWith("/orders"));
  admitted.open();
  await answered;
  assert.equal(boughtBy(n), "0");
  await sees(page, say(/^Your purchase went through/, "抢购已成功"));
});

inBothLanguages("an entry whose answers are lost is found, and the doubt goes", async (t, { n, locale, say, press }) => {
  shop.createSale(n, "Kettle", "stock => 0, allocation => 'waitlist', hold => '1 hour'");
  const page = await newPage(t, { buyer: "ada", locale });
  await page.route("**/entry", (route) => (route.request().method() === "PUT" ? loseReply(route) : route.fallback()));
  await page.goto(`/#/sales/${n}`);
  await press(page, "join");
  await sees(page, say("You are in line", "您正在排队"));
  await stopsSeeing(page, say("We could not tell", "暂时无法确认"));
  assert.equal(shop.sql(`SELECT place FROM seckill_entry(${n}, 'ada')`), "1");
});

inBothLanguages("a new account or password whose answer is lost is found, at once or after a reload", async (t, { n, locale, say }) => {
  const page = await newPage(t, { locale });
  const loseAnswerAndCookie = async (route) => {
    await fetch(route.request().url(), { method: "POST", body: route.request().postData(), headers: { "Content-Type": "application/json" } });
    await route.abort();
  };
  async function register(login) {
    await button(page, say("Sign in", "登录")).click();
    await button(page, say("New here? Create an account", "还没有账户？去注册")).click();
    await answer(page, { [say("Phone or e-mail", "手机号或邮箱")]: login, [say("Password", "密码")]: PASSWORD }, say("Create account", "注册"));
  }
  await page.route("**/v1/accounts", loseAnswerAndCookie);
  await page.goto("/");
  await register(`first${n}@example.com`);
  await button(page, say("Account", "账户")).click();
  await answer(page, {}, say("Sign out", "退出登录"));

  await page.route("**/v1/sessions", (route) => (route.request().method() === "POST" ? route.abort() : route.fallback()));
  await register(`second${n}@example.com`);
  await sees(page, say("We could not tell whether that worked", "暂时无法确认操作是否成功"));
  await page.unrouteAll();
  await page.reload();
  await register(`second${n}@example.com`);
  await button(page, say("Account", "账户")).click();
  await sees(page, `second${n}@example.com`);

  const change = say("Change password", "修改密码");
  await page.route("**/v1/accounts/password", loseReply);
  await button(page, change).click();
  await answer(page, { [say("Current password", "当前密码")]: PASSWORD, [say("New password", "新密码")]: "a newer password" }, change);
  await sees(page, say("Password changed", "密码已修改"));
});
