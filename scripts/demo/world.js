// What stands outside the demo's shop: a receiver of its webhooks, which prints what a mailer would
// send, and a pretend Stripe.
//
//     node scripts/demo/world.js STRIPE_PORT RECEIVER_PORT CHECKOUT_URL

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { PretendStripe } from "../../test/checkout/lib/stripe.js";

const [stripePort, receiverPort, checkoutUrl] = process.argv.slice(2);

const NEWS = {
  created: ({ offer, sale_name }) => offer && `has won "${sale_name}"`,
  not_drawn: ({ sale_name }) => `was not drawn for "${sale_name}"`,
  confirmed: ({ amount, currency, sale_name }) => `has paid ${amount} ${currency} for "${sale_name}"`,
  refund_due: ({ amount, currency }) => `is owed ${amount} ${currency}`,
};

const webhook = new Webhook(process.env.SECKILL_WEBHOOK_SECRET);
createServer(async (request, response) => {
  try {
    const { type, data } = webhook.verify(await text(request), request.headers);
    const news = NEWS[type]?.(data);
    if (news) console.log(`  webhook   ${data.buyer_id} ${news}`);
    response.writeHead(204).end();
  } catch {
    response.writeHead(400).end();
  }
}).listen(receiverPort, "127.0.0.1");

const stripe = Object.assign(new PretendStripe(), {
  secretKey: process.env.STRIPE_SECRET_KEY,
  webhookSecret: process.env.STRIPE_WEBHOOK_SECRET,
  noticeUrl: `${checkoutUrl}/notices/stripe`,
  postsByItself: true,
  after(call) {
    const refund = stripe.refunds.at(-1);
    if (call === "POST /v1/refunds") console.log(`  provider  has refunded ${(refund.amount / 100).toFixed(2)} ${refund.currency.toUpperCase()}`);
  },
});
await stripe.start(stripePort);
