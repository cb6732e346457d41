// What the dashboard's test files share.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { answer, button, openShop } from "./browser.js";
import { eventually } from "./shop.js";

export const LAPTOP = { viewport: { width: 1280, height: 800 } };

/** A shop as from openShop(), with the operator's way in. */
export function openBackOffice(...gatewayOptions) {
  const { shop, newPage } = openShop(...gatewayOptions);

  /** Signs in by the link, and shows the sale or group if one is named, as 7 or as "7/report". */
  async function openDashboard(t, saleId, options) {
    const page = await newPage(t, { ...LAPTOP, ...options });
    await page.goto(`${shop.adminUrl}/#token=${shop.adminToken}`);
    await page.locator("#sales").waitFor();
    if (saleId) {
      await page.evaluate((id) => (location.hash = `#/sales/${id}`), saleId);
      await page.getByRole("main").getByText(new RegExp(`^(Sale|Group|活动|分组) ${String(saleId).split("/")[0]}\\b`)).waitFor();
    }
    return page;
  }

  const saleRow = (saleId, columns) => shop.sql(`SET timezone = 'UTC'; SELECT ${columns} FROM seckill.sales WHERE sale_id = ${saleId}`);
  return { shop, newPage, openDashboard, saleRow };
}

export const rowsOf = (page, table) => page.getByRole("group", { name: table, exact: true }).locator("tbody tr");
export const cellsOf = (rows) => rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent.replace(/\s/g, " ")).join("|")));
export const orderRow = (page, text) => rowsOf(page, "Order list").filter({ hasText: text });
export const historyOf = (page) => rowsOf(page, "History").locator("td:nth-child(3)").allTextContents();
export const figuresOf = (page, plot) => page.getByRole("region", { name: plot, exact: true }).locator("dd").allTextContents();

/** Presses a button, and answers the dialog that it opens. */
export async function act(page, name, fields = {}, action = name) {
  await button(page, name).click();
  await answer(page, fields, action);
}

/** Waits for a complaint about the field, which must have the focus, and checks that nothing covers it. */
export async function seesBeside(page, label, text) {
  const complaint = page.locator(".field", { has: page.getByLabel(label, { exact: true }).and(page.locator(":focus")) }).getByRole("alert");
  await complaint.filter({ hasText: text }).waitFor();
  await assertInSight(complaint);
}

/** Checks that both ends of the element can be seen without scrolling. */
export async function assertInSight(locator) {
  const seen = await locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return [[left + 8, top + 8], [right - 8, bottom - 8]].map((point) => element.contains(document.elementFromPoint(...point)));
  });
  assert.deepEqual(seen, [true, true]);
}

/** Lets the next such request reach the gateway, and loses its answer. */
export const loseAnswer = (page, url) =>
  page.route(url, async (route) => {
    await route.fetch();
    await route.abort();
  }, { times: 1 });

export const dialogCloses = (page) => eventually(() => page.getByRole("dialog").count(), 0);

/** Presses the button, and resolves to the file's text. */
export async function download(page, name = "Download CSV") {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFile(await file.path(), "utf8");
}
