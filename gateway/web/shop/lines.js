// Finds the lines that the buyer is in, and keeps an eye on them from every page.

import { repeat } from "/common/timing.js";
import { loadProduct } from "./catalogue.js";
import { stateNow } from "./clock.js";
import { purchases } from "./purchase.js";
import { loadOwn, session } from "./session.js";
import { hasBought, liveOffer, standingIn, standings } from "./standing.js";

const POLL_MS = 5000;
const HIDDEN_POLL_MS = 15_000;

/** @typedef {import("./standing.js").Follower} Follower */

/** @type {(standing: Pick<Standing, "entries">) => boolean} */
const isInLine = (standing) =>
  Boolean(liveOffer(standing)) || standing.entries.some(({ state }) => state === "waiting" || state === "admitted");

/**
 * Whether the buyer has an offer to pay for, or has been let in to a room and has yet to buy.
 * @param {Follower} follower
 */
export function hasTurn(follower) {
  const [standing, whole] = [follower.get(), follower.product()?.whole];
  const isAdmitted = standing.entries.some(({ state }) => state === "admitted");
  return Boolean(whole && (liveOffer(standing) || (isAdmitted && stateNow(whole) === "open" && !hasBought(standing))));
}

/** @type {(id: string, isGroup: boolean) => Promise<void>} */
const read = async (id, isGroup) => standingIn(id).update(await loadProduct(id, isGroup));

/**
 * The buyer may have entered or left on another device.
 * @param {boolean} [withPast] also the lines in which the buyer no longer waits
 */
export async function findLines(withPast = false) {
  if (!session.buyer) return;
  const reply = await loadOwn("/v1/entries");
  /** @type {Entry[]} */
  const entries = reply.body.entries ?? [];
  const wanted = entries.filter((entry) => (withPast && entry.state === "passed") || isInLine({ entries: [entry] }));
  const ids = new Map(wanted.map((entry) => [entry.group_id ?? entry.sale_id, entry.group_id !== null]));
  for (const follower of standings.all()) {
    if (follower.isRead() && (ids.has(follower.id) || isInLine(follower.get()))) follower.refresh();
  }
  await Promise.all([...ids].map(([id, isGroup]) => read(id, isGroup)));
}

/** @param {() => string | undefined} onScreen the id of the product that a view is following by itself */
export function followLines(onScreen) {
  let isPolling = false;
  async function poll() {
    if (isPolling) return;
    isPolling = true;
    await Promise.all(standings.all().map((follower) => {
      const product = follower.product();
      const isFollowed = follower.id === onScreen() && !document.hidden;
      return product && !isFollowed && stateNow(product.whole) !== "ended" && isInLine(follower.get()) && read(follower.id, product.isGroup);
    }));
    isPolling = false;
  }

  session.changes.addEventListener("change", () => {
    standings.all().forEach((follower) => follower.forget());
    findLines();
  });
  document.addEventListener("visibilitychange", () => document.hidden || findLines());
  purchases.changes.addEventListener("win", standings.refreshTurns);
  findLines();
  repeat(poll, POLL_MS);
  // A long wait is spent in another tab, from where this one's title tells of the turn.
  setInterval(() => document.hidden && poll(), HIDDEN_POLL_MS);
}
