// The server's time. The device's clock is never read: it may be wrong, or set forward on purpose.

import { repeat } from "/common/timing.js";
import { load } from "./load.js";

const RESET_MS = 60_000;
export const TICK_MS = 100;

let offsetMs = 0;

/** Milliseconds since 1970. */
export const serverNow = () => performance.now() + offsetMs;

/**
 * An answer is already old when it arrives, so this clock can run late but never early: when the
 * countdown reaches zero, the sale is open.
 */
async function measureOffset() {
  const reply = await load("/v1/time");
  return reply.ok ? Date.parse(reply.body.now) - performance.now() : offsetMs;
}

async function setClock() {
  offsetMs = Math.max(await measureOffset(), await measureOffset());
}

/** Resolves once the clock is set. */
export function startClock() {
  // performance.now() stands still while a device sleeps.
  document.addEventListener("visibilitychange", () => document.hidden || setClock());
  return new Promise((resolve) => repeat(() => setClock().then(resolve), RESET_MS));
}

/**
 * The sale's state at this instant, which the last poll may be a few seconds behind.
 * @param {Sale} sale
 * @returns {SaleState}
 */
export function stateNow(sale) {
  if (sale.ends_at && Date.parse(sale.ends_at) <= serverNow()) return "ended";
  const isDue = sale.state === "scheduled" && sale.starts_at && Date.parse(sale.starts_at) <= serverNow();
  if (isDue) return sale.paused ? "paused" : "open";
  return sale.state;
}

/** @param {string | null} [time] */
export const isToCome = (time) => Date.parse(time ?? "") > serverNow();

/**
 * A hold is shown as expired as soon as its time is up, a moment before the database says so.
 * @param {Order} order
 * @returns {Order}
 */
export const asOfNow = (order) => (order.state === "held" && order.expires_at && !isToCome(order.expires_at) ? { ...order, state: "expired" } : order);

/**
 * When the sale opens, if that is still to come. A sale can be paused before it has opened.
 * @param {Sale} sale
 */
export const comingStart = (sale) => (isToCome(sale.starts_at) ? sale.starts_at : null);

/**
 * Days, hours, minutes and seconds, rounded up so that zero shows only when the time has come.
 * @param {string} time
 */
export function timeUntil(time) {
  const seconds = Math.max(0, Math.ceil((Date.parse(time) - serverNow()) / 1000));
  const parts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  return parts.map((part) => Math.floor(part));
}

/** @param {number} part */
export const twoDigits = (part) => String(part).padStart(2, "0");
