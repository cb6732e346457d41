// The served OpenAPI file against the real gateway: every operation, in success and in refusal.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { Contract } from "./lib/contract.js";
import { eventually, Shop } from "./lib/shop.js";

const shop = new Shop();
const document = JSON.parse(readFileSync("gateway/web/openapi.json", "utf8"));
const api = new Contract(document, shop);
const admin = { Authorization: `Bearer ${shop.adminToken}` };
const buyer = (id) => ({ Authorization: `Bearer ${shop.jwt(id)}` });
const cookieOf = (reply) => ({ Cookie: reply.headers.get("Set-Cookie").split(";")[0] });

before(() => shop.start("--accounts", "--checkout-url", "https://shop.example/pay/{order_id}"));
after(() => shop.stop());

/** Creates a sale, and returns a function that calls an operation about it. */
async function saleWith(sale_id, settings) {
  await api.expect(201, "createSale", { as: admin, body: { sale_id, name: "Kettle", stock: 10, ...settings } });
  return async (status, operationId, as, more) => (await api.expect(status, operationId, { as, sale_id, ...more })).body;
}

test("the gateway serves this file, its pages and its health", async () => {
  assert.deepEqual((await api.expect(200, "showOpenApi")).body, document);
  for (const name of ["showPage", "showTime", "showConfig", "showLiveness", "showReadiness", "showMetrics"]) await api.expect(200, name);
});

test("the file has exactly the routes of the gateway's tables", () => {
  const shapeOf = (method, path) => `${method} ${path.replace(/\{\w+\}/g, "{}")}`;
  const routed = [...readFileSync("gateway/routes.c", "utf8").matchAll(/\{"([A-Z]+)",\s*"(\/[^"]*)"/g)].map(([, method, path]) => shapeOf(method, path));
  const staticFiles = ["GET /", "GET /v1/openapi.json"];
  assert.deepEqual(api.operations.map(({ method, path }) => shapeOf(method, path)).sort(), [...new Set([...routed, ...staticFiles])].sort());
});

test("the manual names every route", () => {
  const manual = ["http", "seats", "accounts", "payments", "admin", "webhooks", "gateway"].map((page) => readFileSync(`docs/${page}.md`, "utf8")).join("");
  const shapeOf = (text) => text.replace(/\{\w+\}/g, "{}");
  const named = [...shapeOf(manual).matchAll(/`(?:[A-Z]+ )?(\/[\w./{}]*)[`?]/g)].map(([, path]) => path);
  const unnamed = api.operations.map(({ path }) => shapeOf(path)).filter((path) => !named.includes(path) && !named.includes(path.replace("/v1/admin", "")));
  assert.deepEqual(unnamed, []);
});

test("the catalogue, with every setting set and with none", async () => {
  await saleWith("9007199254740993", {});
  const call = await saleWith("1", {
    starts_at: "2020-01-01T00:00:00+01:00", ends_at: "2099-01-01T00:00:00Z", per_buyer: null, hold: 0.5, gate: "token", max_attempts: 3,
    attempt_window: 60, price: "19.90", currency: "EUR", details: { description: "Boils." }, token_ttl: 30,
  });
  assert.equal((await api.expect(200, "listSales", { limit: 1 })).body.next, "1");
  assert.equal((await api.expect(200, "listSales", { after: "1" })).body.sales[0].sale_id, "9007199254740993");
  assert.equal((await call(200, "showSale")).price, "19.90");
  await api.expect(400, "listSales", { limit: 0 });
  await api.expect(400, "showSale", { sale_id: "kettle" });
  for (const [name, values] of [["listSales"], ["showSale", { sale_id: "1" }], ["showPage"], ["showOpenApi"]]) {
    const { headers } = await api.expect(200, name, values);
    await api.expect(304, name, { ...values, as: { "If-None-Match": headers.get("ETag") } });
  }
});

