// A draw's published values, and this device's own record of what the shop has said about it. The
// first word on each value is kept, so that the shop can be held to it.

import { request } from "/common/api.js";
import { remembered } from "/common/storage.js";
import { isToCome } from "./clock.js";
import { session } from "./session.js";

export const DRAW_VALUES = /** @type {const} */ (["commitment", "beacon", "entries", "entries_digest", "beacon_value", "secret"]);

/**
 * @typedef {object} SeenTicket
 * @property {string} [buyerId]
 * @property {boolean} isListed whether it was in line at the opening, and so must be in the list
 * @property {boolean} hasLeft by the buyer's own choice on this device
 * @property {number[]} places each that it was told
 *
 * @typedef {object} Seen
 * @property {Partial<Draw>} values
 * @property {boolean} isFromBefore whether the record was begun before the draw
 * @property {boolean} hasEntrants until it has, a shop may change a draw's terms
 * @property {string | null} opensAt
 * @property {string} createdAt
 * @property {Record<string, SeenTicket>} tickets
 */

/** @param {Sale} sale */
const hasDraw = (sale) => sale.allocation === "draw" || sale.allocation === "room";

/**
 * Whether a draw that is still to come is a new one: nobody was in the last, or that was played
 * out and its id has been used again.
 * @param {Seen} seen
 * @param {Sale} whole
 */
const isSuperseded = (seen, whole) =>
  !seen.hasEntrants || (seen.createdAt !== whole.created_at && (Boolean(seen.values.secret) || Object.keys(seen.tickets).length === 0));

/** @param {string} id the product's */
export function drawRecord(id) {
  /** @type {ReturnType<typeof remembered<Seen>>} */
  const stored = remembered("localStorage", `seen-draw.${id}`);
  /** @type {Draw | null | undefined} null if the shop says that there is none */
  let draw;

  /** @type {(whole: Sale, edit: (seen: Seen) => void, isNew?: boolean) => void} */
  function amend(whole, edit, isNew = false) {
    const seen = (!isNew && stored.get()) ||
      { values: {}, isFromBefore: false, hasEntrants: false, opensAt: whole.opens_at ?? null, createdAt: whole.created_at, tickets: {} };
    edit(seen);
    stored.set(seen);
  }

  /** @type {(published: Draw, whole: Sale) => void} */
  function noteValues(published, whole) {
    const before = stored.get();
    amend(whole, (seen) => {
      if (!seen.values.commitment) Object.assign(seen, { isFromBefore: !published.secret, values: { beacon: published.beacon } });
      const unseen = DRAW_VALUES.filter((name) => name !== "beacon" && seen.values[name] == null);
      Object.assign(seen.values, Object.fromEntries(unseen.map((name) => [name, published[name]])));
      seen.hasEntrants ||= !published.secret && (whole.waiting > 0 || Boolean(published.entries));
    }, before !== null && !published.secret && isSuperseded(before, whole));
  }

  /** @type {(whole: Sale) => Promise<boolean>} whether there was an answer */
  async function read(whole) {
    const reply = await request("GET", `/v1/sales/${id}/draw`);
    // Caches can be a second apart, and a draw is never undone.
    if (reply.ok && (reply.body.secret || !draw?.secret)) noteValues((draw = reply.body), whole);
    if (reply.body.code === "no_draw") draw = null;
    return reply.ok;
  }

  return {
    read,
    seen: stored.get,
    published: () => draw,
    isDrawn: () => Boolean(draw?.drawn_at),

    /**
     * Once somebody has entered, nothing changes before the opening, or after the draw.
     * @param {Sale} whole
     */
    async refresh(whole) {
      if (!hasDraw(whole)) draw = null;
      else if (!draw?.secret && !(draw && isToCome(whole.opens_at) && stored.get()?.hasEntrants)) await read(whole);
    },

    /** @type {(entries: Entry[], whole: Sale) => void} */
    noteEntries(entries, whole) {
      for (const { ticket, place, entered_at } of hasDraw(whole) ? entries.filter(({ state }) => state !== "left") : []) {
        amend(whole, (seen) => {
          const before = seen.tickets[ticket];
          const isListed = Boolean(before?.isListed) || isToCome(whole.opens_at) || Date.parse(entered_at) < Date.parse(whole.opens_at ?? "");
          const places = [...new Set([...(before?.places ?? []), place ?? []].flat())];
          seen.tickets[ticket] = { buyerId: session.buyer?.buyer_id, isListed, hasLeft: false, places };
          seen.hasEntrants = true;
        });
      }
    },

    noteLeaving() {
      const seen = stored.get();
      for (const ticket of Object.values(seen?.tickets ?? {}).filter(({ buyerId }) => buyerId === session.buyer?.buyer_id)) {
        Object.assign(ticket, { hasLeft: true, isListed: ticket.isListed && !isToCome(seen?.opensAt) });
      }
      stored.set(seen);
    },
  };
}
