// The draw check against a dishonest shop. The shop is real until the draw. After it, a forger
// stands in front of it, who changes some values and makes all the others fit.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { answer, assertAccessible, assertFitsScreen, button, openShop, PHONE, sees } from "./lib/browser.js";
import { inBothLanguages, soonSees } from "./lib/storefront.js";

const { shop, newPage } = openShop();

const digest = (text) => createHash("sha256").update(text).digest("hex");
const STRANGER = "f".repeat(32);
const RED = "notice bad";
const GREEN = "notice good";

/** Each changes what the shop shows after the draw. `after` is applied once the rest has been made to fit. */
const FORGERIES = {
  secret: (shown) => (shown.draw.secret = digest("another")),
  "secret, under the old commitment": (shown) => (shown.after.secret = digest("another")),
  "beacon's source": (shown) => Object.assign(shown.draw, { beacon: "the shop's own dice", beacon_value: "6" }),
  "beacon's value": (shown) => (shown.draw.beacon_value = shown.draw.beacon ? null : "6"),
  "list, without the buyer": (shown) => (shown.tickets = shown.tickets.filter((ticket) => ticket !== shown.own)),
  "list, under the old digest": (shown) => (shown.extraLine = `${STRANGER}\n`),
  "list, with a ticket twice": (shown) => shown.tickets.push(shown.tickets.find((ticket) => ticket !== shown.own)),
  "number of tickets": (shown) => (shown.after.entries = 99),
  "buyer's place": (shown) => (shown.placeShift = 100),
  "buyer's ticket": (shown) => (shown.ticket = shown.tickets.find((ticket) => ticket !== shown.own)),
  "buyer's entry, as if they had left": (shown) => (shown.state = "left"),
};

/** Only a device that saw the frozen list can catch this one. */
const addTicket = (shown) => shown.tickets.push(STRANGER);

function forge(truth, forgeries) {
  const shown = { ...structuredClone(truth), ticket: truth.own, after: {}, placeShift: 0, extraLine: "" };
  forgeries.forEach((change) => change(shown));
  const list = shown.tickets.sort().map((ticket) => `${ticket}\n`).join("");
  const draw = { ...shown.draw, commitment: digest(shown.draw.secret), entries: shown.tickets.length, entries_digest: digest(list) };
  const seed = digest(`${draw.secret}:${draw.entries_digest}:${draw.beacon_value ?? ""}`);
  const lots = shown.tickets.map((ticket) => digest(`${seed}:${ticket}`)).sort();
  const place = (lots.indexOf(digest(`${seed}:${shown.ticket}`)) + 1 || lots.length + 1) + shown.placeShift;
  const entry = { ...truth.entry, ticket: shown.ticket, place, state: shown.state ?? truth.entry.state };
  return { draw: { ...draw, ...shown.after }, list: list + shown.extraLine, entry };
}

/** Ada enters a draw of six on this device. `draw()` then holds it, while the device is elsewhere. */
async function enterDraw(t, id, { locale = "en-US", say = (english) => english, beacon = null, device } = {}) {
  shop.createSale(id, "Console", `stock => 0, allocation => 'draw', hold => '1 hour', starts_at => now() + '1 day', beacon => ${beacon ? `'${beacon}'` : "NULL"}`);
  shop.sql(`SELECT seckill_enter(${id}, 'fan ' || i) FROM generate_series(1, 5) i`);
  const page = await newPage(t, { buyer: "ada", locale, ...device });
  await page.goto(`/#/sales/${id}`);
  await button(page, say("Enter the draw", "参加抽签")).click();
  await page.locator(".standing").waitFor();
  await page.locator(".draw").waitFor();
  const own = shop.sql(`SELECT ticket FROM seckill_entry(${id}, 'ada')`);
  let memory;
  let shown;

  async function draw() {
    memory = await page.evaluate(() => ({ ...localStorage }));
    await page.goto("/v1/time");
    shop.openDraw(id);
    if (beacon) shop.sql(`SELECT seckill_draw(${id}, '42')`);
    const row = (query) => JSON.parse(shop.sql(`SELECT coalesce(json_agg(r), '[]') FROM ${query} r`));
    const truth = { own, draw: row(`(SELECT * FROM seckill.draws WHERE sale_id = ${id})`)[0], tickets: row(`seckill_tickets(${id})`) };
    [truth.entry] = (await (await page.request.get(`/v1/sales/${id}/entry`)).json()).entries;
    await page.route(`**/v1/sales/${id}/draw`, (route) => route.fulfill({ json: shown.draw }));
    await page.route(`**/v1/sales/${id}/draw/tickets`, (route) => route.fulfill({ body: shown.list }));
    await page.route(`**/v1/sales/${id}/entry`, (route) => route.fulfill({ json: { entries: [shown.entry], invitation: null } }));
    shown = forge(truth, []);
    await page.goto(`/#/sales/${id}`);
    await page.locator(".draw summary").click();
    await page.locator(".draw form").waitFor();
    await soonSees(page, say("You were not drawn", "您未中签"));
    return truth;
  }

  /** The class of the verdict, on a device that remembers only what it saw before the draw. */
  async function verdictOn(forged, typed, remembers = memory) {
    shown = forged;
    await page.evaluate(([items, ticket]) => {
      localStorage.clear();
      Object.assign(localStorage, items);
      document.querySelector(".draw").open = true;
      document.querySelector(".draw input").value = ticket;
      document.querySelector(".draw form").requestSubmit();
    }, [remembers, typed]);
    await page.locator(".draw progress").waitFor({ state: "hidden" });
    return page.locator(".findings > p").first().getAttribute("class");
  }
  return { page, own, draw, verdictOn };
}

