// What the storefront's tests share: a buyer on a sale's page, and a network that misbehaves.

import { test } from "node:test";
import { button } from "./browser.js";

/** The controls that many stories use, in English and Chinese. */
const LABELS = {
  buy: ["Buy now", "立即抢购"],
  buyAll: ["Buy all", "全部抢购"],
  addToBasket: ["Add to basket", "加入购物车"],
  check: ["Check my purchase", "查询抢购结果"],
  quantity: ["Quantity", "数量"],
  pay: ["Pay now", "去付款"],
  cancel: ["Cancel order", "取消订单"],
  myOrders: ["My orders", "我的订单"],
  join: ["Join the waiting list", "加入候补"],
  enterDraw: ["Enter the draw", "参加抽签"],
  leave: ["Leave the line", "退出队列"],
  won: ["You got it!", "抢到了"],
};

let lastRun = 0;

/**
 * Runs a story once in English and once in Chinese. Beside the test it gets the browser's `locale`,
 * `say`, which picks one of two texts, and `n`, from which it has a thousand ids to itself.
 */
export function inBothLanguages(name, story) {
  for (const [i, locale] of ["en-US", "zh-CN"].entries()) {
    const n = 1000 * ++lastRun;
    const label = (key) => LABELS[key][i];
    const press = (scope, key) => button(scope, label(key)).click();
    test(`${name} (${locale})`, (t) => story(t, { n, locale, label, press, say: (...texts) => texts[i] }));
  }
}

/** A promise, and the function that resolves it. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** Fills the browser's basket before the first page loads, with one of each sale. */
export const fillBasket = (page, saleIds) => page.addInitScript((ids) => {
  if (localStorage.getItem("filled")) return;
  localStorage.setItem("filled", "yes");
  localStorage.setItem("seckill.basket", JSON.stringify(ids.map((id) => ({ sale_id: `${id}`, group_id: null, quantity: 1 }))));
}, saleIds);

/** Goes to another view as a link does, with no reload. */
export const goTo = (page, address) => page.evaluate((hash) => void (location.hash = hash), address);

/** Waits until the text is no longer on the page. */
export const stopsSeeing = (page, text) => soonSees(page, text, "hidden");

/** Returns a function that opens Ada's page for a new sale, and collects the key of each purchase that it sends. */
export function saleVisitor({ shop, newPage }) {
  let lastSaleId = 0;
  return async (t, settings, prepare = () => {}, device = {}) => {
    const saleId = ++lastSaleId;
    shop.createSale(saleId, "Kettle", settings);
    const page = await newPage(t, { buyer: "ada", ...device });
    const keys = [];
    page.on("request", (request) => request.headers()["idempotency-key"] && keys.push(request.headers()["idempotency-key"]));
    await prepare(page);
    await page.goto(`/#/sales/${saleId}`);
    await page.getByRole("heading", { name: "Kettle" }).waitFor();
    return { saleId, page, keys };
  };
}

/** Stands between the page's purchases and the gateway. The handler gets the attempt's number, from 1. */
export function interceptPurchases(page, handler) {
  let attempts = 0;
  return page.route(/\/(orders|baskets)$/, (route) => (route.request().method() === "POST" ? handler(route, ++attempts) : route.fallback()));
}

/** The gateway does its work, and the answer never arrives. */
export const loseReply = (route) => route.fetch().then(() => route.abort("connectionreset"));

/** The page cannot look for the order of a purchase in doubt. */
export const blockLooks = (page) => page.route("**/requests/*", (route) => route.abort());

/** The page sees the sale only as it was at first, as in the seconds before the next poll. */
export function freezeSale(page) {
  const first = {};
  return page.route(/\/v1\/(sales|groups)\/\d+$/, async (route) => {
    first[route.request().url()] ??= route.fetch().then((response) => response.json());
    await route.fulfill({ json: await first[route.request().url()] });
  });
}

/**
 * Makes the page poll without its pauses, as it does when the network returns, until it shows
 * the text, or until the locator's element is in the given state.
 */
export async function soonSees(page, wanted, state = "visible") {
  const locator = typeof wanted.waitFor === "function" ? wanted : page.getByText(wanted).filter({ visible: true }).first();
  const timer = await page.evaluate(() => setInterval(() => dispatchEvent(new Event("online")), 300));
  await locator.waitFor({ state });
  await page.evaluate((id) => clearInterval(id), timer);
}

export const payLink = (page) => page.getByRole("link", { name: "Pay now" });

export const PASSWORD = "correct horse battery";

/** Goes from the open sign-in dialog to a new account. */
export async function register(page, login) {
  await button(page, "New here? Create an account").click();
  await button(page, "Create account").waitFor();
  await page.getByLabel("Phone or e-mail").fill(login);
  await page.getByLabel("Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await button(page, "Account").waitFor();
}
