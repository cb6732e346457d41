// An operator uploads spreadsheets and lists as people really save them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertAccessible, assertFitsScreen, button, PHONE, sees } from "./lib/browser.js";
import { act, cellsOf, dialogCloses, loseAnswer, openBackOffice, rowsOf } from "./lib/dashboard.js";
import { eventually } from "./lib/shop.js";

const { shop, openDashboard, saleRow } = openBackOffice();

const upload = (page, bytes) => page.locator("[type=file]").setInputFiles({ name: "sheet.csv", mimeType: "text/csv", buffer: Buffer.from(bytes) });
const latin1 = (text) => Buffer.from(text, "latin1");
const invited = (saleId) => shop.sql(`SELECT buyer_id FROM seckill.invitations WHERE sale_id = ${saleId} AND length(buyer_id) < 100 ORDER BY 1`);

async function check(page, bytes, action = "Check the file") {
  await upload(page, bytes);
  await page.getByRole("dialog").getByRole("table").waitFor();
  await button(page, action).click();
}

test("an import shows what it read, in the operator's zone, and creates it only when told to", async (t) => {
  const page = await openDashboard(t, null, { timezoneId: "Europe/Berlin" });
  const created = () => shop.sql("SELECT count(*) FROM seckill.sales WHERE sale_id BETWEEN 300 AND 399");
  await button(page, "Import").click();
  await page.getByLabel("The file's time zone").selectOption("Asia/Shanghai");
  await check(page, "\ufeffsep=;\r\nWoche 46, Schuhe\r\n\r\nname;stock;group_id;sale_id;price;starts_at;ends_at;list_price\r\n鞋;;300;;;27.11.2099 09:00;2099-11-30\r\n"
    + "Size 42;5;300;301;19,90;;;29,90\r\nSize 43;5;300;302;;;05.12.2099\r\n");
  await sees(page.getByRole("alert"), /Row 7, column “Ends” was refused.*“05.12.2099” has two readings/s);
  await sees(page, "Rows: 3. Rows left out above the names: 1.");
  await assertAccessible(page);
  await page.getByLabel("Date order").selectOption("Day, month, year");
  await button(page, "Check the file").click();
  await eventually(() => cellsOf(rowsOf(page, "What was read")), [
    "鞋|Group|300|none|Nov 27, 2099, 2:00:00 AM|Nov 30, 2099, 5:00:00 PM|none|none",
    "Size 42|301|300|5|Nov 27, 2099, 2:00:00 AM|Nov 30, 2099, 5:00:00 PM|19.90|29.90",
    "Size 43|302|300|5|Nov 27, 2099, 2:00:00 AM|Nov 30, 2099, 5:00:00 PM|none|none",
  ]);
  await assertAccessible(page);
  await page.setViewportSize(PHONE.viewport);
  await assertFitsScreen(page);
  assert.equal(created(), "0");
  await answer(page, {}, "Create them all");
  await sees(page, "Sales and groups created: 3");
  assert.equal(saleRow(302, "group_id, ends_at"), "300|2099-12-05 16:00:00+00");
});

test("each column of a shop system's export is mapped or skipped, and its rows get ids", async (t) => {
  const page = await openDashboard(t);
  await button(page, "Import").click();
  await upload(page, `Handle,Title,Body (HTML),Tags,Variant Inventory Qty,Variant Price,Image Position\n`
    + `mug,Mug,"<p>Holds 0,3 l;\nsays ""hi""</p>",,40,5.00,1\nmug,,,,,,2\njug,Jug,,,7,12.50,1\n`);
  await sees(page, "Rows: 0. Columns skipped: 6.");
  for (const [title, label] of [["Title", "Name"], ["Handle", "Name"], ["Body (HTML)", "Description"], ["Variant Inventory Qty", "Stock"], ["Variant Price", "Price"]]) {
    await page.getByLabel(`Read “${title}” as`).selectOption({ label });
  }
  await answer(page, { "Number the sales from": "410" }, "Check the file");
  await sees(page.getByRole("alert"), "Only one column can be read as “Name”");
  await page.getByLabel("Read “Handle” as").selectOption("Skip it");
  await sees(page, "Rows: 2. Columns skipped: 2.");
  await button(page, "Check the file").click();
  await answer(page, {}, "Create them all");
  await sees(page, "Sales and groups created: 2");
  assert.equal(saleRow(410, "name, stock, price, details->>'description'"), `Mug|40|5.00|<p>Holds 0,3 l;\nsays "hi"</p>`);
  assert.equal(saleRow(411, "name, stock, price"), "Jug|7|12.50");
});

test("the operator names the encoding and sees the letters, on a phone and in Chinese", async (t) => {
  const page = await openDashboard(t, null, { ...PHONE, locale: "zh-CN" });
  const encoding = page.getByLabel("编码");
  await button(page, "导入").click();
  await upload(page, Buffer.from("\ufeff活动编号\t名称\t库存\r\n500\t茶壶\t1\r\n", "utf16le"));
  await sees(page, "文件不是 UTF-8 编码的文本");
  await encoding.selectOption("utf-16le");
  await sees(rowsOf(page, "预览"), "茶壶");
  await sees(page, "共 1 行。");

  // In GBK these two bytes are a shoe, and in UTF-8 a Cyrillic letter.
  await encoding.selectOption("utf-8");
  await upload(page, latin1("sale_id,name,stock\n501,\xD0\xAC,1\n"));
  await sees(rowsOf(page, "预览"), "Ь");
  await encoding.selectOption("gb18030");
  await sees(rowsOf(page, "预览"), "鞋");
  await assertFitsScreen(page);
  await assertAccessible(page);
  await button(page, "检查文件").click();
  await answer(page, {}, "全部创建");
  await sees(page, "已创建 1 个");
  assert.equal(saleRow(501, "name"), "鞋");
});