test("purchases, their refusals and their orders", async () => {
  const call = await saleWith("2", { stock: 2, hold: 600, price: "5", currency: "USD" });
  const [ada, bob] = [buyer("ada"), buyer("bob")];
  const { order_id } = await call(201, "buy", ada, { "Idempotency-Key": "k", body: { quantity: 1 } });
  await call(200, "buy", ada, { "Idempotency-Key": "k" });
  await call(422, "buy", ada, { "Idempotency-Key": "k", body: { quantity: 2 } });
  assert.equal((await call(409, "buy", ada)).order_id, order_id);
  await call(400, "buy", bob, { body: { quantity: 0 } });
  const paid = { order_id: (await call(201, "buy", bob)).order_id };
  assert.equal((await call(409, "buy", buyer("cy"))).result, "sold_out");

  assert.equal((await call(200, "listOwnOrders", ada)).orders.length, 1);
  await call(200, "showOwnOrder", ada, { order_id });
  await call(404, "showOwnOrder", bob, { order_id });
  await call(200, "confirmOrder", admin, { ...paid, body: { payment_ref: "bank-1" } });
  await call(200, "showOwnOrder", bob, paid);
  await call(409, "releaseOrder", bob, paid);
  await call(200, "releaseOrder", ada, { order_id });
  await call(200, "cancelOrder", admin, { ...paid, body: { restock: false } });
  assert.equal((await call(200, "listOrders", admin, { state: "cancelled", sort: "newest", limit: 1 })).orders[0].buyer_id, "bob");
  assert.match(await call(200, "exportOrders", admin), /bank-1/);
  assert.equal((await call(200, "showSaleStats", admin)).calls.ok, 2);
});

test("baskets and the price guard", async () => {
  const call = await saleWith("70", { hold: 600, price: "5", currency: "USD" });
  await saleWith("71", { stock: 1 });
  const checkout = async (status, name, ...lines) =>
    (await api.expect(status, "buyBasket", { as: buyer(name), "Idempotency-Key": "k", body: { lines } })).body;
  const lines = [{ sale_id: "70", quantity: 1, max_price: "5" }, { sale_id: "71" }];
  assert.equal((await checkout(201, "ada", ...lines)).basket_id, (await checkout(200, "ada", ...lines)).basket_id);
  await checkout(422, "ada", lines[0]);
  await checkout(400, "bob");
  assert.deepEqual((await checkout(409, "bob", ...lines)).lines.map((line) => line.result), ["not_bought", "sold_out"]);
  assert.equal((await call(409, "buy", buyer("bob"), { body: { max_price: "4.99" } })).result, "price_changed");
  await call(201, "buy", buyer("bob"), { body: { max_price: "5" } });
  assert.equal((await call(409, "enter", buyer("cy"))).result, "no_line");
});

test("queued purchases", async () => {
  const call = await saleWith("3", { stock: 1 });
  for (const [name, outcome] of [["ada", 200], ["bob", 409]]) {
    const as = buyer(name);
    await call(202, "buy", as, { "Idempotency-Key": "a key/1", Prefer: "respond-async" });
    await eventually(async () => (await api.send("pollPurchase", { as, sale_id: "3", key: "a key/1" })).status, outcome);
    assert.equal((await call(404, "pollPurchase", as, { key: "another" })).result, "resend");
  }
});

test("the gates", async () => {
  const call = await saleWith("4", { gate: "captcha" });
  const ada = buyer("ada");
  await call(403, "buy", ada);
  await call(403, "createToken", ada, { body: { challenge: (await call(200, "createChallenge", ada)).challenge, answer: "99999" } });
  const { challenge } = await call(200, "createChallenge", ada);
  const { token } = await call(200, "createToken", ada, { body: { challenge, answer: shop.captchaAnswer() } });
  await call(201, "buy", ada, { body: { token } });

  await call(200, "alterSale", admin, { body: { max_attempts: 1, attempt_window: 3600 } });
  for (const name of ["createChallenge", "buy"]) {
    await eventually(async () => (await api.send(name, { as: buyer("bot"), sale_id: "4" })).status, 429);
  }
  await call(200, "pause", admin);
  for (const name of ["createChallenge", "createToken"]) await call(409, name, buyer("bob"));
});

test("accounts and sessions", async () => {
  const body = { login: "ada@example.com", password: "correct horse" };
  await api.expect(201, "register", { body });
  await api.expect(409, "register", { body });
  await api.expect(400, "register", { body: { ...body, login: "ada" } });
  await api.expect(401, "signIn", { body: { ...body, password: "wrong horse" } });
  const as = cookieOf(await api.expect(201, "signIn", { body }));
  await api.expect(200, "showSession", { as });
  await api.expect(200, "showSession", { as: buyer("bob") });
  await api.expect(403, "changePassword", { as, body: { password: "wrong horse", new_password: "battery staple" } });
  await api.expect(400, "changePassword", { as, body: { password: body.password, new_password: "short" } });
  const changed = await api.expect(204, "changePassword", { as, body: { password: body.password, new_password: "battery staple" } });
  await api.expect(204, "signOut", { as: cookieOf(changed) });
});

