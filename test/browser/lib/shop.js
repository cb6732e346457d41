// A throwaway shop for a test file: a real cluster and a real gateway, each role with only the
// access that the manual gives it. Runs under scripts/staged.sh.

import { execFileSync, spawn } from "node:child_process";
import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import assert from "node:assert/strict";

export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

// A captcha's question leaves the gateway only as a picture. This reads it over the gateway's
// shoulder: the role's search_path finds the wrapper first, and the wrapper calls the real thing.
const SET_UP = `
  CREATE EXTENSION seckill;
  CREATE ROLE gateway LOGIN;
  CREATE ROLE operator LOGIN;
  SELECT seckill_grant('gateway', 'sell'), seckill_grant('gateway', 'accounts'), seckill_grant('operator', 'manage');

  CREATE SCHEMA gateway AUTHORIZATION gateway;
  SET ROLE gateway;
  CREATE TABLE gateway.questions (id serial, question text);
  CREATE FUNCTION gateway.seckill_challenge(bigint, text, OUT result text, OUT challenge text, OUT question text)
  LANGUAGE sql AS $$
    WITH asked AS (SELECT result, challenge, question FROM public.seckill_challenge($1, $2)),
         noted AS (INSERT INTO gateway.questions (question) SELECT question FROM asked)
    SELECT * FROM asked
  $$`;

/** Waits until the function returns the expected value. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!isDeepStrictEqual(await read(), expected)) {
    if (Date.now() > deadline) return assert.deepEqual(await read(), expected);
    await sleep(50);
  }
}

/** Resolves to the two addresses, once the gateway has logged them. */
function addressesOf(gateway) {
  const addresses = {};
  return new Promise((resolve, reject) => {
    gateway.on("exit", (status) => reject(new Error(`the gateway exited with status ${status}`)));
    createInterface({ input: gateway.stderr }).on("line", (line) => {
      console.error(line);
      const [, who, address] = /listening for (\w+) on (\S+)/.exec(line) ?? [];
      if (who) addresses[who] = address;
      if (addresses.buyers && addresses.operators) resolve(addresses);
    });
  });
}

/** The ids of a process's children. */
function childrenOf(parent) {
  return readdirSync("/proc").filter(Number).map(Number).filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/status`, "utf8").includes(`\nPPid:\t${parent}\n`);
    } catch {
      return false;
    }
  });
}

export class Shop {
  #directory = mkdtempSync(join(tmpdir(), "shop-"));
  #pidFile = join(this.#directory, "data", "postmaster.pid");
  #jwtSecret = randomBytes(32).toString("hex");
  #gateway;
  adminToken = randomBytes(32).toString("base64");

  /** @param {string[]} options for the gateway */
  async start(...options) {
    execFileSync("scripts/cluster.sh", ["start", this.#directory, "fsync=off"], { stdio: "inherit" });
    this.sql(SET_UP);
    await this.restartGateway(...options);
  }

  async restartGateway(...options) {
    await this.#stopGateway();
    this.#gateway = spawn("build/seckill-gateway", [
      "--database", this.#connectAs("gateway"), "--admin-database", this.#connectAs("operator"),
      "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--rate-limit", "0",
      "--request-timeout-ms", `${PATIENCE_MS}`, "--client-timeout-ms", `${PATIENCE_MS}`, ...options,
    ], {
      env: { ...process.env, SECKILL_JWT_SECRET: this.#jwtSecret, SECKILL_ADMIN_TOKEN: this.adminToken },
      stdio: ["ignore", "ignore", "pipe"],
    });
    ({ buyers: this.url, operators: this.adminUrl } = await addressesOf(this.#gateway));
    await this.#untilReady();
  }

  #untilReady() {
    return eventually(async () => (await fetch(`${this.adminUrl}/ready`)).status, 200);
  }

  stopDatabase() {
    execFileSync("pg_ctl", ["stop", "--silent", "-m", "fast", "-D", join(this.#directory, "data")]);
  }

  /** Starts it again, unless it is running, and waits until the gateway has found it. */
  async startDatabase() {
    const log = join(this.#directory, "server.log");
    if (!existsSync(this.#pidFile)) execFileSync("pg_ctl", ["start", "--silent", "-D", join(this.#directory, "data"), "-l", log], { stdio: "inherit" });
    await this.#untilReady();
  }

  /** Freezes every process of the cluster, with its connections open. Returns what thaws them. */
  hangDatabase() {
    const postmaster = parseInt(readFileSync(this.#pidFile, "utf8"));
    process.kill(postmaster, "SIGSTOP");
    const children = childrenOf(postmaster);
    children.forEach((pid) => process.kill(pid, "SIGSTOP"));
    const frozen = [...children, postmaster];
    return () => frozen.splice(0).forEach((pid) => process.kill(pid, "SIGCONT"));
  }

  async #stopGateway() {
    if (this.#gateway?.kill("SIGKILL")) await once(this.#gateway, "exit");
  }

  async stop() {
    await this.#stopGateway();
    execFileSync("scripts/cluster.sh", ["stop", this.#directory]);
  }

  #connectAs(role) {
    return `host=${this.#directory} user=${role} dbname=postgres`;
  }

  /** Runs SQL as the superuser, with :'name' for each variable. Columns are joined by "|". */
  sql(text, variables = {}) {
    const settings = Object.entries({ ON_ERROR_STOP: 1, ...variables }).map(([name, value]) => `--set=${name}=${value}`);
    return execFileSync("psql", ["-XAtq", ...settings, this.#connectAs("postgres")], { input: text, encoding: "utf8" }).trim();
  }

  /** @param {string} settings named arguments of seckill_create_sale(), in SQL */
  createSale(saleId, name, settings) {
    this.sql(`SELECT seckill_create_sale(${saleId}, :'name', ${settings})`, { name });
  }

  /** A group whose members have the ids after its own. Each is [name, settings]. */
  createGroup(id, name, settings, members) {
    this.sql(`SELECT seckill_create_group(${id}, :'name', ${settings})`, { name });
    members.forEach(([member, own], i) => this.createSale(id + 1 + i, member, `${own}, group_id => ${id}`));
  }

  /** Brings a draw's opening forward to now. Its terms are fixed, so this writes to the tables. */
  openDraw(saleId) {
    this.sql(`WITH opened AS (UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = ${saleId})
              UPDATE seckill.draw_data SET due_at = now() WHERE line_id = ${saleId};
              SELECT seckill_sweep()`);
  }

  /** The sale's orders, oldest first, each as its columns joined by "|". */
  orders(saleId, columns = "buyer_id, quantity, state") {
    return this.sql(`SELECT ${columns} FROM seckill.orders WHERE sale_id = ${saleId} ORDER BY created_at, order_id`).split("\n").filter(Boolean);
  }

  /** The answer to the latest captcha. */
  captchaAnswer() {
    return this.sql("SELECT 'SELECT ' || question FROM gateway.questions WHERE question IS NOT NULL ORDER BY id DESC LIMIT 1 \\gexec");
  }

  /** What the shop's own sign-in would issue. */
  jwt(buyerId) {
    const parts = [{ alg: "HS256", typ: "JWT" }, { sub: buyerId, exp: Math.floor(Date.now() / 1000) + 3600 }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${createHmac("sha256", this.#jwtSecret).update(signed).digest("base64url")}`;
  }
}
