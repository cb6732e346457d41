// The dashboard reports what happened, and not what was asked, in English and in Chinese.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, sees } from "./lib/browser.js";
import { act, dialogCloses, openBackOffice, seesBeside } from "./lib/dashboard.js";

const { shop, openDashboard, saleRow } = openBackOffice("--accounts");

for (const [language, locale] of ["en-US", "zh-CN"].entries()) {
  const say = (...words) => words[language];
  const first = 100 * (language + 1);
  const open = (t, path) => openDashboard(t, path, { locale });
  const search = async (page, sought) => {
    await page.getByRole("searchbox", { name: say("Find a customer", "查找顾客") }).fill(sought);
    await page.keyboard.press("Enter");
  };

  test(`${locale}: a return's reference is said to be used, and a colleague's cancel to have been first`, async (t) => {
    shop.createSale(first, "Mug", "stock => 5, per_buyer => 4");
    const order = shop.sql(`SELECT order_id FROM seckill_execute(${first}, 'ada', quantity => 4)`);
    shop.sql(`SELECT seckill_return(${first}, ${order}, 1, 'rma-1')`);
    const page = await open(t, first);
    const [units, reference, record] = say(["Units returned", "Return reference", "Record the return"], ["退货数量", "退货单号", "登记退货"]);
    await act(page, say("Return", "退货"), { [units]: "2", [reference]: "rma-1" }, record);
    await seesBeside(page, reference, say("already used, for a return of 1", "已用于一次数量为 1 的退货"));
    await answer(page, { [units]: "1" }, record);
    await sees(page, say("so nothing changed", "本次没有变动"));

    await button(page, say("Cancel", "取消")).click();
    await page.getByLabel(say("Put the units back on sale", "将商品退回库存")).uncheck();
    shop.sql(`SELECT seckill_cancel(${first}, ${order})`);
    await answer(page, {}, say("Cancel order", "取消订单"));
    await sees(page, say(`Somebody had already cancelled order ${order}. Its units are back in stock.`, "此前已被他人取消。 商品已退回库存"));
    assert.equal(saleRow(first, "available"), "5");
  });

  test(`${locale}: a draw that nobody could enter, and the entries that a deletion loses, are said first`, async (t) => {
    const id = first + 1;
    const page = await open(t);
    const [name, saleId, stock, hold, opens, create] = say(
      ["Name", "Sale id", "Stock", "Time to pay (seconds)", "Opens", "Create sale"], ["名称", "活动编号", "库存", "付款时限（秒）", "开始时间", "创建活动"]);
    await button(page, say("New sale", "新建活动")).click();
    await page.getByLabel(say("Allocation", "分配方式")).selectOption("draw");
    await answer(page, { [name]: "Shoe", [saleId]: `${id}`, [stock]: "2", [hold]: "600" }, create);
    await seesBeside(page, opens, say("with nobody in it", "还没有人报名"));
    assert.equal(saleRow(id, "name"), "");
    await answer(page, { [opens]: "2099-01-01T00:00" }, create);
    await dialogCloses(page);

    await page.getByRole("heading", { name: "Shoe" }).waitFor();
    const drop = say("Delete sale", "删除活动");
    await button(page, drop).click();
    shop.sql(`SELECT seckill_enter_batch(${id}, ARRAY(SELECT generate_series(1, 50)::text))`);
    await answer(page, {}, drop);
    await sees(page, say("entries will be lost: 50", "有 50 位买家正在排队"));
    assert.equal(saleRow(id, "waiting"), "50");
    await answer(page, {}, drop);
    await dialogCloses(page);
    assert.equal(saleRow(id, "name"), "");
  });

  test(`${locale}: a resumed member of a paused group, a pace past its limit and a bad cell are named as they are`, async (t) => {
    const [group, member] = [first + 2, first + 3];
    shop.sql(`SELECT seckill_create_group(${group}, 'Gig', allocation => 'room', pace => 60), seckill_create_sale(${member}, 'Adult', 5, group_id => ${group}),
      seckill_pause(${member}), seckill_pause(${group})`);
    const page = await open(t, member);
    await button(page, say("Resume", "恢复")).click();
    await sees(page, say("Nobody can buy until you resume the group", "恢复分组后才能购买"));

    await page.locator(".up").click();
    const [pace, save] = say(["Pace", "Save"], ["放行速度", "保存"]);
    await act(page, say("Change the pace", "调整放行速度"), { [pace]: "2,000,000" }, save);
    await seesBeside(page, pace, say("digits alone", "只写数字"));
    await answer(page, { [pace]: "2000000" }, save);
    await seesBeside(page, pace, say("Give 1 to 1000000 buyers a minute", "须为 1 至 1000000"));
    await page.keyboard.press("Escape");

    await button(page, say("Import", "导入")).click();
    for (const [column, cell, english, chinese] of [
      ["invite_only", "FALSCH", "“FALSCH” is neither yes nor no", "无法判断“FALSCH”"],
      ["price", "1.234", "Write 1234 or 1.2340", "请写成 1234 或 1.2340"],
      ["hold", "15", "not a clear length of time", "不是明确的时长"],
      ["ends_at", "2020-01-01", "The end must be later", "结束时间必须晚于"],
      ["group_id", "999", "There is no group 999", "分组 999 不存在"],
    ]) {
      await answer(page, { [say("Or paste its rows", "或粘贴内容")]: `Week 3\nsale_id;name;stock;${column}\n9;Jug;1;${cell}` }, say("Check the file", "检查文件"));
      await sees(page.getByRole("alert").filter({ hasText: say("Row 3", "第 3 行") }), say(english, chinese));
    }
  });

  test(`${locale}: an e-mail address leads to the buyer, who is erased once nothing is held`, async (t) => {
    const [tent, pegs, draw] = [first + 4, first + 5, first + 6];
    const email = `bob${language}@example.com`;
    shop.createSale(tent, "Tent", "stock => 5, hold => '1 hour'");
    shop.createSale(pegs, "Pegs", "stock => 5, hold => '1 hour'");
    shop.createSale(draw, "Stove", "stock => 5, hold => '1 hour', allocation => 'draw', starts_at => '2099-01-01Z'");
    const account = await fetch(`${shop.url}/v1/accounts`, { method: "POST", body: JSON.stringify({ login: email, password: "correct horse battery" }), headers: { "Content-Type": "application/json" } });
    const { buyer_id: buyer } = await account.json();
    shop.sql(`SELECT seckill_checkout(:'buyer'::text, '{${tent}, ${pegs}}'); SELECT seckill_enter(${draw}, :'buyer'::text); SELECT seckill_invite(${tent}, ARRAY[:'buyer'])`, { buyer });

    const page = await open(t, tent);
    const main = page.getByRole("main");
    const [erase, really] = say(["Erase this buyer", "Erase"], ["抹除该买家", "抹除"]);
    await search(page, "nobody@example.com");
    await sees(page, say("Nobody matches", "没有匹配的买家"));
    assert.equal(await button(page, erase).count(), 0);

    await search(page, ` ${email.toUpperCase()} `);
    await sees(main, say(`Buyer ${buyer}`, `买家 ${buyer}`));
    assert.deepEqual((await main.locator("td:first-child").allTextContents()).sort(), ["Pegs", "Stove", "Tent", "Tent"]);
    await act(page, say("Take out of line", "移出队列"));
    await sees(main, say("Left", "已退出"));
    await act(page, erase, {}, really);
    await sees(page.getByRole("alert"), say("still await payment", "仍有待付款的订单"));
    await page.keyboard.press("Escape");
    await button(main, say("Cancel", "取消")).first().click();
    await sees(page, say("It is part of a basket", "属于一个购物篮"));
    await answer(page, {}, say("Cancel order", "取消订单"));
    await dialogCloses(page);
    await act(page, erase, {}, really);
    await sees(page, say("Orders changed: 2", "涉及 2 个订单"));
    await sees(page, say("Nobody matches", "没有匹配的买家"));

    shop.sql(`SELECT seckill_invite(${tent}, '{cy}')`);
    await search(page, "cy");
    await button(page, erase).click();
    shop.sql("SELECT seckill_forget('cy')");
    await answer(page, {}, really);
    await sees(page.getByRole("alert"), say("nothing was erased", "未抹除任何内容"));
  });
}

test("a refusal that comes after its dialog was closed is still told", async (t) => {
  shop.createSale(1, "Lamp", "stock => 1");
  const page = await openDashboard(t, 1);
  await page.route("**/restock", async (route) => {
    await page.keyboard.press("Escape");
    await dialogCloses(page);
    await route.continue();
  });
  await act(page, "Restock", { "Units to add": "-5" });
  await sees(page.locator("#toast"), "Fewer units than that are available");
});