test("the operator's controls", async () => {
  const call = await saleWith("5", { hold: 600 });
  await api.expect(409, "createSale", { as: admin, body: { sale_id: "5", name: "Again", stock: 1 } });
  await api.expect(400, "createSale", { as: admin, body: { sale_id: "6", name: "Vague", stock: 1, starts_at: "2030-01-01T00:00:00" } });
  await call(200, "alterSale", admin, { body: { starts_at: null, per_buyer: null } });
  await call(400, "alterSale", admin, { body: { stock: 1 } });
  await call(200, "restock", admin, { body: { delta: 5 } });
  await call(409, "restock", admin, { body: { delta: -99 } });
  await call(400, "restock", admin, { body: {} });
  const { order_id } = await call(201, "buy", buyer("ada"));
  for (const name of ["pause", "resume", "close", "inspectSale", "checkSale", "listChanges", "showReport", "exportReport"]) await call(200, name, admin);
  await api.expect(200, "showHealth", { as: admin });
  for (const name of ["listAllSales", "showGatewayStats"]) await api.expect(200, name, { as: admin });
  await call(409, "dropSale", admin);
  await call(200, "cancelOrder", admin, { order_id });
  await call(204, "dropSale", admin);
});

test("controls that are out of date", async () => {
  const call = await saleWith("8", { hold: 600 });
  const { version } = await call(200, "inspectSale", admin);
  await call(200, "alterSale", admin, { "If-Match": `"${version}"`, body: { merge_details: { description: "Boils." } } });
  for (const name of ["alterSale", "pause", "dropSale"]) await call(412, name, admin, { "If-Match": `"${version}"` });
  await call(412, "dropSale", admin, { if_state: "scheduled", if_held: 0, if_sold: 0 });
  await call(200, "restock", admin, { "Idempotency-Key": "lorry", body: { delta: 1 } });
  const { order_id } = await call(201, "buy", buyer("ada"));
  await call(412, "cancelOrder", admin, { order_id, body: { if_state: "confirmed" } });
});

test("payments, refunds and a free order", async () => {
  const call = await saleWith("1200", { hold: 60, price: "10" });
  const { order_id } = await call(201, "buy", buyer("ada"));
  await call(409, "claimOrder", buyer("ada"), { order_id });
  await call(200, "extendHold", admin, { order_id, body: { expires_at: "2099-01-01T00:00:00Z" } });
  await call(200, "confirmOrder", admin, { order_id, body: { payment_ref: "card-1", amount: "12", currency: "EUR" } });
  await call(200, "recordRefund", admin, { order_id, body: { payment_ref: "card-1", refund_ref: "r-1", amount: "2" } });
  const [{ refund_id }] = (await call(200, "showOrder", admin, { order_id })).refunds;
  await api.expect(200, "markRefundFailed", { as: admin, refund_id, body: { refund_ref: "r-1" } });
  await api.expect(200, "markRefundDone", { as: admin, refund_id, body: { refund_ref: "r-2" } });
  for (const name of ["listPayments", "listRefunds"]) await call(200, name, admin);

  const free = await saleWith("1201", { hold: 60, price: "0" });
  await free(200, "claimOrder", buyer("ada"), { order_id: (await free(201, "buy", buyer("ada"))).order_id });
});

test("groups, with a cap and without, and returns", async () => {
  await api.expect(201, "createGroup", { as: admin, body: { group_id: "20", name: "Runner", stock: 5, per_buyer: 2 } });
  await api.expect(201, "createGroup", { as: admin, body: { group_id: "30", name: "Concert" } });
  const call = await saleWith("21", { group_id: "20" });
  const { order_id } = await call(201, "buy", buyer("eve"));
  for (const group_id of ["20", "30"]) {
    await api.expect(200, "showGroup", { group_id });
    await api.expect(200, "inspectGroup", { as: admin, group_id });
    for (const name of ["showSaleStats", "resume"]) await api.expect(200, name, { as: admin, sale_id: group_id });
  }
  assert.equal((await api.expect(200, "listSales", { state: ["open", "scheduled"], group_id: "20", sort: "starts_at" })).body.groups.length, 1);
  assert.equal((await api.expect(200, "listGroups", { as: admin, q: "run" })).body.groups.length, 1);
  await call(200, "returnUnits", admin, { order_id, body: { quantity: 1, return_ref: "parcel-1" } });
  await call(409, "returnUnits", admin, { order_id, body: { quantity: 1, return_ref: "parcel-2" } });
  assert.equal((await api.expect(200, "listAllOwnOrders", { as: buyer("eve") })).body.orders[0].returned, 1);
  await api.expect(200, "listOrdersOfBuyer", { as: admin, buyer_id: "eve" });
  await api.expect(200, "forgetBuyer", { as: admin, body: { buyer_id: "eve" } });
});

