// The whole journey as it is deployed: behind deploy/nginx.conf with TLS, with a picture and a
// sign-in that are the shop's own, and deploy/checkout/ in front of a pretend provider.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { PretendAlipay } from "../checkout/lib/alipay.js";
import { Checkout, freePort } from "../checkout/lib/checkout.js";
import { demand } from "../checkout/lib/provider.js";
import { PretendStripe } from "../checkout/lib/stripe.js";
import { assertAccessible, button, openShop, sees } from "./lib/browser.js";
import { eventually } from "./lib/shop.js";
import { payLink, register, soonSees } from "./lib/storefront.js";

const { shop, newPage } = openShop();

/** Runs a server until the end of the test, and resolves once it listens. */
async function serve(t, port, [command, ...commandArguments], env) {
  const child = spawn(command, commandArguments, { stdio: ["ignore", "ignore", "inherit"], env: { ...process.env, ...env } });
  t.after(() => child.kill() && once(child, "exit"));
  await eventually(() => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
  }, true);
}

/** The shop's own site: a picture, and a sign-in that sets the JWT and sends the buyer back. */
async function startShopSite(t, directory) {
  const tls = { cert: readFileSync(join(directory, "fullchain.pem")), key: readFileSync(join(directory, "privkey.pem")) };
  const server = createServer(tls, (request, response) => {
    const wayBack = new URL(request.url, "https://127.0.0.1").searchParams.get("next");
    if (wayBack) response.writeHead(303, { Location: wayBack, "Set-Cookie": `seckill_session=${shop.jwt("ada")}; Secure; HttpOnly; Path=/` }).end();
    else response.writeHead(200, { "Content-Type": "image/svg+xml" }).end('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>');
  }).listen(0, "127.0.0.1");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, "listening");
  return `https://127.0.0.1:${server.address().port}`;
}

async function startNginx(t, directory) {
  const port = await freePort();
  const settings = readFileSync("deploy/nginx.conf", "utf8")
    .replaceAll(/10\.0\.0\.\d+:8080/g, new URL(shop.url).host)
    .replace("listen 80;", `listen 127.0.0.1:${await freePort()};`)
    .replace(/^( *listen) 443/m, `$1 127.0.0.1:${port}`)
    .replaceAll(/\/etc\/ssl\/seckill|\/var\/lib\/nginx/g, directory);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ");
  writeFileSync(join(directory, "nginx.conf"), `daemon off; pid nginx.pid; error_log stderr; events {} http { access_log off; ${temporary}\n${settings} }`);
  await serve(t, port, ["nginx", "-e", "stderr", "-c", "nginx.conf", "-p", directory], { PATH: `${process.env.PATH}:/usr/sbin` });
  return `https://127.0.0.1:${port}`;
}

/** Deploys everything, and opens the page of a new sale. */
async function deploy(t, saleId, provider, ...options) {
  const directory = mkdtempSync(join(tmpdir(), "proxy-"));
  execFileSync("openssl", ["req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=127.0.0.1",
    "-out", "fullchain.pem", "-keyout", "privkey.pem"], { cwd: directory, stdio: "ignore" });
  const shopSite = await startShopSite(t, directory);
  const checkout = await Checkout.before(await provider.start());
  provider.postsByItself = true;
  t.after(() => Promise.all([checkout.kill(), provider.stop()]));
  await shop.restartGateway("--trusted-proxies", "127.0.0.1", "--sign-in-url", `${shopSite}/sign-in?next={return_to}`,
    "--checkout-url", checkout.template, ...options);
  const baseURL = await startNginx(t, directory);
  shop.sql(`CREATE ROLE checkout${saleId} LOGIN; SELECT seckill_grant('checkout${saleId}', 'settle')`);
  await checkout.start({ PGHOST: shop.sql("SHOW unix_socket_directories"), PGUSER: `checkout${saleId}`, PGDATABASE: "postgres", CHECKOUT_SHOP_URL: baseURL });

  shop.createSale(saleId, "Kettle", `stock => 5, hold => '10 minutes', price => 19.90, currency => 'CNY', details => '{"picture": "${shopSite}/kettle.svg"}'`);
  const page = await newPage(t, { baseURL, ignoreHTTPSErrors: true });
  await page.goto(`/#/sales/${saleId}`);
  return page;
}

async function buyAndPay(page, saleId) {
  await button(page, "Buy now").click();
  await payLink(page).click();
  await button(page, "Pretend to pay 19.90 CNY").click();
  await button(page, "Pretend to pay 19.90 CNY").waitFor({ state: "detached" });
  await page.getByRole("heading", { name: "Kettle" }).waitFor();
  await soonSees(page, page.locator(".order").getByText(/^Paid$/));
  assert.match(page.url(), new RegExp(`^https:.*/#/sales/${saleId}$`));
  assert.deepEqual(shop.orders(saleId, "state"), ["confirmed"]);
}

test("the shop's own buyer sees its picture, signs in there, comes back, buys and pays with Stripe", async (t) => {
  const page = await deploy(t, 1, new PretendStripe());
  await eventually(() => page.locator("main img").evaluate((image) => image.naturalWidth), 40);
  await button(page, "Sign in to buy").click();
  await buyAndPay(page, 1);
  assert.deepEqual(shop.orders(1, "buyer_id"), ["ada"]);
});

test("a built-in account gets a Secure cookie, buys and pays with Alipay", async (t) => {
  const page = await deploy(t, 2, new PretendAlipay(), "--accounts");
  await button(page, "Sign in to buy").click();
  await register(page, "ada@example.com");
  const [{ secure, httpOnly, sameSite }] = await page.context().cookies();
  assert.deepEqual({ secure, httpOnly, sameSite }, { secure: true, httpOnly: true, sameSite: "Lax" });
  await buyAndPay(page, 2);
});

test("a buyer waits for a busy provider and gets through, and their old link then leads back to the shop", async (t) => {
  const stripe = new PretendStripe();
  const page = await deploy(t, 3, stripe);
  let isBusy = true;
  stripe.before = (call) => demand(!isBusy || call !== "POST /v1/checkout/sessions", "rate_limit", 429);
  await button(page, "Sign in to buy").click();
  await button(page, "Buy now").click();
  const link = await payLink(page).getAttribute("href");
  const waitingPage = page.waitForResponse((response) => response.status() === 202);
  await payLink(page).click({ noWaitAfter: true });
  await waitingPage;
  isBusy = false;
  await button(page, "Pretend to pay 19.90 CNY").click();
  await eventually(() => shop.orders(3, "state"), ["confirmed"]);

  await page.goto(link);
  await sees(page, "This order is not waiting for payment.");
  await assertAccessible(page);
  await page.getByRole("link", { name: "Back to the shop" }).click();
  await page.getByRole("heading", { name: "Kettle" }).waitFor();
});
