#!/usr/bin/env node
// seckill's checkout: takes payments for held orders and pays out refunds. docs/checkout.md is its manual.
//
// All that matters is in the database or at the provider, so it can be stopped at any moment, and
// several can run side by side.

import { once } from "node:events";
import { alipay } from "./alipay.js";
import { addressSetting, keepDoing, log, messageOf, setting } from "./common.js";
import { Ledger } from "./ledger.js";
import { openPages } from "./pages.js";
import { refundPayer } from "./refunds.js";
import { checkoutServer } from "./server.js";
import { stripe } from "./stripe.js";

/** A bill goes to the first that is set up and takes its currency. */
const PROVIDERS = [alipay, stripe];
const CHORE_PAUSE_MS = 1000;
const EXIT_USAGE = 2;

async function start() {
  const providers = PROVIDERS.flatMap((setUp) => setUp() ?? []);
  if (providers.length === 0) throw new Error("no provider is set up: give STRIPE_SECRET_KEY or ALIPAY_APP_ID");
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(setting("CHECKOUT_LISTEN", "127.0.0.1:8082")) ?? [];
  if (!host) throw new Error("CHECKOUT_LISTEN must be HOST:PORT");

  const shopUrl = addressSetting("CHECKOUT_SHOP_URL");
  const ledger = new Ledger(setting("CHECKOUT_DATABASE", ""), shopUrl);
  const tills = providers.map((provider) => ({ ...provider, ...openPages(provider, ledger) }));
  const server = checkoutServer(tills, ledger, shopUrl);
  await once(server.listen({ host, port: Number(port), backlog: 4096 }), "listening");
  log(`listening on ${host}:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);

  for (const till of tills) {
    keepDoing(`close pages at ${till.name}`, CHORE_PAUSE_MS, till.closeEnded);
    keepDoing(`pay out refunds at ${till.name}`, CHORE_PAUSE_MS, refundPayer(till, ledger));
  }
}

// A container's first process hears only the signals that it asks for.
process.on("SIGTERM", () => process.exit());
await start().catch((error) => {
  log(messageOf(error));
  process.exit(error.syscall ? 1 : EXIT_USAGE);
});
