// A throwaway database with the real checkout in front, which has only settle access. EDITION=plain
// picks that edition. Runs under scripts/staged.sh.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import pg from "pg";
import { Checkout } from "./checkout.js";

export const SHOP_URL = "https://shop.example/";

function install(host, isSharded) {
  const psql = (database, ...more) => execFileSync("psql", ["-Xq", "--set=ON_ERROR_STOP=1", "-h", host, "-U", "postgres", database, ...more]);
  const shards = isSharded ? ["shard0", "shard1"] : [];
  psql("postgres", "-c", "CREATE ROLE checkout LOGIN", ...shards.flatMap((name) => ["-c", `CREATE DATABASE ${name}`]));
  for (const name of shards) psql(name, "-c", "CREATE EXTENSION seckill");
  if (isSharded) psql("postgres", "-f", "deploy/router.sql", "-v", `shards=${JSON.stringify(shards.map((dbname) => ({ host, dbname })))}`);
  else psql("postgres", ...(process.env.EDITION === "plain" ? ["-f", "build/seckill-plain.sql"] : ["-c", "CREATE EXTENSION seckill"]));
  psql("postgres", "-c", "SELECT seckill_grant('checkout', 'settle')");
}

/** Starts everything before the file's tests. The books must balance after each. */
export function openShop(provider, { isSharded = false } = {}) {
  const host = mkdtempSync(join(tmpdir(), "shop-"));
  const pool = new pg.Pool({ host, user: "postgres", database: "postgres", max: 4 });
  let lastSaleId = 0;

  /** Each row as its columns joined by "|". */
  const sql = async (text, ...values) => (await pool.query({ text, values, rowMode: "array" })).rows.map((row) => row.join("|"));

  const shop = {
    pool,
    sql,

    /** @param {string} settings named arguments of seckill_create_sale(), in SQL */
    async newSale(settings, name = "Kettle", saleId = ++lastSaleId) {
      await sql(`SELECT seckill_create_sale($1, $2, per_buyer => NULL, ${settings})`, saleId, name);
      return saleId;
    },

    async order(saleId, orderId) {
      const [token] = await sql("SELECT seckill_pay_token($1, $2)", saleId, orderId);
      const call = async (name, more = "") => (await sql(`SELECT ${name}($1, $2 ${more})`, saleId, orderId))[0];
      const rows = (text) => sql(text.replace("OURS", "sale_id = $1 AND order_id = $2"), saleId, orderId);
      return {
        saleId, orderId, call,
        link: `${shop.checkout.url}/pay/${saleId}/${orderId}/${token}`,
        state: async () => (await rows("SELECT state FROM seckill.orders WHERE OURS"))[0],
        endsAt: async () => Number((await rows("SELECT extract(epoch FROM expires_at) * 1000 FROM seckill.orders WHERE OURS"))[0]),
        payments: () => rows("SELECT trim_scale(amount), currency, result FROM seckill.payments WHERE OURS ORDER BY received_at"),
        refunds: () => rows("SELECT trim_scale(amount), reason, state FROM seckill.refunds WHERE OURS ORDER BY refund_id"),
        lapse: () => call("seckill_extend", ", now() - interval '1 s'").then(() => sql("SELECT seckill_sweep()")),
      };
    },

    async buy(saleId, buyerId, quantity = 1) {
      const [orderId] = await sql("SELECT order_id FROM seckill_execute($1, $2::text, quantity => $3)", saleId, buyerId, quantity);
      return shop.order(saleId, orderId);
    },

    /** Follows a pay link as a browser would, through any waiting page. Resolves to the provider's address, or else a status. */
    async press(link) {
      const answer = await fetch(link, { redirect: "manual" });
      const [, next] = /url=(.*)/.exec(answer.headers.get("refresh")) ?? [];
      await answer.text();
      return next ? shop.press(new URL(next, link)) : answer.headers.get("location") ?? answer.status;
    },
  };

  before(async () => {
    execFileSync("scripts/cluster.sh", ["start", host, "fsync=off"], { stdio: "inherit" });
    install(host, isSharded && process.env.EDITION !== "plain");
    shop.checkout = await Checkout.before(await provider.start());
    await shop.checkout.start({ CHECKOUT_DATABASE: `postgresql://checkout@/postgres?host=${host}`, CHECKOUT_SHOP_URL: SHOP_URL });
  });
  afterEach(async () => assert.deepEqual(await sql("SELECT * FROM seckill_check()"), []));
  after(async () => {
    await Promise.all([shop.checkout?.kill(), pool.end(), provider.stop()]);
    execFileSync("scripts/cluster.sh", ["stop", host]);
  });
  return shop;
}