for (const beacon of [null, "drand round 7"]) {
  test(`each forgery is red, alone and together, ${beacon ? "with" : "without"} a beacon`, async (t) => {
    const { page, own, draw, verdictOn } = await enterDraw(t, beacon ? 1 : 2, { beacon });
    const truth = await draw();
    assert.equal(forge(truth, []).entry.place, truth.entry.place, "the forger draws as the shop does");
    assert.equal(await verdictOn(forge(truth, []), own), GREEN);

    const names = Object.keys(FORGERIES);
    const pairs = beacon ? [] : names.slice(2).map((name) => ["secret", name]);
    for (const chosen of [...names.map((name) => [name]), ...pairs, names]) {
      assert.equal(await verdictOn(forge(truth, chosen.map((name) => FORGERIES[name])), ""), RED, chosen.join(" + "));
      assert.equal(await page.locator(".findings .good").count(), 0);
    }
    assert.equal(await verdictOn(forge(truth, []), ""), GREEN);

    // By now the device has seen the list and the beacon's value, so neither may change again.
    const sinceTheDraw = await page.evaluate(() => ({ ...localStorage }));
    assert.equal(await verdictOn(forge(truth, [addTicket]), "", sinceTheDraw), RED);
    if (beacon) assert.equal(await verdictOn(forge(truth, [(shown) => (shown.draw.beacon_value = "43")]), "", sinceTheDraw), RED);
  });
}

inBothLanguages("a changed secret, a missing ticket and another place are red, whichever ticket is checked", async (t, { n, locale, say }) => {
  const { page, own, draw, verdictOn } = await enterDraw(t, n, { locale, say, device: PHONE });
  const truth = await draw();
  const findings = page.locator(".findings");
  for (const typed of [own, truth.tickets.find((ticket) => ticket !== own), ""]) {
    assert.equal(await verdictOn(forge(truth, [FORGERIES.secret]), typed), RED);
    await sees(findings, say("“Fingerprint of the secret” is not what this device saw", "“密钥指纹”与本设备此前看到的不一致"));
  }
  await assertAccessible(page);
  await assertFitsScreen(page);
  assert.equal(await verdictOn(forge(truth, [FORGERIES["list, without the buyer"]]), own), RED);
  await sees(findings, say("should be in the list, and is not", "应在列表中，却不在其中"));
  assert.equal(await verdictOn(forge(truth, [FORGERIES["buyer's place"]]), own), RED);
  await sees(findings, say(`but you were told ${truth.entry.place + 100}`, `但告知您的是第 ${truth.entry.place + 100} 位`));

  assert.equal(await verdictOn(forge(truth, [FORGERIES.secret]), own, {}), "notice warn");
  await sees(findings, say("This device saw nothing before the draw", "本设备在抽签前未看到任何数据"));
  assert.equal(await findings.locator(".good").count(), 0);
});

inBothLanguages("after leaving, an honest draw is green and a changed secret is red", async (t, { n, locale, say, press, label }) => {
  const { page } = await enterDraw(t, n, { locale, say });
  await press(page, "leave");
  await answer(page, {}, label("leave"));
  await button(page, label("enterDraw")).waitFor();
  const memory = await page.evaluate(() => ({ ...localStorage }));
  shop.openDraw(n);
  await page.locator(".draw summary").click();
  await soonSees(page, page.locator(".draw form"));
  await page.locator(".draw form button").click();
  await sees(page.locator(".findings .good"), say("The draw holds", "抽签验证通过"));

  await page.goto("/v1/time");
  await page.evaluate((items) => Object.assign(localStorage, items), memory);
  await page.route(`**/v1/sales/${n}/draw`, async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), secret: "another", commitment: digest("another") } });
  });
  await page.goto(`/#/sales/${n}`);
  await page.locator(".findings .bad").first().waitFor();
  await page.locator(".draw form button").click();
  await sees(page.locator(".findings .bad"), say("The draw fails this check", "抽签未通过验证"));
});

test("a draw that the shop withdraws is red", async (t) => {
  const { page } = await enterDraw(t, 3);
  shop.sql("SELECT seckill_drop_sale(3); SELECT seckill_create_sale(3, 'Console', 1)");
  await soonSees(page, page.locator(".findings .bad").getByText("the shop no longer shows it"));
});
