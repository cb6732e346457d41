// The addresses of the shop's own pages, from the gateway's options.

import { session } from "./session.js";

const RETURN_TO = "{return_to}";

/** @param {string} address */
const withWayBack = (address) => address.replaceAll(RETURN_TO, encodeURIComponent(location.href));

/** A sign-in page always learns the way back: where the address says, or else as `return_to`. */
export function signInAddress() {
  const address = session.config.sign_in_url;
  if (!address) return undefined;
  if (address.includes(RETURN_TO)) return withWayBack(address);
  const url = new URL(address, location.href);
  url.search += `${url.search && "&"}return_to=${encodeURIComponent(location.href)}`;
  return url.href;
}

/** @param {Order} order */
export function checkoutAddress(order) {
  const address = session.config.checkout_url;
  const valueOf = (/** @type {string} */ _, /** @type {"sale_id" | "order_id" | "pay_token"} */ name) => order[name] ?? "";
  return address && withWayBack(address.replace(/\{(sale_id|order_id|pay_token)\}/g, valueOf));
}