test("a draw", async () => {
  const call = await saleWith("50", { allocation: "draw", beacon: "round 7", hold: 600, pace: 60, starts_at: "2099-01-01T00:00:00Z" });
  const ada = buyer("ada");
  assert.equal((await call(200, "enter", ada, { body: { quantity: 1 } })).place, null);
  for (const name of ["inspectDraw", "listEntries"]) await call(200, name, admin);
  await call(409, "draw", admin, { body: { beacon_value: "abc" } });
  await call(409, "alterSale", admin, { body: { beacon: "round 8" } });
  shop.openDraw(50);
  await call(200, "draw", admin, { body: { beacon_value: "abc" } });
  for (const name of ["showDraw", "listTickets"]) await call(200, name);
  await eventually(async () => (await call(200, "showEntry", ada)).entries[0].order?.state, "held");
  assert.equal((await api.expect(200, "listOwnEntries", { as: ada })).body.entries.length, 1);
  await call(200, "leave", ada);
});

test("a presale, loaded from a spreadsheet", async () => {
  const csv = "sale_id,name,stock,invite_only\n60,Kettle,5,true\n";
  await api.expect(200, "readSheet", { as: admin, body: csv });
  await api.expect(200, "importSales", { as: admin, check: true, body: csv });
  await api.expect(201, "importSales", { as: admin, time_zone: "Europe/Berlin", body: csv });
  assert.equal((await api.expect(409, "importSales", { as: admin, body: csv })).body.row, 2);
  const call = async (status, name, as, body) => (await api.expect(status, name, { as, sale_id: "60", body })).body;
  for (const name of ["invite", "uninvite"]) await call(200, name, admin, { buyer_ids: ["bob"] });
  await call(200, "removeCodes", admin, { codes: ["leaked"] });
  await call(200, "addCodes", admin, { codes: ["VIP"], uses: 1 });
  await call(200, "redeem", buyer("ada"), { code: "vip" });
  await call(409, "redeem", buyer("bob"), { code: "vip" });
  await call(403, "redeem", buyer("bob"), { code: "guess" });
  assert.equal((await call(403, "buy", buyer("bob"))).result, "not_invited");
  assert.ok((await call(200, "showEntry", buyer("ada"))).invitation);
  for (const name of ["showPresale", "listInvitations", "listCodes"]) await call(200, name, admin);
  await call(200, "removeEntry", admin, { buyer_id: "ada" });
  assert.equal((await api.expect(200, "search", { as: admin, q: "ada" })).body.buyers[0].invitations[0].sale_name, "Kettle");
});

test("seats and vouchers", async () => {
  const call = await saleWith("1400", { stock: 0, hold: 600 });
  await call(200, "addSeats", admin, { body: { seats: [{ label: "A1", row: "A", position: 1 }, { label: "A2" }] } });
  await call(200, "loadPlan", admin, { body: "label,row,position\nB1,B,1\n" });
  await call(400, "loadPlan", admin, { body: "label,row,position\nB2,B,1\n" });
  for (const name of ["showPlan", "showFreeSeats", "adminShowPlan", "adminShowFreeSeats", "exportUnits"]) await call(200, name, admin);
  const book = (status, id) => api.expect(status, "book", { as: buyer(id), "Idempotency-Key": "booking", body: { seats: [{ sale_id: "1400", seat: "A1" }] } });
  const [{ order_id }] = (await book(201, "ada")).body.lines;
  await book(409, "bob");
  await call(200, "changeSeats", buyer("ada"), { order_id, body: { seats: ["B1"] } });
  await call(200, "reseat", admin, { order_id, body: { seats: ["A2"] } });
  assert.deepEqual((await call(200, "findUnit", admin, { body: { label: "A2" } })).order.units, ["A2"]);
  await call(409, "removeUnits", admin, { body: { labels: ["A2"] } });
  await call(200, "removeUnits", admin, { body: { labels: ["A1"] } });
  await (await saleWith("1401", { stock: 0 }))(200, "addVouchers", admin, { body: { vouchers: ["K1"] } });
});

