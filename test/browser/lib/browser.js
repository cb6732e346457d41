// Chromium for a test file. Every test also checks what no page may ever do: throw, break its
// content security policy, open an alert, or ask another site for anything.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { PATIENCE_MS, Shop } from "./shop.js";

/** A name that runs, or cuts a statement short, wherever it is taken for anything but text. */
export const HOSTILE_NAME = `<img src=x onerror="alert(1)"> O'Brien's "best" </h1>&amp; {name} $& 秒杀`;

/** 2^53 + 1, which a JavaScript number rounds to 2^53. */
export const LARGE_ID = "9007199254740993";

export const PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };

/** The headless shell opens a page in a fraction of the time that a whole browser takes. */
function findBrowser() {
  const found = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)))
    .find((path) => existsSync(path));
  return found ?? assert.fail("there is no chromium on PATH");
}

/** Returns a list that grows with each fault of the page. */
function watch(page, faults = []) {
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push(`alert: ${dialog.message()}`)));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => /^(data:|blob:|https?:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()));
  return faults;
}

/**
 * Starts a shop and a browser before the file's tests, and stops them afterwards.
 * @param {string[]} gatewayOptions
 */
export function openShop(...gatewayOptions) {
  const shop = new Shop();
  let browser;
  before(async () => {
    await shop.start(...gatewayOptions);
    browser = await chromium.launch({ executablePath: findBrowser() });
  });
  after(() => Promise.all([browser?.close(), shop.stop()]));

  /** A page in a browser profile of its own. `buyer` puts the shop's JWT in the cookie. */
  async function newPage(t, { buyer, ...options } = {}) {
    const context = await browser.newContext({ baseURL: shop.url, locale: "en-US", reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    if (buyer) await context.addCookies([{ name: "seckill_session", value: shop.jwt(buyer), url: shop.url, httpOnly: true }]);
    const page = await context.newPage();
    const faults = watch(page);
    context.on("page", (otherTab) => watch(otherTab, faults));
    t.after(async () => {
      for (const tab of context.pages()) await tab.unrouteAll({ behavior: "ignoreErrors" });
      await context.close();
      assert.deepEqual(faults, []);
    });
    return page;
  }
  return { shop, newPage };
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** Waits until the text is on the page. */
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

/** Fills in the open dialog by its labels, and presses the named button. */
export async function answer(page, fields, action) {
  const dialog = page.getByRole("dialog");
  await button(dialog, action).waitFor();
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await button(dialog, action).click();
}

/** Presses Tab until the element has the focus, which must then be visible. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; !(await locator.evaluate((element) => element.matches(":focus-visible"))); presses++) {
    assert.ok(presses < 60, `Tab never reaches ${locator}`);
    await locator.page().keyboard.press("Tab");
  }
}

/** Reaches the element with Tab alone, and presses Enter. */
export async function activate(locator) {
  await tabTo(locator);
  await locator.page().keyboard.press("Enter");
}

export async function assertFitsScreen(page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
}

/** Runs axe-core on what is on the screen, and its contrast rule again in the dark. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const violations = (options) => page.evaluate(async (chosen) => {
    const found = await window.axe.run({ resultTypes: ["violations"], preload: false, ...chosen });
    return found.violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}: ${node.failureSummary}`));
  }, options);
  const inLight = await violations({});
  await page.emulateMedia({ colorScheme: "dark" });
  const inDark = await violations({ runOnly: ["color-contrast"] });
  await page.emulateMedia({ colorScheme: null });
  assert.deepEqual([...inLight, ...inDark], []);
}

async function centreOf(locator) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

/** The worst double click: its second half comes once `between` has seen the first take effect. */
export async function doubleClick(locator, between) {
  const { mouse } = locator.page();
  const { x, y } = await centreOf(locator);
  await mouse.click(x, y);
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

/**
 * The same with a finger. However long `between` takes, the taps are stamped `gapMs` apart, which is
 * too slow for Chromium to count them.
 */
export async function doubleTap(locator, between, gapMs = 450) {
  const devTools = await locator.page().context().newCDPSession(locator.page());
  const point = await centreOf(locator);
  async function tap(timestamp) {
    await devTools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [point], timestamp });
    await devTools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp: timestamp + 0.01 });
  }
  // The first tap is stamped in the past, and no event can be older than its page.
  await locator.page().waitForFunction((ageMs) => performance.now() > ageMs, gapMs + 100);
  const startS = (Date.now() - gapMs - 50) / 1000;
  await tap(startS);
  await between();
  await tap(startS + gapMs / 1000);
}