test("a list in Windows-1252 and a code in quotes are read as meant", async (t) => {
  shop.createSale(2, "Tape", "stock => 5, invite_only => true");
  const page = await openDashboard(t, "2/presale");
  await button(page, "Invite buyers").click();
  await upload(page, latin1("E-Mail\r\nada\r\nbob\r\ncy\r\nm\xFCller\r\n"));
  await button(page, "Invite").click();
  await sees(page.getByRole("alert"), "not text in UTF-8. Choose the encoding");
  assert.equal(invited(2), "");
  await page.getByLabel("Encoding").selectOption("Windows-1252");
  await sees(page, "ada · bob · cy · müller");
  await button(page, "Invite").click();
  await sees(page, "Invitations read: 4.");
  assert.equal(invited(2), "ada\nbob\ncy\nmüller");

  await button(page, "Add codes").click();
  await check(page, "VIP5\nVIP,6\n", "Add");
  await sees(page.getByRole("alert"), "Choose the column to read as “Code”");
  await page.getByLabel("Read “Column 1” as").selectOption("Code");
  await button(page, "Add").click();
  await sees(page.getByRole("alert"), "Row 2 has more cells than the first");
  await check(page, `VIP5\n"VIP6"\n`, "Add");
  await sees(page, "Codes read: 2.");
  assert.equal(shop.sql("SELECT seckill_redeem(2, 'dan', 'vip6')"), "ok");
});

test("a list too long for one request is loaded whole, and a bad row is named wherever it is", async (t) => {
  shop.createSale(3, "Vinyl", "stock => 5, invite_only => true");
  const page = await openDashboard(t, "3/presale", { timezoneId: "Asia/Shanghai" });
  const list = `\ufeffname;email\r\n${Array.from({ length: 10_000 }, (_, n) => `Doe, J.;${`${n}`.padStart(120, "x")}\r\n`).join("")}`;
  await button(page, "Invite buyers").click();
  await upload(page, `${list}12" fan;eve\r\n`);
  await sees(page, "Row 10002 has a stray double quote");
  await check(page, `${list}Long;${"y".repeat(200)}`, "Invite");
  await sees(page.getByRole("alert"), "Row 10002 must be 1 to 128 bytes long");
  await upload(page, `${list}Ada; ada `);
  await sees(page, "Rows: 10,001. Columns skipped: 1.");
  await loseAnswer(page, "**/invitations");
  await answer(page, { "They may buy from": "2099-11-11T00:00" }, "Invite");
  await sees(page.getByRole("alert"), "No answer came");
  await button(page, "Invite").click();
  await dialogCloses(page);
  assert.equal(shop.sql("SET timezone = 'UTC'; SELECT count(*), starts_at FROM seckill.invitations WHERE sale_id = 3 GROUP BY 2"), "10001|2099-11-10 16:00:00+00");

  await act(page, "Withdraw invitations", { "Or paste its rows": " ada \n\neve" }, "Withdraw");
  await sees(page, "Buyers read: 2. Invitations withdrawn: 1.");
  assert.equal(invited(3), "");
});

test("in Chinese, a WooCommerce export is mapped, a member without an id is named, and a list is read in its encoding", async (t) => {
  const page = await openDashboard(t, null, { locale: "zh-CN", timezoneId: "UTC" });
  await button(page, "导入").click();
  await check(page, "group_id,sale_id,name,stock\n600,,Boot,\n600,,Size 42,5\n", "检查文件");
  await sees(page.getByRole("alert"), /第 3 行的“活动编号”列有误.*本行或第 2 行缺少编号/s);
  await upload(page, "ID,Type,SKU,Name,Date sale price ends,Stock,Sale price,Regular price\n610,simple,T-1,茶,30.11.2099,8,19.90,25\n");
  for (const [title, label] of [["ID", "活动编号"], ["Date sale price ends", "结束时间"], ["Sale price", "价格"], ["Regular price", "原价"]]) {
    await page.getByLabel(`将“${title}”读取为`).selectOption({ label });
  }
  await sees(page, "共 1 行，跳过 2 列");
  await button(page, "检查文件").click();
  await answer(page, {}, "全部创建");
  await sees(page, "已创建 1 个");
  assert.equal(saleRow(610, "name, stock, price, ends_at, details"), `茶|8|19.90|2099-12-01 00:00:00+00|{"list_price": "25"}`);

  await page.evaluate(() => (location.hash = "#/sales/610/presale"));
  await button(page, "邀请买家").click();
  await page.getByLabel("编码").selectOption("windows-1252");
  await check(page, latin1(`"m\xFCller"\n`), "邀请");
  await sees(rowsOf(page, "邀请"), "müller");
});