test("a cross-site post and an oversized body are refused as documented", async () => {
  const call = await saleWith("7", {});
  const forged = { Cookie: `seckill_session=${shop.jwt("ada")}`, Origin: "https://elsewhere.example" };
  for (const name of ["buy", "createToken"]) {
    assert.equal((await call(403, name, forged)).code, "cross_site");
    await call(413, name, buyer("ada"), { body: { token: "x".repeat(10_000) } });
  }
});

test("webhooks that fail", async () => {
  assert.equal((await api.expect(200, "listDeliveries", { as: admin })).body.waiting, null);
  const call = await saleWith("1300", { hold: 600 });
  shop.sql(`SELECT seckill_deliver(); SELECT seckill_confirm(1300, order_id) FROM seckill_execute(1300, 'ada');
            SELECT seckill_deliver(jsonb_agg(to_jsonb(d) || '{"error": "No"}')) FROM seckill_deliver() d`);
  const [failing, blocked] = (await api.expect(200, "listDeliveries", { as: admin })).body.deliveries;
  await api.expect(200, "retryDeliveries", { as: admin });
  await call(409, "retryDelivery", admin, { event_id: blocked.event_id });
  for (const name of ["retryDelivery", "skipDelivery"]) await call(200, name, admin, { event_id: failing.event_id });
});

test("every operation refuses a stranger and a missing sale as documented", async () => {
  const bodies = {
    book: { seats: [{ sale_id: "404" }] }, changeSeats: { seats: ["A1"] }, reseat: { seats: ["A1"] }, addSeats: { seats: [] }, loadPlan: "label\nA1\n",
    addVouchers: { vouchers: [] }, removeUnits: { labels: [] }, findUnit: { label: "A1" },
    extendHold: { expires_at: "2099-01-01T00:00:00Z" }, recordRefund: { payment_ref: "p", refund_ref: "r", amount: "1" },
    markRefundDone: { refund_ref: "r" }, markRefundFailed: { refund_ref: "r" },
    buyBasket: { lines: [{ sale_id: "404" }] }, restock: { delta: 1 }, returnUnits: { quantity: 1, return_ref: "r" },
    redeem: { code: "c" }, invite: { buyer_ids: ["b"] }, uninvite: { buyer_ids: ["b"] }, addCodes: { codes: ["c"] }, removeCodes: { codes: ["c"] },
    removeEntry: { buyer_id: "b" },
  };
  for (const { operationId, parameters, security, responses, isAdmin } of api.operations) {
    const missing = Object.fromEntries(parameters.filter((each) => each.in === "path").map(({ name }) => [name, "404"]));
    if (security.length > 0) await api.expect(401, operationId, missing);
    const body = bodies[operationId];
    if (responses[404]) await api.expect(404, operationId, { ...missing, body, as: isAdmin ? admin : buyer("ada") });
  }
});

test("every operation has been seen to succeed", () => {
  const succeeded = new Set([...api.seen].filter((each) => / 2\d\d$/.test(each)).map((each) => each.split(" ")[0]));
  assert.deepEqual(api.operations.map((each) => each.operationId).filter((name) => !succeeded.has(name)), []);
});

test("a buyer who asks too often is refused as documented", async () => {
  await shop.restartGateway("--rate-limit", "1");
  const burst = () => Promise.all(Array.from({ length: 10 }, () => api.send("buy", { as: buyer("flood"), sale_id: "7" })));
  await eventually(async () => (await burst()).some(({ status }) => status === 429), true);
});

test("a commit that hangs, and then a database that is away, are answered as documented", async () => {
  await shop.restartGateway("--request-timeout-ms", "1000");
  let buyers = 0;
  const statusOf = async (name) => (await api.send(name, { as: buyer(`late-${++buyers}`), sale_id: "7" })).status;
  shop.sql(`SELECT seckill_restock(7, 10000);
            ALTER SYSTEM SET synchronous_standby_names = 'absent'; SELECT pg_reload_conf()`);
  await eventually(() => statusOf("buy"), 504);

  shop.sql(`SET synchronous_commit = local; ALTER ROLE gateway NOLOGIN;
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'gateway'`);
  for (const name of ["buy", "listOwnOrders"]) await eventually(() => statusOf(name), 503);
  await eventually(async () => (await api.send("showReadiness")).status, 503);
});
